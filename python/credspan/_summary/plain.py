"""A table as plain text."""

import textwrap
import unicodedata

from credspan._results.digits import right_justified
from credspan._summary.arrangement import MARK, Sheet

WIDTH = 100
_GUTTER = "  "
# If the table is too wide even with two-line headers, these columns are dropped in this order,
# until `_NAME_ROOM` characters are left for the names.
_OPTIONAL = ("mode", "median", "ess_tail", "sd", "mean", "ess_bulk", "rhat")
_OPTIONAL_ERRORS = ("mcse_expected_loss", "mcse_p_best")
_NAME_ROOM = 24


def render(sheet: Sheet) -> str:
    """The table within `WIDTH` columns. A name that does not fit gets a line of its own."""
    labels, columns = ["".join(name) for name in sheet.names], sheet.padded()
    widths = [_width(label) for label in labels]
    wanted = min(max(widths), _NAME_ROOM)
    headers = {header: [header] for header in columns}
    if _room(headers, columns) < wanted and any(_split(header)[0] for header in columns):
        headers = {header: _split(header) for header in columns}
    left_out = []
    for header in () if sheet.is_chosen else (*_OPTIONAL, *_OPTIONAL_ERRORS):
        if header in columns and _room(headers, columns) < wanted:
            left_out.append(header)
            del columns[header]
    depth = max(map(len, headers.values()))
    labels, widths = [""] * depth + labels, [0] * depth + widths
    room = max(_room(headers, columns), wanted if sheet.is_chosen else 0)
    room = max(width for width in widths if width <= room)
    stacks = [right_justified([*headers[header], *cells]) for header, cells in columns.items()]
    lines = textwrap.wrap(sheet.heading, WIDTH, break_on_hyphens=False)
    for label, width, *cells in zip(labels, widths, *stacks, strict=True):
        if width > room:
            lines += textwrap.wrap(label, WIDTH * len(label) // width)
            label, width = "", 0
        lines.append(_GUTTER.join([label + " " * (room - width), *cells]).rstrip())
    footer = [line for text in sheet.footer for line in textwrap.wrap(text, WIDTH)]
    if left_out:
        footer.append(f"Left out for width: {', '.join(left_out)}.")
    for bullet, notes in (("-", sheet.reports), (MARK, sheet.problems)):
        for note in notes:
            footer += textwrap.wrap(
                f"{bullet} {note}", WIDTH, subsequent_indent="  ", break_on_hyphens=False
            )
    return "\n".join([*lines, "", *footer] if footer else lines)


def _split(header: str) -> list[str]:
    """A header on two lines."""
    first, _, rest = header.partition("_")
    if not rest or first not in ("mcse", "ess", "expected"):
        return ["", header]
    return [first, rest.removeprefix("expected_")]


def _room(headers: dict[str, list[str]], columns: dict[str, list[str]]) -> int:
    """The number of characters that the columns leave for the names."""
    widths = (max(map(len, [*headers[header], cells[0]])) for header, cells in columns.items())
    return WIDTH - sum(len(_GUTTER) + width for width in widths)


def _width(label: str) -> int:
    """The columns that a label takes on a terminal."""
    if label.isascii():
        return len(label)
    spacing = (c for c in label if not unicodedata.combining(c))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)
