"""`summary` and its result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Never

import numpy as np
from numpy.typing import ArrayLike

from credspan import _adapters, _exact
from credspan._data.block import Block
from credspan._data.names import check_distinct
from credspan._data.selection import Selection, with_selection
from credspan._stats.diagnostics import IntervalKind, read_kind
from credspan._summary import latex, mixed
from credspan._summary.arrangement import rows_of
from credspan._summary.contents import Contents, Level, Verdict, level_name, without_draws
from credspan._summary.drawn_rows import describe_draws, drawn_levels, verdict_on
from credspan._summary.findings import COLUMNS, Findings, find
from credspan._summary.forms import Table
from credspan._summary.notes import suspect_chains
from credspan._summary.thresholds import Thresholds, of_draws, read_thresholds
from credspan._types.docstrings import documented
from credspan._types.inputs import PosteriorLike
from credspan._types.levels import Levels, read_probs
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Variables,
    Weights,
    options_from,
)
from credspan._words import listing

_ESTIMATES = ("mean", "sd", "median", "mode", "lower", "upper")
# Pieces get a line each, in place of a count.
_PRINTED = tuple(column for column in COLUMNS if column != "pieces")


@documented
def summary(
    draws: PosteriorLike,
    prob: ArrayLike = 0.95,
    kind: IntervalKind = "region",
    names: Sequence[str] | None = None,
    *,
    ref: ArrayLike | Mapping[str, ArrayLike] | None = None,
    rope: Bounds = None,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
    **unknown: Never,
) -> Summary:
    """Each parameter's interval, its Monte Carlo error, and what to worry about.

    With `bounds`, a posterior that is piled against one prints as a limit.

    Parameters
    ----------
    draws
        Draws in any form, or exact posteriors: a SciPy distribution, a `Grid` or a dict of them.
        A dict may hold both.
    prob
        The credible level, in (0, 1], or a list of levels.
    kind
        The interval to report. ``"region"`` has the outermost ends of `hpd_region`, ``"hpd"`` (or
        ``"hdi"``) is the shortest window, and ``"eti"`` has equal tails.
    ref
        A reference value, or a dict of them by name. It adds the column ``p_above``, the posterior
        probability of a greater value.
    rope
        A region of practical equivalence, ``(lower, upper)``, or a dict of them by name. It adds
        the column ``p_rope``, the posterior probability of that range, ends included.
    names
        A name for each scalar parameter, or for each variable.

    Returns
    -------
    Summary
        A table that prints, and exports to Markdown, LaTeX, HTML, CSV, JSON and pandas.

    See Also
    --------
    hpd_region, hpd, eti : The intervals alone.
    mcse, ess, rhat : The diagnostics alone.
    compare_groups : Which of several groups is best.

    Examples
    --------
    >>> import numpy as np
    >>> draws = np.random.default_rng(0).normal([0, 17.5], [1, 0.002], size=(4, 1000, 2))
    >>> s = summary(draws, names=["a", "b"], chain_axis=0)
    >>> s.names, s["upper"].round(2).tolist(), s.notes
    (['a', 'b'], [2.0, 17.5], [])
    """
    options = options_from(locals())
    selection, options = with_selection(options)
    kind, levels = read_kind(kind), read_probs(prob)
    if len(set(levels.values)) < len(levels.values):
        raise ValueError(f"prob lists a level twice: {list(levels.values)}")
    if _exact.recognises(draws):
        from credspan._summary.exact_rows import exact_levels

        rows = _exact.collect(draws, options, names)
        thresholds = read_thresholds(rows.blocks, ref, rope, selection)
        numbers = exact_levels(rows, kind, levels, thresholds)
        contents = _contents(rows.blocks, kind, numbers, levels.listed, thresholds)
        return Summary(contents._replace(selection=selection))
    if mixed.split(draws)[0]:
        if names is not None or variables is not None:
            raise TypeError(
                "names= and variables= do not apply to a dict of both exact posteriors and draws; "
                "choose and name its entries instead"
            )
        return _of_both(draws, options, kind, levels, ref, rope, selection)
    source = _adapters.adapt(draws, options, names)
    thresholds = read_thresholds(source.blocks, ref, rope, selection)
    found = find(source.blocks, kind, levels.values)
    numbers = drawn_levels(found, of_draws(source.blocks, thresholds))
    contents = _contents(source.blocks, kind, numbers, levels.listed, thresholds, found[0])
    verdict = verdict_on(found, source.notes)
    return Summary(contents._replace(verdict=verdict, selection=selection), found[0])


def _of_both(
    entries: Any,
    options: Options,
    kind: Any,
    levels: Levels,
    ref: Any,
    rope: Any,
    chosen: Selection,
) -> Summary:
    """The summary of a dict that holds both exact posteriors and draws."""
    from credspan._summary.exact_rows import exact_levels

    exact, drawn = mixed.split(entries)
    rows, source = _exact.collect(exact, {}), _adapters.adapt(drawn, options)
    blocks = mixed.in_order_of(entries, [*rows.blocks, *source.blocks])
    exact_names = set(map(str, exact))
    is_exact = np.repeat([b.name in exact_names for b in blocks], [b.size for b in blocks])
    thresholds = read_thresholds(blocks, ref, rope, chosen)
    found = find(source.blocks, kind, levels.values)
    pairs = zip(
        exact_levels(rows, kind, levels, thresholds.of_rows(is_exact)),
        drawn_levels(found, of_draws(source.blocks, thresholds.of_rows(~is_exact))),
        strict=True,
    )
    numbers = [mixed.interleaved(*pair, is_exact) for pair in pairs]
    named = found[0]._replace(names=[name for block in blocks for name in block.row_names()])
    contents = _contents(blocks, kind, numbers, levels.listed, thresholds, named)
    reports, problems, doubts = verdict_on(found, source.notes)
    doubtful = np.zeros(len(is_exact), bool)
    doubtful[~is_exact] = doubts
    reports = [f"Exact, with no Monte Carlo error: {listing(map(str, exact))}.", *reports]
    return Summary(contents._replace(verdict=Verdict(reports, problems, doubtful)), found[0])


class Summary(Table):
    """One row per scalar parameter, as `summary` returns it.

    ``s["lower"]`` is a column at full precision, and ``s["mu"]`` a dict of one row. With a list of
    levels, the ends, their errors and ``pieces`` have a leading axis for the level. The printed
    forms round each number by its Monte Carlo error. Each ``to_`` method but `to_pandas` returns
    text, and also writes it to `path` if one is given.

    See Also
    --------
    summary : The function that makes one.
    """

    def __init__(self, contents: Contents, findings: Findings | None = None) -> None:
        super().__init__(contents)
        self._findings = findings

    @property
    def suspect_chains(self) -> list[int]:
        """The chains or walkers that the notes name as frozen, stray or copies, counting from 0."""
        return [] if self._findings is None else suspect_chains(self._findings)


def interval_texts(table: Summary, center: str = "median") -> list[str]:
    """Each row's interval at the first level, as `to_latex` writes it but without the dollars."""
    contents = table._contents
    rows = rows_of(contents, list(range(len(table))), {})
    return [latex.offsets(row, center, contents.kind) for row, *_ in rows]


def _contents(
    blocks: Sequence[Block],
    kind: str,
    levels: Sequence[Level],
    listed: bool,
    thresholds: Thresholds,
    findings: Findings | None = None,
) -> Contents:
    """The table, as yet without notes. An exact posterior has no `findings`."""
    names = findings.names if findings else [n for block in blocks for n in block.row_names()]
    check_distinct(names)
    extra: Any = tuple(thresholds.by_column)
    intervals = level_name([level.prob for level in levels], kind) + " intervals"
    return Contents(
        subject="parameter",
        blocks=without_draws(blocks),
        names=names,
        kind=kind,
        levels=levels,
        listed=listed,
        columns=COLUMNS + extra,
        printed=_ESTIMATES + extra + (_PRINTED[len(_ESTIMATES) :] if findings else ()),
        brief=(
            "median",
            "lower",
            "upper",
            *extra,
            *(("mcse", "ess_bulk", "rhat") if findings else ()),
        ),
        heading=f"{intervals} from {describe_draws(findings)}"
        if findings
        else f"Exact {intervals}",
        legend=thresholds.legend(),
        titles=thresholds.titles(),
        lengths=findings.lengths if findings else (),
        verdict=Verdict((), (), np.zeros(len(names), bool)),
    )
