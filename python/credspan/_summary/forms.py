"""What `Summary` and `Comparison` share: their columns, and every form that they print in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from credspan._summary import export, latex, markup, plain
from credspan._summary.arrangement import IntervalText, Request, Sheet, arrange, brackets
from credspan._summary.contents import Contents
from credspan._types.docstrings import documented
from credspan._words import suggest

if TYPE_CHECKING:
    import pandas as pd

File: TypeAlias = str | PathLike[str] | None
Columns: TypeAlias = str | Sequence[str] | None
Digits: TypeAlias = int | Mapping[str, int] | None
Labels: TypeAlias = Mapping[str, str | Sequence[str]] | None
Center: TypeAlias = Literal["median", "mean", "mode"] | None

_STYLES: dict[str | None, IntervalText | None] = {None: None, "brackets": brackets}
_LATEX_STYLES = {None: None, "offsets": latex.in_offsets, "brackets": latex.in_brackets}


class Table:
    """Named rows and columns at full precision, which print with the digits that errors support."""

    _LATEX_STYLE = "offsets"

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @property
    def names(self) -> list[str]:
        """The name of each row."""
        return list(self._contents.names)

    @property
    def columns(self) -> list[str]:
        """The name of each column."""
        return [*self._contents.columns, "doubtful"]

    @property
    def notes(self) -> list[str]:
        """What was dropped on the way in, and what makes a row untrustworthy, with a remedy."""
        return [*self._contents.verdict.reports, *self._contents.verdict.problems]

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """Whether a note applies to each row. A note names only its five worst."""
        return self._contents.verdict.doubtful.copy()

    @property
    def prob(self) -> float | list[float]:
        """The level of the intervals, or the list of levels."""
        return self._contents.prob  # type: ignore[no-any-return]

    @property
    def kind(self) -> str:
        """``"region"``, ``"hpd"`` or ``"eti"``."""
        return self._contents.kind

    def __len__(self) -> int:
        return len(self._contents.names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __getitem__(self, key: str) -> Any:
        """A column as an array, or else a row as a dict."""
        contents = self._contents
        if key in self.columns:
            return contents.column(key).copy()
        if str(key) not in contents.names:
            hint = suggest(str(key), [*self.columns, *contents.names], "the columns and rows")
            raise KeyError(f"there is no column or {contents.subject} {key!r}; {hint}")
        row = contents.names.index(str(key))
        return {column: contents.column(column)[..., row].tolist() for column in self.columns}

    def __repr__(self) -> str:
        return plain.render(arrange(self._contents, Request(preview=True)))

    def __format__(self, spec: str) -> str:
        """``f"{table:.2f}"`` is the printed table with two decimals."""
        digits = spec.removeprefix(".").removesuffix("f")
        if spec and not (spec == f".{digits}f" and digits.isdecimal()):
            raise ValueError(f'a table takes a format such as ".2f", not {spec!r}')
        request = Request(digits=int(digits) if spec else None, preview=True)
        return plain.render(arrange(self._contents, request))

    def _repr_html_(self) -> str:
        return markup.html(arrange(self._contents, Request(preview=True)))

    @documented
    def to_text(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
        style: Literal["brackets"] | None = None,
        center: Center = None,
        notes: bool = True,
        max_rows: int | None = None,
    ) -> str:
        """The printed table, with every row unless `max_rows` is given.

        Returns
        -------
        str
            The table.
        """
        request = Request(columns, digits, labels, notes, center, max_rows)
        return _deliver(plain.render(self._sheet(request, style, _STYLES)), path)

    @documented
    def to_html(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
        style: Literal["brackets"] | None = None,
        center: Center = None,
        notes: bool = True,
        max_rows: int | None = None,
    ) -> str:
        """The table in HTML.

        Returns
        -------
        str
            A fragment to put in a page.
        """
        request = Request(columns, digits, labels, notes, center, max_rows)
        return _deliver(markup.html(self._sheet(request, style, _STYLES)), path)

    @documented
    def to_markdown(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
        style: Literal["brackets"] | None = None,
        center: Center = None,
        notes: bool = True,
    ) -> str:
        """The table in Markdown.

        Returns
        -------
        str
            A heading, a pipe table and a list of notes.
        """
        request = Request(columns, digits, labels, notes, center)
        return _deliver(markup.markdown(self._sheet(request, style, _STYLES)), path)

    @documented
    def to_latex(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
        style: Literal["offsets", "brackets"] | None = None,
        center: Center = None,
        notes: bool = True,
    ) -> str:
        """The table in LaTeX.

        Parameters
        ----------
        style
            How to write each interval as one cell: ``"offsets"`` gives ``0.31^{+0.28}_{-0.22}``,
            and ``"brackets"`` gives ``0.31 [0.09, 0.59]``. The default is offsets for a summary
            and brackets for a comparison, but `columns` alone gives each number its own column.

        Returns
        -------
        str
            A ``tabular`` that needs no packages, with the notes as comments.
        """
        default = self._LATEX_STYLE if columns is None or center is not None else None
        request = Request(columns, digits, labels, notes, center)
        return _deliver(latex.render(self._sheet(request, style or default, _LATEX_STYLES)), path)

    @documented
    def to_csv(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
    ) -> str:
        """The table as CSV, by default with every column at full precision.

        Returns
        -------
        str
            A header and a line for each row. A name that looks like a formula gets a leading quote.
        """
        return _deliver(export.to_csv(self._contents, Request(columns, digits, labels)), path)

    @documented
    def to_json(
        self,
        path: File = None,
        *,
        columns: Columns = None,
        digits: Digits = None,
        labels: Labels = None,
    ) -> str:
        """The table as JSON, by default with every column at full precision.

        Returns
        -------
        str
            An object with the level, the notes and the rows by name. NaN is null.
        """
        return _deliver(export.to_json(self._contents, Request(columns, digits, labels)), path)

    def to_pandas(self, *, tidy: bool = False) -> pd.DataFrame:
        """The table as a data frame, at full precision.

        Parameters
        ----------
        tidy
            If true, there is a row for each level too, and the columns ``variable``, one for each
            dimension, and ``prob`` take the place of the names.

        Returns
        -------
        pandas.DataFrame
            By default it is indexed by name. Its `attrs` hold the level, the kind and the notes.
        """
        return export.to_pandas(self._contents, tidy)

    def _sheet(self, request: Request, style: str | None, styles: Mapping[Any, Any]) -> Sheet:
        if style not in styles:
            known = " or ".join(repr(name) for name in styles if name)
            raise ValueError(f"style must be {known}, not {style!r}")
        return arrange(self._contents, request, styles[style])


def _deliver(content: str, path: File) -> str:
    if path is not None:
        Path(path).write_text(content + "\n", encoding="utf-8", newline="")
    return content
