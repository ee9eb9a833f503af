"""Pairing the values that a user tests with the parameters of a result, by name and by label."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credspan._results.tidy import Variable
from credspan._types.coercion import is_instance
from credspan._types.labels import dimensions, matched, matching_order, pair
from credspan._words import listing


def by_name(x: Any, names: Sequence[Any], variables: Sequence[Variable]) -> dict[Any, Any]:
    """For each of `names`, its entry in `x`; or all of `x`, if that does not go by name."""
    is_named = isinstance(x, Mapping)
    if is_instance(x, "pandas", "Series", "DataFrame"):
        # Other labels may be those of a dimension. Numbers may just count the values to test.
        have_dimension = all(each.coords and not each.is_table for each in variables)
        is_text = x.keys().inferred_type == "string"
        is_named = any(name in x for name in names) or (is_text and not have_dimension)
    if not is_named:
        return dict.fromkeys(names, x)
    if missing := [name for name in names if name not in x]:
        raise ValueError(f"there is no value for {listing(map(repr, missing))}")
    return {name: x[name] for name in names}


def in_order_of_draws(draws: Any, parts: Sequence[Any], variable: Variable) -> list[Any]:
    """Results that `variable` describes, as plain arrays that pair with the block `draws`."""
    own = dimensions(variable.shape, variable.dims, variable.coords)
    _, (theirs, move) = pair([dimensions(draws.shape, draws.dims, draws.coords), own])
    if not theirs.is_idle:
        raise ValueError(f"the Draws need all of the dimensions {variable.dims}, or the last ones")
    return [
        part if np.ndim(part) == 0 else move.apply(np.asarray(part), np.ndim(part) - len(own))
        for part in parts
    ]


def by_label(x: Any, end: Any, variable: Variable) -> Any:
    """A labelled `x`, in the order of the parameters of `end`, which `variable` describes."""
    if all(is_instance(each, "xarray", "DataArray") for each in (x, end)):
        for dim in set(x.indexes) & set(end.indexes):
            if not x.indexes[dim].equals(end.indexes[dim]):
                order = matching_order(end.indexes[dim], x.indexes[dim])
                x = x.isel({dim: order}).assign_coords({dim: end[dim]})
        return x
    if is_instance(x, "pandas", "DataFrame") and is_instance(end, "pandas", "Series"):
        return x.iloc[:, matching_order(end.index, x.columns)].set_axis(end.index, axis=1)
    if variable.dims is None and variable.coords is None:
        if isinstance(x, dict):
            raise TypeError("these parameters have no names, so pass their values as a list")
        return x
    return matched(x, variable.shape, variable.dims, variable.coords)
