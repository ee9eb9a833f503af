"""Numbers as text, with the digits that their errors support."""

import math

_FLOAT_DIGITS = 17


def place_of(error: float) -> int | None:
    """The power of ten of the first digit of `error`; None if it has none."""
    # 0.096 rounds to 0.1.
    return math.floor(math.log10(error) - math.log10(0.95)) if 0 < error < math.inf else None


def rounded(value: float, place: int | None) -> str:
    """`value` to the digit worth 10**place, or to at most 8 digits if `place` is None.

    >>> rounded(17.49612, -4), rounded(1234.5, 1), rounded(3.0012e-9, -11), rounded(2.5, None)
    ('17.4961', '1230', '3.00e-09', '2.5')
    """
    if place is None or not math.isfinite(value):
        return f"{value:z.8g}"
    size = abs(value)
    if -5 <= place <= 0 and size < 1e11:
        return f"{value:z.{-place}f}"
    if size < 10.0**place / 2 or size == 0:
        return "0"
    # Such as a Julian date, whose digits an exponent would not make fewer.
    if 1e-5 <= size < 1e6 or (place < 0 and 1 < size < 1e11):
        return f"{round(value, -place):.{min(max(-place, 0), _FLOAT_DIGITS)}f}"
    size = round(size, -place) if size < 1e307 else size
    decimals = int(f"{size:e}".partition("e")[2]) - place
    return f"{math.copysign(size, value):.{min(max(decimals, 0), _FLOAT_DIGITS - 1)}e}"


def aligned(cells: list[str]) -> list[str]:
    """The cells padded to one width, with their decimal points or last whole digits in line."""
    points = [_point(cell) for cell in cells]
    before = max(points)
    width = before + max(len(cell) - point for cell, point in zip(cells, points, strict=True))
    return [
        (" " * (before - point) + cell).ljust(width)
        for cell, point in zip(cells, points, strict=True)
    ]


def right_justified(cells: list[str]) -> list[str]:
    """The cells padded on the left to one width."""
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def _point(cell: str) -> int:
    point = cell.find(".")
    point = cell.find("e") if point < 0 else point
    return len(cell) if point < 0 else point
