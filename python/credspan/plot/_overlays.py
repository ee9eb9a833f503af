"""One posterior or several, matched by name, with each parameter's label, truth and scale."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from credspan import _adapters, _exact
from credspan._data.block import Block
from credspan._data.display_names import row_labels
from credspan._data.names import Index
from credspan._data.per_parameter import numbers_per_parameter, objects_per_parameter
from credspan._data.selection import Selection
from credspan._stats.interval_ends import quantile
from credspan._types.coercion import is_instance
from credspan._types.options import Options, changed
from credspan.plot._canvas import read_colors
from credspan.plot._from_draws import FromDraws
from credspan.plot._from_exact import FromExact
from credspan.plot._legends import Legend
from credspan.plot._marginals import Marginals
from credspan.plot._style import LOOKS, Caption, Colors, Look, dotted, padded, stroke

Names: TypeAlias = str | Sequence[str] | None
Labels: TypeAlias = str | Sequence[str | None] | Mapping[Any, Any] | None
Truths: TypeAlias = ArrayLike | Sequence[float | None] | Mapping[Any, ArrayLike | None] | None
Log: TypeAlias = bool | str | Sequence[str]

_BY_NAME = ("variables", "bounds", "period")


class Request(NamedTuple):
    """The arguments that the plots share, other than the options for draws."""

    overlay: bool = False
    names: Names = None
    labels: Labels = None
    label: str | None = None
    color: Colors = None
    truths: Truths = None
    log: Log = False

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Request":
        """Those that a plot was given, from its ``locals()``."""
        return cls(**{name: arguments[name] for name in cls._fields if name in arguments})


class Overlay:
    """The posteriors of one plot. Their parameters, in the order drawn, are `names`.

    Without `match`, an unnamed posterior does not take the names of the others.
    """

    def __init__(self, given: Any, options: Options, request: Request, match: bool = True) -> None:
        keys, inputs = _entries(given, request)
        self._is_overlay = request.overlay
        self.colors = read_colors(request.color, keys)
        self._known: list[Sequence[Block]] = []
        """The blocks whose names an argument may use, though `variables` may have left them out."""
        self._selection = Selection(options.get("variables"))
        self._ranks: dict[str, int] = {}
        """For each chosen parameter, which entry of `variables` chose it."""
        if request.overlay or _exact.recognises(given):
            self.layers = self._load_all(inputs, options, request, match)
        else:
            chosen = (
                changed(options, variables=self._selection) if "variables" in options else options
            )
            self.layers = [FromDraws(_adapters.adapt(given, chosen, request.names))]
            self._choose(self.layers)
            by_name = request.log or request.truths is not None or request.labels is not None
            if by_name and "variables" in options:
                whole = changed(options, variables=None)
                self._known.append(_adapters.adapt(given, whole, request.names).blocks)
        self._known += [layer.blocks for layer in self.layers]
        self.names = sorted(_names(self.layers), key=lambda name: self._ranks.get(name, 0))
        self._positions = [{name: at for at, name in enumerate(each.names)} for each in self.layers]
        self._share_turns()

        labels = request.labels
        self._markup = dict(labels) if isinstance(labels, Mapping) else {}
        self.entries = [None if key is None else self.caption(key) for key in keys]
        """What the legend calls each posterior."""
        others = {*keys, *(dim for blocks in self._known for b in blocks for dim in b.dims or ())}
        self.captions = {name: Caption(name) for name in self.names}
        self.captions |= self._look_up(labels, "labels", _captions, others)
        self.truths: dict[str, float] = self._look_up(request.truths, "truths", _numbers)
        log = request.log
        if not isinstance(log, bool | np.bool_):
            log = cast(Any, dict.fromkeys([log] if isinstance(log, str) else log or (), True))
        self.logs = set(self._look_up(log or None, "log", objects_per_parameter)) & set(self.names)
        self._check_logs()

    def caption(self, key: Any) -> Caption:
        """The text for something other than a parameter, such as a dimension or a posterior."""
        markup = self._markup.get(key)
        return Caption(markup, True) if isinstance(markup, str) else Caption(str(key))

    def having(self, *names: str) -> Iterator[tuple[int, list[int]]]:
        """The number of each posterior that has all these parameters, and their positions in it."""
        for number, positions in enumerate(self._positions):
            if all(name in positions for name in names):
                yield number, [positions[name] for name in names]

    def truth(self, name: str) -> float:
        """A parameter's true value, for an angle in the turn shown; NaN if there is none."""
        truth = self.truths.get(name, np.nan)
        for number, (index,) in self.having(name):
            if period := self.layers[number].periods[index]:
                origin = self.layers[number].origin(index)
                return float(origin + (truth - origin) % period)
        return truth

    def view(self, name: str, views: Sequence[Sequence[float]]) -> tuple[float, float]:
        """The least stretch of a parameter's axis that shows all of `views` and its true value."""
        ends = np.ravel(views)[np.isfinite(np.ravel(views))]
        low, high = (float(ends.min()), float(ends.max())) if len(ends) else (-1.0, 1.0)
        if np.isnan(truth := self.truth(name)):
            return low, high
        below, above = padded([low, high, truth])
        return min(low, below + truth - min(low, truth)), max(
            high, above + truth - max(high, truth)
        )

    def describe(self, legend: Legend, looks: Sequence[Look]) -> None:
        """Give each named posterior its entry in a legend, and the truths theirs."""
        for look, entry in zip(looks, self.entries, strict=True):
            legend.add_posterior(stroke(**look.line(1.8)), entry)
        if any(np.isfinite(self.truth(name)) for name in self.names):
            legend.add_mark(stroke(**dotted()), "true value")

    def note_logarithms(self, legend: Legend) -> None:
        """Say in a legend what `take_logarithms` does to regions, which depend on the scale."""
        if self.logs:
            legend.add_note("log axes: regions of the logarithm")

    def require_draws(self, what: str) -> None:
        """Refuse an exact posterior, unless it is part of an overlay."""
        if not self._is_overlay and isinstance(self.layers[0], FromExact):
            raise TypeError(f"{what} are made from draws, not from a distribution or grid")

    def take_logarithms(self) -> None:
        """Replace the parameters that have a log axis, and their truths, by base-10 logarithms."""
        if self.logs:
            self.layers = [
                each.logarithms(np.isin(each.names, [*self.logs])) for each in self.layers
            ]
            self.truths |= {name: np.log10(self.truths.get(name, np.nan)) for name in self.logs}

    def _load_all(
        self, inputs: list[Any], options: Options, request: Request, match: bool
    ) -> list[Marginals]:
        """Load each posterior. An option by name need only fit one of them."""
        shared = cast(Options, {key: v for key, v in options.items() if key not in _BY_NAME})
        layers = [_load(each, shared) for each in inputs]
        refused = [key for key in options if key != "variables"]
        if refused and all(isinstance(layer, FromExact) for layer in layers):
            raise TypeError(f"{refused[0]} is for draws, not for a distribution or grid")
        if request.names is not None:
            renamed = [each for each in layers if _is_unnamed(each)] or layers
            layers = [each.renamed(request.names) if each in renamed else each for each in layers]
        self._known = [layer.blocks for layer in layers]
        if (variables := options.get("variables")) is not None:
            named = [each for each in layers if not _is_unnamed(each)] or layers
            chosen = self._choose(named)
            if not all(set(chosen) & set(each.names) for each in named):
                raise ValueError(f"variables={variables!r} leaves nothing of one of the posteriors")
            layers = [e.only(np.isin(e.names, chosen)) if e in named else e for e in layers]
        if match:
            layers = _matched(layers, inputs)
        for keyword in "bounds", "period":
            self._check_keys(options.get(keyword), keyword, ())
        return [self._with_support(layer, options) for layer in layers]

    def _choose(self, layers: Sequence[Marginals]) -> list[str]:
        """The parameters of these posteriors that `variables` asks for."""
        names = _names(layers)
        ranks = zip(names, self._selection.ranks(names), strict=True)
        self._ranks = {name: rank for name, rank in ranks if rank >= 0}
        return list(self._ranks)

    def _with_support(self, layer: Marginals, options: Options) -> Marginals:
        if not isinstance(layer, FromDraws):
            return layer
        own: Any = {
            key: _known_part(options.get(key), layer.blocks) for key in ("bounds", "period")
        }
        return FromDraws(_adapters.adapt(layer.posterior, own))

    def _share_turns(self) -> None:
        """Show an angle about zero in every posterior, if any of them has it so."""
        signed = [
            layer.names[index]
            for layer in self.layers[: None if len(self.layers) > 1 else 0]
            for index in np.flatnonzero(layer.periods).tolist()
            if layer.origin(index)
        ]
        for number, layer in enumerate(self.layers):
            if signed and isinstance(layer, FromDraws):
                self.layers[number] = layer.in_signed_turn(np.isin(layer.names, signed))

    def _look_up(
        self, given: Any, keyword: str, read: Callable[..., list[Any]], others: Any = ()
    ) -> dict[str, Any]:
        """The value of each parameter that `given` has one for, by name or by position."""
        if given is None:
            return {}
        given = given.to_dict() if is_instance(given, "pandas", "Series") else given
        self._check_keys(given, keyword, others)
        sources = self._known if isinstance(given, Mapping) else [[_table(self.names)]]
        if not isinstance(given, Mapping) and np.ndim(np.array(given, object)) > 1:
            given = np.ravel(given)
        found: dict[str, Any] = {}
        seen: set[str] = set()
        for blocks in sources:
            names = [name for block in blocks for name in block.row_names()]
            if seen.issuperset(names):
                continue
            seen.update(names)
            values = read(blocks, _known_part(given, blocks), keyword)
            found = {n: v for n, v in zip(names, values, strict=True) if v is not None} | found
        return found

    def _check_keys(self, given: Any, keyword: str, others: Any) -> None:
        indexes = [Index(blocks) for blocks in self._known]
        for key in given if isinstance(given, Mapping) else ():
            if key not in others and not any(_knows(index, key) for index in indexes):
                hint = indexes[0].hint(str(key))
                raise ValueError(f"{keyword} names {key!r}, which is not a parameter; {hint}")

    def _check_logs(self) -> None:
        for layer in self.layers if self.logs else ():
            share = 1e-9 if isinstance(layer, FromExact) else 0
            for name, least, period in zip(
                layer.names, layer(quantile, share), layer.periods, strict=True
            ):
                if name in self.logs and (period or least <= 0 or self.truths.get(name, 1) <= 0):
                    why = "it is an angle" if period else "it has values that are not positive"
                    raise ValueError(f"{name} cannot have a log axis, because {why}")


def _entries(given: Any, request: Request) -> tuple[list[Any], list[Any]]:
    """The legend's key for each posterior, and the posteriors."""
    if not request.overlay:
        return [request.label], [given]
    if not isinstance(given, Mapping) or not given:
        raise TypeError('overlay=True takes a dict of posteriors, such as {"prior": a, "fit": b}')
    if request.label is not None:
        raise ValueError("with overlay=True the dict's keys are the labels, so leave out label")
    if len(given) > len(LOOKS):
        raise ValueError(
            f"{len(given):,} posteriors are over the limit of {len(LOOKS)} that can be told apart; "
            "pass a dict with fewer, or leave out overlay to give each a row or panel of its own"
        )
    return list(given), list(given.values())


def _load(given: Any, options: Options) -> Marginals:
    if _exact.recognises(given):
        return FromExact.of(given)
    return FromDraws(_adapters.adapt(given, options))


def _table(names: Sequence[str]) -> Block:
    """A block with these parameters and no real draws."""
    return Block(np.empty((1, 1, len(names))), coords=(names,))


def _names(layers: Sequence[Marginals]) -> list[str]:
    """The parameters of any of the posteriors."""
    return list(dict.fromkeys(name for layer in layers for name in layer.names))


def _is_unnamed(layer: Marginals) -> bool:
    return len(layer.blocks) == 1 and layer.blocks[0].name is None and not layer.blocks[0].is_table


def _matched(layers: list[Marginals], inputs: list[Any]) -> list[Marginals]:
    """The posteriors, with the names of the others on any that has none of its own."""
    named = [layer for layer in layers if not _is_unnamed(layer)]
    names = _names(named)
    are_bare = not any(isinstance(each, Mapping) for each in inputs)
    if named and are_bare and all(layer.blocks[0].shape == () for layer in layers):
        # Single quantities, such as fit["a"] and fit["b"], are there to be compared.
        return [layer.renamed([", ".join(names)]) for layer in layers]
    matched = []
    for layer in layers:
        if named and _is_unnamed(layer):
            is_one_variable = len({name.partition("[")[0] for name in names}) == 1
            if is_one_variable and isinstance(layer, FromExact) and len(layer.names) == 1:
                layer = layer.relabelled([_table(names)])
            elif is_one_variable and len(layer.names) == len(names):
                layer = layer.renamed(names)
            else:
                raise ValueError(
                    "one of the posteriors has no names, so it cannot be matched to the others. "
                    f"Pass it as a dict such as {{{names[0]!r}: ...}}, or give it names="
                )
        matched.append(layer)
    return matched


def _knows(index: Index, key: Any) -> bool:
    name = str(key)
    return name in index.variables or index.row(name) is not None or name in index.stems


def _known_part(given: Any, blocks: Sequence[Block]) -> Any:
    """An argument by name, without the entries for parameters that these blocks lack."""
    if not isinstance(given, Mapping):
        return given
    index = Index(blocks)
    return {key: value for key, value in given.items() if _knows(index, key)}


def _captions(blocks: Sequence[Block], labels: Any, keyword: str) -> list[Caption | None]:
    if not isinstance(labels, Mapping):
        names = blocks[0].row_names()
        if isinstance(labels, str) and len(names) > 1:
            labels = {name.partition("[")[0]: labels for name in names}
        else:
            labels = dict(zip(names, objects_per_parameter(blocks, labels, keyword), strict=True))
    return [
        Caption(markup + Caption(rest).as_markup(1000), True) if markup else None
        for markup, rest in row_labels(blocks, labels)
    ]


def _numbers(blocks: Sequence[Block], given: Any, keyword: str) -> list[float | None]:
    arrays = numbers_per_parameter(blocks, given, keyword)
    return [float(x) if np.isfinite(x) else None for array in arrays for x in array.flat]
