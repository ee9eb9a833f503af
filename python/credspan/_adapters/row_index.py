"""Pairing the rows of a dict's pandas entries by their index, as pandas itself would."""

from collections.abc import Mapping
from typing import Any

from credspan._types.coercion import is_instance
from credspan._types.labels import matching_order


def with_rows_matched(variables: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """The entries, with the Series and DataFrames of each length in one order of rows.

    Entries of different lengths cannot be the same draws, so they are left as they are.
    """
    by_length: dict[int, list[Any]] = {}
    for key, value in variables.items():
        if hasattr(value, "iloc") and is_instance(value, "pandas", "Series", "DataFrame"):
            by_length.setdefault(len(value), []).append(key)
    moved = {}
    for keys in by_length.values():
        # An index that is in order is the likeliest to be in the order of time.
        first = next((k for k in keys if variables[k].index.is_monotonic_increasing), keys[0])
        index = variables[first].index
        for key in (key for key in keys if not variables[key].index.equals(index)):
            try:
                moved[key] = variables[key].iloc[matching_order(index, variables[key].index)]
            except ValueError:
                raise ValueError(
                    f"the index labels of {first!r} and {key!r} do not match, so their rows cannot "
                    "be paired. To pair them by position, or if they are separate samples, pass "
                    "their .to_numpy()"
                ) from None
    return {**variables, **moved} if moved else variables
