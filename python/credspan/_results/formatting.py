"""Results of any shape as text: for f-strings, and for `repr`."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from credspan._types.coercion import is_instance

# The digits of a value that has no error or width to set them.
_EXACT_DIGITS = 8


def formatted(text_of: Callable[..., str], *parts: Any) -> str:
    """`text_of` each parameter's numbers, nested as the parts are: in dicts, lists or neither."""
    first = parts[0]
    if isinstance(first, Mapping) or is_instance(first, "pandas", "Series", "DataFrame"):
        names = first.keys()
        entries = (f"{name}: {formatted(text_of, *(p[name] for p in parts))}" for name in names)
        return "{" + ", ".join(entries) + "}"
    arrays = [np.asarray(part) for part in parts]
    if not arrays[0].ndim:
        return text_of(*(array.item() for array in arrays))
    return "[" + ", ".join(formatted(text_of, *row) for row in zip(*arrays, strict=True)) + "]"


def shortened(value: Any, scale: Any, digits: int) -> Any:
    """`value`, rounded to as many decimals as show `digits` digits of `scale`.

    Dicts are rounded name by name. Arrays and labelled objects limit their own printed digits.
    """
    if isinstance(value, dict) and isinstance(scale, dict):
        return {name: shortened(value[name], scale[name], digits) for name in value}
    if isinstance(value, float) and isinstance(scale, float) and scale == 0:
        return float(f"{value:.{_EXACT_DIGITS}g}")
    if not (isinstance(value, float) and isinstance(scale, float) and 0 < scale < math.inf):
        return value
    places = digits - 1 - math.floor(math.log10(scale))
    # A large scale must not turn a small value into 0.
    return round(float(value), places) or float(f"{value:.1g}")
