"""The table that every printed form shows: rounded cells, with pieces and limits."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from credspan._results.interval import Interval
from credspan._results.region import Region
from credspan._summary.digits import aligned, place_of, rounded
from credspan._summary.findings import COLUMNS, Findings
from credspan._types.levels import percent

HEADERS = tuple(column for column in COLUMNS if column != "pieces")
"""The printed columns. The number of pieces is not one, because each piece gets its own line."""

MARK = "!"
# However large the errors, print enough digits to resolve this fraction of the interval's width.
_RESOLUTION = 1 / 20


class Row:
    """One parameter's numbers, and how finely each is known."""

    def __init__(
        self, name: str, values: dict[str, float], region: Region | None, doubtful: bool
    ) -> None:
        self.name = printable(name)
        self.values, self.region, self.doubtful = values, region, doubtful
        self._width = self.gap(values["lower"], values["upper"])
        self._end_places = self._own_place("lower"), self._own_place("upper")

    def gap(self, lower: float, upper: float) -> float:
        """`upper` − `lower`, measured upwards round the circle for angles."""
        period = self.values["period"]
        return (upper - lower) % period if period else upper - lower

    def place(self, column: str) -> int | None:
        """The power of ten of the last digit worth printing; None for a value known exactly."""
        if column not in ("lower", "upper"):
            return self._own_place(column)
        lower, upper = self._end_places
        # Ends that are known about equally well get the same last digit.
        smaller, larger = sorted((self.values["mcse_lower"], self.values["mcse_upper"]))
        if lower is not None and upper is not None and larger < 3 * smaller:
            return max(lower, upper)
        return lower if column == "lower" else upper

    def _own_place(self, column: str) -> int | None:
        values = self.values
        if values["constant"] == 1:
            return None
        if column == "mode":  # its error falls like ESS^(−1/3), and the median's like ESS^(−1/2)
            error = values["mcse_median"] * max(1.0, values["ess_bulk"]) ** (1 / 6)
        else:
            error = values[f"mcse_{column}"]
        if not error > 0:
            # An error of 0 earns three digits of the width, and an unknown error only the minimum.
            place = place_of((self._width or values["sd"]) * (1e-3 if error == 0 else _RESOLUTION))
        elif column in ("mean", "sd"):  # these can be far less certain than the interval is wide
            place = place_of(error)
        else:
            place = place_of(min(error, self._width * _RESOLUTION or error))
        # A count, or a whole number that many draws share, needs no decimals.
        is_count = values["discrete"] and column not in ("mean", "sd")
        is_whole = is_count or (error == 0 and values[column].is_integer())
        return max(place, 0) if is_whole and place is not None else place

    def cell(self, column: str) -> str:
        """The rounded text of one of the `HEADERS`."""
        value = self.values[column]
        if column == "rhat":
            return f"{value:.3f}" if not value >= 10 else f"{value:.3g}"
        if column.startswith("ess"):
            return rounded(value, max((place_of(value) or 0) - 2, 0) if value < 1e6 else 0)
        return rounded(value, place_of(value) if "mcse" in column else self.place(column))

    def pieces(self) -> list[tuple[str, str, float]]:
        """The rounded ends and the mass of each piece, if there are several."""
        if self.region is None or len(self.region) == 1:
            return []
        return [
            (*self._ends(piece, mass), mass)
            for piece, mass in zip(self.region, self.region.masses.tolist(), strict=True)
        ]

    def _ends(self, piece: Interval, mass: float) -> tuple[str, str]:
        """A piece's ends, rounded by the errors of a normal posterior with that many draws."""
        size = max(1.0, self.values["ess_bulk"] * mass)
        place = place_of(piece.width * min(0.3 / size ** (1 / 3), _RESOLUTION))
        if place is not None and self.values["discrete"]:
            place = max(place, 0)
        return rounded(piece.lower, place), rounded(piece.upper, place)

    def limit(self) -> tuple[str, str, str] | None:
        """For a posterior piled at one known bound: the free end's column, relation and value."""
        if self.region is None or len(self.region) > 1 or self.values["flat"]:
            return None
        (lower, upper), *_ = self.region.pieces.tolist()
        at_floor, at_ceiling = lower == self.values["floor"], upper == self.values["ceiling"]
        if at_floor == at_ceiling or not 0 < upper - lower < math.inf:
            return None
        column, relation, value = ("upper", "<", upper) if at_floor else ("lower", ">", lower)
        relation += "=" if self.values["discrete"] else ""
        return column, relation, rounded(value, self.place(column))


class Table(NamedTuple):
    """What a printed form needs."""

    findings: Findings
    rows: list[Row | None]
    """None stands for the rows that are left out."""
    reports: Sequence[str]
    """The notes that came with the input."""
    problems: Sequence[str]
    """The notes on doubtful rows, which carry the same `MARK`."""

    @property
    def notes(self) -> list[str]:
        """The reports and then the problems."""
        return [*self.reports, *self.problems]

    @property
    def level(self) -> str:
        """Such as "95% HPD"."""
        kind = "equal-tail" if self.findings.kind == "eti" else "HPD"
        return f"{percent(self.findings.prob)} {kind}"

    @property
    def heading(self) -> str:
        """Such as "95% HPD intervals from 4 chains of 1,000 draws"."""
        lengths, fields = self.findings.lengths, self.findings.fields
        chain, draws = ("walkers", "steps") if fields["ensemble"].any() else ("chains", "draws")
        weighted = "weighted " if fields["weighted"].any() else ""
        count = " to ".join(f"{n:,}" for n in sorted({min(lengths), max(lengths)}))
        chains = f"{len(lengths):,} {chain} of " if len(lengths) > 1 else ""
        if lengths == (1,):
            draws = draws.removesuffix("s")
        return f"{self.level} intervals from {chains}{count} {weighted}{draws}"

    @property
    def footer(self) -> list[str]:
        """How to see the rows that are left out."""
        if None not in self.rows:
            return []
        return [
            f"Showing {len(self.rows) - 1:,} of {len(self.findings.names):,} rows. "
            "To see them all, use print(s.to_text()), s.to_pandas() or s.to_csv()."
        ]

    def grid(self) -> tuple[list[str], dict[str, list[str]]]:
        """The label of each line, and each column's cells, padded to line up under its header."""
        labels, lines = zip(*(line for row in self.rows for line in self._lines(row)), strict=True)
        columns = {}
        for header in (*HEADERS, ""):
            cells = aligned([line.get(header, "") for line in lines])
            if header or cells[0]:
                columns[header] = cells
        return list(labels), columns

    def _lines(self, row: Row | None) -> Iterator[tuple[str, dict[str, str]]]:
        if row is None:
            yield "...", {}
            return
        cells = {header: row.cell(header) for header in HEADERS}
        cells[""] = MARK if row.doubtful and self.problems else ""
        limit = row.limit()
        as_limit = {limit[0]: f"{limit[1]} {limit[2]}"} if limit else {}
        if limit and self.findings.kind != "eti":
            at_bound = "lower" if limit[0] == "upper" else "upper"
            cells |= {at_bound: "", f"mcse_{at_bound}": "", **as_limit}
        yield row.name, cells
        if limit and self.findings.kind == "eti":
            yield "  HPD limit", as_limit
        for lower, upper, mass in row.pieces():
            share = f"{mass:.0%}" if mass >= 0.01 else "<1%"
            yield f"  piece, {share}", {"lower": lower, "upper": upper}


def build_table(
    findings: Findings,
    doubtful: Sequence[bool],
    reports: Sequence[str],
    problems: Sequence[str],
    max_rows: int | None,
) -> Table:
    """The table of all the rows, or of the first and last if there are over `max_rows`."""
    count = len(findings.names)
    shown = list(range(count))
    if max_rows is not None and count > max_rows:
        shown[(max_rows + 1) // 2 : count - max_rows // 2] = []
    values = zip(*(field[shown].tolist() for field in findings.fields.values()), strict=True)
    rows: list[Row | None] = [
        Row(
            findings.names[at],
            dict(zip(findings.fields, numbers, strict=True)),
            findings.regions.get(at),
            doubtful[at],
        )
        for at, numbers in zip(shown, values, strict=True)
    ]
    if len(shown) < count:
        rows.insert((len(shown) + 1) // 2, None)
    return Table(findings, rows, [*map(printable, reports)], [*map(printable, problems)])


def printable(text: str) -> str:
    """The text with line breaks and other control characters spelt out."""
    return (
        text
        if text.isprintable()
        else "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    )
