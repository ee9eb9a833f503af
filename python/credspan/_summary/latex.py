"""A table in LaTeX that needs no packages."""

import math
import re
import unicodedata

from credspan._results.digits import rounded
from credspan._summary.arrangement import MARK, Sheet, brackets
from credspan._summary.cells import Row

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
_SYMBOLS = {"<=": r"\leq", ">=": r"\geq", "∪": r"\cup", "inf": r"\infty", "%": r"\%", "nan": "?"}
_SYMBOL = re.compile(r"e([-+]\d+)|[<>]=?|∪|inf|nan|%|-")
# The space keeps superscripts and hats clear of the rule above them.
_RULE = r"\hline\noalign{\smallskip}"
_DOUBTFUL = f"{MARK} Doubtful: the draws fail a check."
_HEADERS = {
    "prob": "Level",
    "sd": "SD",
    "mcse": "MC error",
    "ess_bulk": "ESS",
    "ess_tail": "Tail ESS",
    "rhat": r"$\hat R$",
    "p_above": "Pr(above)",
    "p_rope": "Pr(ROPE)",
    "p_best": "Pr(best)",
    "p_better": "Pr(better)",
}


def render(sheet: Sheet) -> str:
    """A ``tabular``, whose interval cells are already LaTeX. The notes follow as comments."""
    names = [name.markup + _indented(name.text.translate(_ESCAPES)) for name in sheet.names]
    columns = [
        cells if header in sheet.intervals or not header else [*map(_number, cells)]
        for header, cells in sheet.columns.items()
    ]
    headers = [_header(sheet.titles.get(h, h)) for h in (sheet.subject, *sheet.columns)]
    alignment = "l" + "".join("c" if h in sheet.intervals else "r" for h in sheet.columns)
    legend = rf"\multicolumn{{{len(alignment)}}}{{l}}{{\footnotesize {_DOUBTFUL}}} \\"
    return "\n".join(
        [
            f"% {sheet.heading}",
            rf"\begin{{tabular}}{{{alignment}}}",
            _RULE,
            " & ".join(headers) + r" \\",
            _RULE,
            *(" & ".join(cells) + r" \\[3pt]" for cells in zip(names, *columns, strict=True)),
            r"\hline",
            *[legend] * ("" in sheet.columns),
            r"\end{tabular}",
            *(f"% {note}" for note in (*sheet.footer, *sheet.reports, *sheet.problems)),
        ]
    )


def in_brackets(row: Row, center: str | None, kind: str) -> str:
    """The cell ``0.31 [0.09, 0.59]``, in text mode but for signs and symbols."""
    return "--" if math.isnan(row.values["lower"]) else _text(brackets(row, center, kind))


def in_offsets(row: Row, center: str | None, kind: str) -> str:
    """The cell ``$0.31^{+0.28}_{-0.22}$``."""
    return "--" if math.isnan(row.values["lower"]) else f"${offsets(row, center, kind)}$"


def offsets(row: Row, center: str | None, kind: str) -> str:
    """The interval as offsets from `center`, or else by its ends, for math mode."""
    if center is None or (kind != "eti" and (row.limit() or row.pieces())):
        return _math(brackets(row, None, kind))
    lower, middle, upper = (row.values[column] for column in ("lower", center, "upper"))
    if lower == middle == upper:
        return _math(row.cell(center))
    below, above = row.gap(lower, middle), row.gap(middle, upper)
    is_set = center in row.decimals
    place = -row.decimals[center] if is_set else row.shared_place(center)
    if place is None or not 0 <= below <= row.gap(lower, upper) < math.inf:
        return _math(brackets(row, None, "eti"))
    # All three share a last digit, and the offsets lead from the printed centre to the ends.
    nudge = round(middle, -place) - middle
    numbers = middle, abs(above - nudge), abs(below + nudge)
    largest = max(map(abs, numbers))
    has_exponent = not is_set and "e" in rounded(largest, place)
    power = math.floor(math.log10(largest)) if has_exponent else 0
    value, up, down = (
        f"{round(number, -place) / 10.0**power:z.{max(power - place, 0)}f}" for number in numbers
    )
    text = f"{value}^{{+{up}}}_{{-{down}}}"
    return rf"({text}) \times 10^{{{power}}}" if power else text


def _header(column: str) -> str:
    if column.startswith("Pr("):
        return _text(column)
    if column.startswith("mcse_"):
        return "MC error of " + _HEADERS.get(column[5:], column[5:].replace("_", " "))
    words = column.replace("_", " ").replace("%", r"\%")
    return _HEADERS.get(column, words[:1].upper() + words[1:])


def _indented(name: str) -> str:
    return r"\quad " + name.lstrip() if name.startswith("  ") else name


def _number(cell: str) -> str:
    return "--" if cell == "nan" else cell and f"${_math(cell)}$"


def _text(numbers: str) -> str:
    return _SYMBOL.sub(lambda match: f"${_symbol(match)}$", numbers).replace("$$", "")


def _math(text: str) -> str:
    return _SYMBOL.sub(lambda match: " " * bool(match[1]) + _symbol(match), text)


def _symbol(match: re.Match[str]) -> str:
    return rf"\times 10^{{{int(match[1])}}}" if match[1] else _SYMBOLS.get(match[0], match[0])
