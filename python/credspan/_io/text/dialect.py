"""The separator, decimal mark and line ending of a text file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from credspan._core import text as core
from credspan._io.text.head import Head

MAX_COLUMNS = 2_000_000

# Separators and decimal commas, in the order that settles a tie, each with what a file must hold
# for it to be worth a try.
_SPELLINGS = [
    (",", False, r","),
    ("\t", False, r""),  # also a single column
    (";", True, r";"),
    (";", False, r";"),
    ("\t", True, r"\d,\d"),
    ("|", False, r"\|"),
    (" ", False, r"[ \t]"),
    ("|", True, r"\d,\d+\|"),
    (" ", True, r"\d,\d+[ \t]"),
    (",", True, r'\d,\d[^",]*"'),
]


class Dialect(NamedTuple):
    """How a row is cut into numbers. A space as separator stands for any run of spaces and tabs."""

    separator: str
    decimal_comma: bool = False
    newline: str = "\n"

    def kinds(self, line: str) -> str:
        """A letter for each cell: ``n`` for a number, ``e`` if it is empty, ``t`` for text."""
        return core.kinds(line, self, MAX_COLUMNS + 1)

    def cells(self, line: str) -> list[str]:
        """The cells, without padding and quotes."""
        return core.split(line, self)

    def names(self, line: str) -> list[str]:
        """The cells of a header, in which not every writer quotes a name such as ``B[1,2]``."""
        if not re.search(rf"\[\w{{1,20}}{re.escape(self.separator)}", line):
            return self.cells(line)
        names: list[str] = []
        for cell in self.cells(line):
            is_open = names and names[-1].rfind("[") > names[-1].rfind("]")
            if is_open and re.fullmatch(r"\w{1,20}\]?", cell) and len(names[-1]) < 1000:
                names[-1] += self.separator + cell
            else:
                names.append(cell)
        return names


def plausible_dialects(head: Head) -> Iterator[Dialect]:
    """The dialects that a file with these first lines may be in, the commoner first."""
    return (
        Dialect(separator, decimal_comma, head.newline)
        for separator, decimal_comma, sign in _SPELLINGS
        if any(re.search(sign, line.text) for line in head.lines)
    )
