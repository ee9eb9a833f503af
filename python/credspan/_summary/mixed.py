"""Tables of a dict that holds both exact posteriors and draws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan import _adapters, _exact
from credspan._data.block import Block, Source
from credspan._data.joined import shared
from credspan._exact.families import style_of
from credspan._results.region import Region
from credspan._summary.cells import DEFAULTS
from credspan._summary.contents import Level
from credspan._types.coercion import Floats
from credspan._types.options import Options, changed
from credspan._words import listing

# For groups that are all exact but cannot be integrated. It puts a probability within about 0.001.
_DRAWS = 200_000
_SEED = 7_919_213


def split(posterior: Any) -> tuple[dict[Any, Any], dict[Any, Any]]:
    """A dict's exact entries and its others. Anything but a dict has neither."""
    entries = posterior if type(posterior) is dict else {}
    exact = {key: value for key, value in entries.items() if _exact.recognises(value)}
    return exact, {key: value for key, value in entries.items() if key not in exact}


def needs_sampling(groups: Any) -> bool:
    """Whether some groups are exact, but not all are independent, continuous and exact."""
    exact, drawn = split(groups if isinstance(groups, dict) else {None: groups})
    if not exact or drawn:
        return bool(exact)
    return any(style_of(one) == "multivariate" or _is_discrete(one) for one in exact.values())


def _is_discrete(posterior: Any) -> bool:
    from credspan._exact.distribution import adapt, marginals

    try:
        return bool(adapt(marginals(posterior)).discrete)
    except (TypeError, ValueError):  # reported later, with the group's name
        return False


def sampled(groups: Any, options: Options, names: Any) -> Source:
    """The groups as draws. Exact ones are sampled, the same way each time, beside any others."""
    from credspan._data.draws import Draws
    from credspan._stats.simulation import simulate

    exact, drawn = split(groups)
    blocks: list[Block] = []
    notes: tuple[str, ...] = ()
    if drawn:
        source = _adapters.adapt(drawn, changed(options, variables=None))
        blocks, notes, like = list(source.blocks), source.notes, shared(source.blocks)
    else:
        _exact.refuse_options_for_draws(options)
        like = Block(np.empty((1, _DRAWS, 0)), independent=True)
    if exact:
        blocks += simulate(exact, draws=Draws.from_block(like), seed=_SEED).blocks
        blocks = in_order_of(groups, blocks)
    else:
        blocks = [simulate(groups, draws=Draws.from_block(like), seed=_SEED).block]
    which = f" of {listing(map(str, exact))}" if drawn else ""
    notes += (f"The exact posteriors{which} were sampled, so the figures have Monte Carlo error.",)
    source = Source(blocks, _adapters.arrays.label, notes)
    return _adapters.apply_options(source, {"variables": options.get("variables")}, names)


def in_order_of(entries: dict[Any, Any], blocks: Sequence[Block]) -> list[Block]:
    """Blocks in the order of the dict's entries that they are named after."""
    positions = {str(key): at for at, key in enumerate(entries)}
    return sorted(blocks, key=lambda block: positions.get(str(block.name), len(positions)))


def interleaved(exact: Level, drawn: Level, is_exact: np.ndarray) -> Level:
    """One level with the rows of both, of which those that `is_exact` marks come from `exact`."""
    parts = [(exact, np.flatnonzero(is_exact)), (drawn, np.flatnonzero(~is_exact))]
    columns = {**drawn.fields, **exact.fields}
    fields = {name: np.full(len(is_exact), DEFAULTS.get(name, np.nan)) for name in columns}
    regions: dict[int, Region] = {}
    errors: dict[int, Floats] = {}
    for level, rows in parts:
        for name, values in level.fields.items():
            fields[name][rows] = values
        regions |= {int(rows[at]): region for at, region in level.regions.items()}
        errors |= {int(rows[at]): error for at, error in level.piece_errors.items()}
    return Level(exact.prob, fields, regions, errors)
