"""Which rows and columns a printed form shows, and the text of each cell.

There are two arrangements. By default each number has a column, and further levels and pieces get
lines of their own. With a `style`, a row is one line, and each interval is one cell.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from credspan._data.display_names import DisplayName
from credspan._results.digits import aligned
from credspan._summary.cells import Row
from credspan._summary.contents import BY_LEVEL, Contents, level_name
from credspan._types.levels import percent

MARK = "!"
CENTERS = ("median", "mean", "mode", "difference")

# By default, a table of more rows than this shows only the start and the end of each array.
_LONG = 60
_MOST_SCALARS = 1000

IntervalText = Callable[[Row, str | None, str], str]
"""An interval as one cell, from its row, the column of its centre if any, and its kind."""


class Request(NamedTuple):
    """The user's choices for a printed form, not yet checked."""

    columns: str | Sequence[str] | None = None
    digits: int | Mapping[str, int] | None = None
    labels: Mapping[Any, Any] | None = None
    notes: bool = True
    center: str | None = None
    max_rows: int | None = None
    preview: bool = False
    """Whether to shorten a long table."""


class Sheet(NamedTuple):
    """A table as text, before any markup."""

    heading: str
    subject: str
    names: list[DisplayName]
    columns: dict[str, list[str]]
    """Each column's cells. The one with an empty header holds `MARK`, if any row has it."""
    intervals: Sequence[str]
    """The headers of the columns whose cells are whole intervals."""
    titles: Mapping[str, str]
    is_chosen: bool
    """Whether the user chose the columns, so that none may be dropped for width."""
    footer: list[str]
    reports: list[str]
    problems: list[str]

    def padded(self) -> dict[str, list[str]]:
        """The columns, each padded to one width, with the decimal points of numbers in line."""
        return {header: aligned(cells) for header, cells in self.columns.items()}


Line = tuple[DisplayName, dict[str, str]]


def arrange(contents: Contents, request: Request, interval: IntervalText | None = None) -> Sheet:
    """The table that `request` asks for, with one cell for each interval if `interval` is given."""
    default = contents.printed if interval is None else contents.brief
    columns = default if request.columns is None else contents.chosen(request.columns)
    decimals = read_digits(contents, request.digits)
    if interval is None:
        if request.center is not None:
            raise ValueError('center goes with a style, such as style="brackets"')
        arrangement: _ByNumber | _ByInterval = _ByNumber(contents, columns)
    else:
        arrangement = _ByInterval(contents, columns, request, interval)
    names, doubtful = contents.display_names(request.labels), contents.verdict.doubtful
    shown = _shown(contents.names, request)
    lines: list[Line] = []
    previous = -1
    for at, rows in zip(
        [*shown, len(names)], [*rows_of(contents, shown, decimals), []], strict=True
    ):
        if skipped := at - previous - 1:
            mark = MARK * bool(doubtful[previous + 1 : at].any())
            lines.append((DisplayName("", f"... {skipped:,} more"), {"": mark}))
        if rows:
            first, *more = arrangement.lines(DisplayName(*map(printable, names[at])), rows)
            lines += [(first[0], first[1] | {"": MARK * bool(doubtful[at])}), *more]
        previous = at
    headers = [*arrangement.headers, *[""] * bool(doubtful.any())]
    footer = [text for column, text in contents.legend.items() if column in columns]
    if len(shown) < len(names):
        footer.append(
            f"Showing {len(shown):,} of {len(names):,} rows. "
            "To see them all, use print(s.to_text()), s.to_pandas() or s.to_csv()."
        )
    reports, problems = contents.verdict[:2] if request.notes else ((), ())
    return Sheet(
        printable(contents.heading),
        contents.subject,
        [name for name, _ in lines],
        {header: [cells.get(header, "") for _, cells in lines] for header in headers},
        arrangement.intervals,
        contents.titles,
        request.columns is not None,
        [*map(printable, footer)],
        [*map(printable, reports)],
        [*map(printable, problems)],
    )


def rows_of(contents: Contents, shown: list[int], decimals: Mapping[str, int]) -> list[list[Row]]:
    """For each position in `shown`, a `Row` at each level."""
    rows: list[list[Row]] = [[] for _ in shown]
    for level in contents.levels:
        values = zip(*(field[shown].tolist() for field in level.fields.values()), strict=True)
        for by_level, at, numbers in zip(rows, shown, values, strict=True):
            named = dict(zip(level.fields, numbers, strict=True))
            by_level.append(Row(named, decimals, level.regions.get(at), level.piece_errors.get(at)))
    return rows


class _ByNumber:
    """A column for each number."""

    intervals: Sequence[str] = ()

    def __init__(self, contents: Contents, columns: Sequence[str]) -> None:
        self._columns, self._kind = columns, contents.kind
        self._by_level = [column for column in columns if column in BY_LEVEL]
        self._probs = [percent(level.prob) for level in contents.levels]
        self.headers = list(columns)
        if len(self._probs) > 1 and self._by_level:
            self.headers.insert(self.headers.index(self._by_level[0]), "prob")

    def lines(self, name: DisplayName, rows: Sequence[Row]) -> Iterator[Line]:
        columns = self._columns
        for row, prob in zip(rows, self._probs, strict=True):
            if columns:
                cells = {column: row.cell(column) for column in columns}
                yield from self._level(
                    name, row, cells | {"prob": prob if any(cells.values()) else ""}
                )
            name, columns = DisplayName("", ""), self._by_level

    def _level(self, name: DisplayName, row: Row, cells: dict[str, str]) -> Iterator[Line]:
        if not {"lower", "upper"} <= cells.keys():
            yield name, cells
            return
        limit = row.limit()
        as_limit = {limit[0]: f"{limit[1]} {limit[2]}"} if limit else {}
        if limit and self._kind != "eti":
            at_bound = "lower" if limit[0] == "upper" else "upper"
            cells |= {at_bound: "", f"mcse_{at_bound}": "", **as_limit}
        yield name, cells
        if limit and self._kind == "eti":
            yield DisplayName("", "  HPD limit"), as_limit
        for piece, mass in row.pieces():
            share = f"{mass:.0%}" if mass >= 0.01 else "<1%"
            ends = {column: piece.cell(column) for column in self._by_level if column != "pieces"}
            yield DisplayName("", f"  piece, {share}"), ends


class _ByInterval:
    """A column for the interval at each level, in place of the centre and the ends."""

    def __init__(
        self, contents: Contents, columns: Sequence[str], request: Request, text: IntervalText
    ) -> None:
        self._kind, self._text = contents.kind, text
        self._widest = max(range(len(contents.levels)), key=lambda at: contents.levels[at].prob)
        self.intervals: list[str] = []
        self.headers = list(columns)
        if "lower" not in contents.columns:
            return
        has_ends = "lower" in columns or "upper" in columns
        self._center = _center(contents, columns, request, has_ends)
        self.intervals = [f"{level_name([v.prob], self._kind)} interval" for v in contents.levels]
        if self._center is not None:
            title = contents.titles.get(self._center, self._center)
            self.intervals[0] = f"{title} and {self.intervals[0]}"
        merged = {"lower", "upper", self._center}
        if request.columns is None:
            merged.update(CENTERS)
        start = next((at for at, column in enumerate(columns) if column in merged), 0)
        self.headers = [column for column in columns if column not in merged]
        self.headers[start:start] = self.intervals

    def lines(self, name: DisplayName, rows: Sequence[Row]) -> Iterator[Line]:
        widest = rows[self._widest]
        cells = {h: _cell(widest, h) for h in self.headers if h not in self.intervals}
        for header, row in zip(self.intervals, rows, strict=False):
            center = self._center if row is rows[0] else None
            cells[header] = "" if row.values["baseline"] else self._text(row, center, self._kind)
        yield name, cells


def _cell(row: Row, column: str) -> str:
    """The column ``"mcse"`` is the larger error of the two ends."""
    if column == "mcse":
        column = max("mcse_lower", "mcse_upper", key=row.values.__getitem__)
    return row.cell(column)


def _center(
    contents: Contents, columns: Sequence[str], request: Request, has_ends: bool
) -> str | None:
    """The column to print with the interval: as asked, or else the first that was chosen."""
    allowed = [column for column in CENTERS if column in contents.columns]
    if request.center is None:
        return next((c for c in columns if c in allowed), None if has_ends else allowed[0])
    if request.center not in allowed:
        raise ValueError(
            f"center must be {' or '.join(map(repr, allowed))}, not {request.center!r}"
        )
    return request.center


def brackets(row: Row, center: str | None, kind: str) -> str:
    """Such as ``0.31 [0.09, 0.59]``, ``< 0.24`` or ``0.6 [-2.0, 2.2] ∪ [6.3, 9.6]``."""
    # Limits and pieces describe the HPD region, so they do not belong under an equal-tail heading.
    if kind != "eti" and (limit := row.limit()):
        return f"{limit[1]} {limit[2]}"
    if kind != "eti" and (pieces := row.pieces()):
        pairs = (f"[{piece.cell('lower')}, {piece.cell('upper')}]" for piece, _ in pieces)
        return (f"{row.cell(center)} " if center else "") + " ∪ ".join(pairs)
    place = row.shared_place(center)
    lower, upper, *middle = (
        row.text(column, row.values[column], place)
        for column in ("lower", "upper", center)
        if column
    )
    if row.values["lower"] == row.values["upper"] and middle == [lower]:
        return lower
    return " ".join([*middle, f"[{lower}, {upper}]"])


def read_digits(contents: Contents, digits: int | Mapping[str, int] | None) -> dict[str, int]:
    """The number of decimals in each column for which the user has set one."""
    if not digits and digits != 0:
        return {}
    given = digits if isinstance(digits, Mapping) else dict.fromkeys(contents.columns, digits)
    for count in given.values():
        if isinstance(count, bool) or not hasattr(count, "__index__") or not 0 <= count <= 20:
            raise ValueError(f"digits must be a number of decimals from 0 to 20, not {count!r}")
    return {column: operator.index(given[column]) for column in contents.chosen(list(given))}


def _shown(names: Sequence[str], request: Request) -> list[int]:
    """The positions of the rows to print. Scalars come first, and then the start of each array."""
    most = request.max_rows
    if most is not None and operator.index(most) < 1:
        raise ValueError(f"max_rows must be at least 1, or None for all, not {most}")
    if len(names) <= (most or (_LONG if request.preview else len(names))):
        return list(range(len(names)))
    stems = [name.partition("[")[0] if name.endswith("]") else name for name in names]
    sizes, seen = Counter(stems), Counter[str]()
    ranks = []
    for stem in stems:
        seen[stem] += 1
        # An array's last row shows how far it goes, so it ranks with the third.
        ranks.append(
            0
            if sizes[stem] == 1
            else min(seen[stem], 3)
            if seen[stem] == sizes[stem]
            else seen[stem]
        )
    if most is None:
        arrays = sum(size > 1 for size in sizes.values())
        depth = min(max(30 // max(arrays, 1), 3), 10)
        # Leaving out a row or two would save nothing.
        ranks = [
            min(r, depth) if sizes[s] <= depth + 3 else r for r, s in zip(ranks, stems, strict=True)
        ]
        most = min(sum(rank <= depth for rank in ranks), _MOST_SCALARS)
    return sorted(sorted(range(len(names)), key=ranks.__getitem__)[:most])


def printable(text: str) -> str:
    """The text with line breaks and other control characters spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
