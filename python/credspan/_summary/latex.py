"""A summary as a LaTeX table that needs no packages."""

import math
import unicodedata

from credspan._summary.cells import Row, Table
from credspan._summary.digits import rounded

# pdfLaTeX cannot set Greek letters as text. Unicode's name for lambda is "lamda".
_GREEK = {
    letter: case(unicodedata.name(letter).split()[-1]).replace("amda", "ambda")
    for letters, case in (("αβγδεζηθικλμνξπρστυφχψω", str.lower), ("ΓΔΘΛΞΠΣΥΦΨΩ", str.title))
    for letter in letters
}
_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "-": "-{}",  # no ligature into a dash
    }
)
_RELATIONS = {"<": "<", ">": ">", "<=": r"\leq", ">=": r"\geq"}


def render(table: Table, center: str) -> str:
    """A ``tabular`` with each interval as offsets from `center`. Notes follow as comments."""
    level = table.level.replace("%", r"\%")
    header = ["Parameter", f"{center.title()} and {level} interval", "MC error", "ESS", r"$\hat R$"]
    body = [_cells(row, center, table.findings.kind) for row in table.rows if row is not None]
    return "\n".join(
        [
            f"% {table.heading}",
            r"\begin{tabular}{lcrrr}",
            r"\hline",
            " & ".join(header) + r" \\",
            r"\hline",
            *(" & ".join(cells) + r" \\[3pt]" for cells in body),
            r"\hline",
            r"\end{tabular}",
            *(f"% {note}" for note in table.notes),
        ]
    )


def _cells(row: Row, center: str, kind: str) -> list[str]:
    worse = max("mcse_lower", "mcse_upper", key=row.values.__getitem__)
    numbers = [row.cell(column) for column in (worse, "ess_bulk", "rhat")]
    return [
        row.name.translate(_ESCAPES),
        "--" if math.isnan(row.values["lower"]) else f"${_interval(row, center, kind)}$",
        *("--" if number == "nan" else f"${_math(number)}$" for number in numbers),
    ]


def _interval(row: Row, center: str, kind: str) -> str:
    # Limits and pieces describe the HPD region, so they do not belong under an equal-tail heading.
    if kind != "eti" and (limit := row.limit()):
        return f"{_RELATIONS[limit[1]]} {_math(limit[2])}"
    if kind != "eti" and (pieces := row.pieces()):
        return r" \cup ".join(_pair(lower, upper) for lower, upper, _ in pieces)
    lower, middle, upper = (row.values[column] for column in ("lower", center, "upper"))
    if lower == middle == upper:
        return _math(row.cell(center))
    below, above = row.gap(lower, middle), row.gap(middle, upper)
    places = [place for end in ("lower", "upper") if (place := row.place(end)) is not None]
    if not places or not 0 <= below <= row.gap(lower, upper) < math.inf:
        return _pair(row.cell("lower"), row.cell("upper"))
    # All three share a last digit, and the offsets lead from the printed centre to the ends.
    place = max(min(places), max(places) - 1)
    nudge = round(middle, -place) - middle
    numbers = middle, abs(above - nudge), abs(below + nudge)
    largest = max(map(abs, numbers))
    power = math.floor(math.log10(largest)) if "e" in rounded(largest, place) else 0
    value, up, down = (
        f"{round(number, -place) / 10.0**power:z.{max(power - place, 0)}f}" for number in numbers
    )
    offsets = f"{value}^{{+{up}}}_{{-{down}}}"
    return rf"({offsets}) \times 10^{{{power}}}" if power else offsets


def _pair(lower: str, upper: str) -> str:
    return f"[{_math(lower)}, {_math(upper)}]"


def _math(number: str) -> str:
    mantissa, _, exponent = number.replace("inf", r"\infty").partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
