"""Which parameters of a posterior make up each curve, and where their points lie."""

import contextlib
import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from credspan._data.block import Block
from credspan._data.names import Index
from credspan._types.coercion import Floats, is_instance, real_numbers

# A year and a month alone are not enough: "2010-11" may be a season.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?")


class Curves(NamedTuple):
    """One variable, as a curve in each of its panels."""

    name: str | None
    positions: np.ndarray
    """(panel, point) positions among the posterior's scalar parameters."""
    points: np.ndarray
    """Where each point lies: numbers, dates or text."""
    groups: list[str]
    """What tells the panels apart; [""] if there is one."""
    dims: tuple[str | None, str | None] = (None, None)
    """The names of the axes of groups and of points."""
    placed_by: str = ""
    """Whether `points` come from the input's "labels" or from "x"; empty if they only count."""
    is_transposed: bool = False
    """Whether the input has its points along the first of two axes."""


def find(blocks: Sequence[Block], x: Any) -> list[Curves]:
    """The curves of some blocks. Scalar parameters together are one curve with named points."""
    variables = list(_variables(blocks))
    scalars = [name for name, positions, *_ in variables if not positions.ndim]
    if len(scalars) == len(variables):
        is_table = len(blocks) == 1 and blocks[0].is_table
        labels = blocks[0].coords[0] if is_table and blocks[0].coords else scalars
        dims = blocks[0].dims if is_table else None
        variables = [(None, np.arange(len(scalars)), [labels], dims)]
        if scalars == ["x"] and blocks[0].name is None:
            variables = [(None, np.arange(1), [None], None)]
    elif scalars:
        curve = next(name for name, positions, *_ in variables if positions.ndim)
        raise ValueError(
            f"{scalars[0]} is a single number, not a curve; choose the curves with variables=, "
            f"as in variables={curve!r}"
        )
    return [_arranged(*variable, x) for variable in variables]


def _variables(blocks: Sequence[Block]) -> Iterator[tuple[Any, np.ndarray, Any, Any]]:
    """The name, positions, labels and dimensions of each variable.

    Columns such as ``y[1,2]`` are gathered into the array that they came from.
    """
    starts, index = np.cumsum([0, *(block.size for block in blocks)]), Index(blocks)
    gathered = set()
    for start, block in zip(starts, blocks, strict=False):
        if block.shape and not block.is_table:
            positions = start + np.arange(block.size).reshape(block.shape)
            yield block.name, positions, block.coords or [None] * len(block.shape), block.dims
            continue
        for at, name in enumerate(block.row_names()):
            stem = name.partition("[")[0]
            if stem == name or stem not in index.stems:
                yield name, np.array(start + at), [], None
            elif stem not in gathered:
                gathered.add(stem)
                axes, places = index.gather(stem)
                positions = np.array([starts[number] + column for number, column in places])
                yield stem, positions.reshape([*map(len, axes)]), [*map(_parsed, axes)], None


def _parsed(labels: Sequence[str]) -> Any:
    """The labels in a column's brackets, as numbers or dates if that is what they spell."""
    for dtype in np.float64, "datetime64":
        try:
            return np.array(labels, dtype)
        except ValueError:
            continue
    return labels


def _arranged(name: Any, positions: np.ndarray, coords: Any, dims: Any, x: Any) -> Curves:
    if positions.ndim > 2:
        raise ValueError(
            f"{name or 'the input'} has {positions.ndim} parameter axes, and a band takes one for "
            "its points and at most one for its panels; choose an entry of each of the others"
        )
    labels = [None if each is None else as_places(each) for each in coords]
    along = _axis_of_points(positions.shape, labels, dims, x)
    count = positions.shape[along]
    points = labels[along] if x is None or isinstance(x, str) else as_places(x)
    if points is not None and points.shape != (count,):
        raise ValueError(f"x must have one value for each of {count} points: {points.shape}")
    names = (dims[along] if dims else None) if x is None or isinstance(x, str) else None
    placed_by = "" if points is None else "labels" if points is labels[along] else "x"
    places = np.arange(count) if points is None else points
    if positions.ndim == 1:
        return Curves(name, positions[None], places, [""], (None, names), placed_by)
    across = 1 - along
    groups = range(positions.shape[across]) if coords[across] is None else coords[across]
    texts = [f"{each:g}" if isinstance(each, float) else str(each) for each in groups]
    both = (dims[across] if dims else None, names)
    return Curves(name, np.moveaxis(positions, along, 1), places, texts, both, placed_by, not along)


def _axis_of_points(shape: tuple[int, ...], labels: list[Any], dims: Any, x: Any) -> int:
    """The axis that `x` names or fits; else one of dates, or the first that is not text."""
    if isinstance(x, str):
        if x not in (dims or ()):
            raise ValueError(f"x={x!r} is not one of the dimensions {list(dims or ())}")
        return int(dims.index(x))
    kinds = ["f" if each is None else each.dtype.kind for each in labels]
    ranks = [
        (x is not None and np.shape(x) != (size,), kind not in "MO", kind == "U")
        for size, kind in zip(shape, kinds, strict=True)
    ]
    return ranks.index(min(ranks))


def as_places(labels: Any) -> np.ndarray:
    """Labels as an array of numbers, of dates, or of text. "2025-01-31" is a date."""
    if is_instance(labels, "pandas", "PeriodIndex"):
        labels = labels.to_timestamp()
    places = np.asarray(labels)
    if places.dtype.kind == "O" and places.ndim == 1:
        if all(hasattr(each, "to_timestamp") for each in places):
            places = np.array([each.to_timestamp() for each in places], object)
        if all(isinstance(each, datetime.date) for each in places):
            # Times with a zone stay objects, so that the ticks are in that zone.
            is_zoned = getattr(places[0], "tzinfo", None) is not None
            return places if is_zoned else places.astype("datetime64[us]")
        places = np.array(places.tolist())
    if places.dtype.kind == "U" and all(map(_ISO_DATE.fullmatch, places.flat)):
        with contextlib.suppress(ValueError):  # a day that no calendar has is only text
            return places.astype("datetime64[us]")
    if places.dtype.kind == "m":
        return np.asarray(places / np.timedelta64(1, "D"))
    return places if places.dtype.kind in "fiuM" else places.astype(str)


def observations(observed: Any, variables: list[Curves]) -> dict[tuple[Any, str], Any]:
    """The places and values of the observed points of each panel, by variable and group."""
    if observed is None:
        return {}
    if not isinstance(observed, Mapping):
        if len(variables) > 1:
            raise ValueError("there are several variables, so observed must be a dict by name")
        observed = {variables[0].name: observed}
    by_name, found = {curves.name: curves for curves in variables}, {}
    for name, given in observed.items():
        if name not in by_name:
            raise ValueError(f"observed names {name!r}, which is not one of {list(by_name)}")
        points, values = _observed(given, by_name[name])
        for group, row in zip(by_name[name].groups, values, strict=True):
            found[name, group] = points, row
    return found


def _observed(given: Any, curves: Curves) -> tuple[np.ndarray, Floats]:
    """The places of some observations, and their (panel, point) values."""
    points, has_groups = None, curves.groups != [""]
    if isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) == 1:
        points, given = as_places(given[0]), given[1]
    values = real_numbers(getattr(given, "values", given), "observed")
    labels = list(getattr(given, "axes", [None] * values.ndim))
    is_transposed = curves.is_transposed
    if is_instance(given, "xarray", "DataArray"):
        labels = [given.indexes.get(dim) for dim in given.dims]
        if values.ndim == 2 and curves.dims[0] in given.dims:
            is_transposed = given.dims[1] == curves.dims[0]
    elif is_instance(given, "pandas", "DataFrame"):
        is_transposed = set(map(str, given.index)) != set(curves.groups)
    if values.ndim == 1 + has_groups:
        values = (values.T if is_transposed else values) if has_groups else values[None]
        along, across = labels[0 if is_transposed else -1], labels[int(is_transposed)]
        if (
            has_groups
            and across is not None
            and (not _is_counter(across) or set(map(str, across)) == set(curves.groups))
        ):
            rows = {str(group): row for row, group in enumerate(across)}
            if missing := [group for group in curves.groups if group not in rows]:
                raise ValueError(f"observed has no values for {missing[0]!r}")
            values = values[[rows[group] for group in curves.groups]]
        points = _observed_places(along, curves) if points is None else points
        if values.shape == (len(curves.groups), len(points)):
            return points, values
    shape = curves.positions.T.shape if curves.is_transposed else curves.positions.shape
    raise ValueError(
        f"observed must have the shape of one draw, {shape if has_groups else shape[1:]}, with NaN "
        f"where nothing was observed, not {np.shape(given)}; or pass a pair (x, y)"
    )


def _observed_places(labels: Any, curves: Curves) -> np.ndarray:
    """Where observations with these labels lie: at the labels, or else at the curve's points."""
    if labels is None or not curves.placed_by:
        return curves.points
    places = as_places(labels)
    if _kind(places) != _kind(curves.points):
        return curves.points
    if not _is_counter(labels):
        return places
    # Beside `x`, the numbers 0 to n - 1 are those of a frame's rows, even if `x` has them too.
    are_rows = curves.placed_by == "x" and (places.max(initial=0) < len(curves.points))
    return places if np.isin(places, curves.points).all() and not are_rows else curves.points


def _is_counter(index: Any) -> bool:
    """Whether a pandas index may only number the rows of a frame, perhaps filtered or sorted."""
    return index.name is None and index.dtype.kind in "iu"


def _kind(places: np.ndarray) -> str:
    return {"U": "text", "M": "date", "O": "date"}.get(places.dtype.kind, "number")
