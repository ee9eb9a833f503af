"""`summary` and its result."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Never

from credspan._data.names import check_distinct
from credspan._stats.diagnostics import IntervalKind, adapt_draws, read_kind
from credspan._summary import export, latex, markup, plain
from credspan._summary.cells import Table, build_table
from credspan._summary.findings import COLUMNS, Findings, find
from credspan._summary.notes import Rows, describe, judge, suspect_chains
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.levels import read_prob
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Period,
    Weights,
    options_from,
)
from credspan._words import suggest

if TYPE_CHECKING:
    import pandas as pd

File = str | PathLike[str] | None

# A summary of more than _LONG rows prints only _SHORT of them.
_LONG, _SHORT = 60, 20


@documented
def summary(
    draws: DrawsLike,
    prob: float = 0.95,
    kind: IntervalKind = "region",
    names: Sequence[str] | None = None,
    *,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    **unknown: Never,
) -> Summary:
    """Each parameter's interval, its Monte Carlo error, and what to worry about.

    With `bounds`, a posterior that is piled against one prints as a limit.

    Parameters
    ----------
    prob
        One level in (0, 1].
    kind
        The interval to report: ``"region"`` for the outermost ends of `hpd_region`, ``"hpd"`` (or
        ``"hdi"``) for the shortest window of draws, or ``"eti"`` for equal tails.
    names
        A name for each scalar parameter, or for each variable.

    Returns
    -------
    Summary
        A table that prints, and exports to Markdown, LaTeX, HTML, CSV, JSON and pandas.

    See Also
    --------
    hpd_region, hpd, eti : The intervals alone.
    mcse, ess, rhat : The diagnostics alone.

    Examples
    --------
    >>> import numpy as np
    >>> draws = np.random.default_rng(0).normal([0, 17.5], [1, 0.002], size=(4, 1000, 2))
    >>> s = summary(draws, names=["a", "b"], chain_axis=0)
    >>> s.names, s["upper"].round(2).tolist(), s.notes
    (['a', 'b'], [2.0, 17.5], [])
    """
    options = options_from(locals())
    kind, level = read_kind(kind), read_prob(prob)
    source = adapt_draws(draws, options, names)
    (findings,) = find(source.blocks, kind, [level])
    check_distinct(findings.names)
    return Summary(findings, source.notes)


class Summary:
    """One row per scalar parameter, as `summary` returns it.

    ``s["lower"]`` is a column at full precision, and ``s["mu"]`` a dict of one row. The printed
    forms round each number by its Monte Carlo error. Each ``to_`` method but `to_pandas` returns
    text, and also writes it to `path` if one is given.

    See Also
    --------
    summary : The function that makes one.
    """

    def __init__(self, findings: Findings, reports: Sequence[str] = ()) -> None:
        self._findings, self._reports = findings, [*reports, *describe(findings)]
        self._problems, self._doubtful = judge(findings)

    @property
    def names(self) -> list[str]:
        """The name of each row."""
        return list(self._findings.names)

    @property
    def columns(self) -> list[str]:
        """The name of each column."""
        return list(COLUMNS)

    @property
    def notes(self) -> list[str]:
        """What was dropped on the way in, and what makes a row untrustworthy, with a remedy."""
        return [*self._reports, *self._problems]

    @property
    def doubtful(self) -> Rows:
        """Whether a note applies to each row. A note names only its five worst."""
        return self._doubtful.copy()

    @property
    def suspect_chains(self) -> list[int]:
        """The chains or walkers that the notes name as frozen, stray or copies, counting from 0."""
        return suspect_chains(self._findings)

    @property
    def prob(self) -> float:
        """The level of the intervals."""
        return self._findings.prob

    @property
    def kind(self) -> str:
        """``"region"``, ``"hpd"`` or ``"eti"``."""
        return self._findings.kind

    def __len__(self) -> int:
        return len(self._findings.names)

    def __iter__(self) -> Iterator[str]:
        return iter(COLUMNS)

    def __getitem__(self, key: str) -> Any:
        """A column, or else the row of a parameter."""
        fields, names = self._findings.fields, self._findings.names
        if key in COLUMNS:
            return fields[key].copy()
        if key not in names:
            hint = suggest(str(key), [*COLUMNS, *names], "the columns and rows")
            raise KeyError(f"there is no column or parameter {key!r}; {hint}")
        row = names.index(key)
        return {column: float(fields[column][row]) for column in COLUMNS}

    def __repr__(self) -> str:
        return plain.render(self._preview())

    def _repr_html_(self) -> str:
        return markup.html(self._preview())

    def to_text(self, path: File = None, *, notes: bool = True, max_rows: int | None = None) -> str:
        """The printed table, with every row unless `max_rows` is given.

        Parameters
        ----------
        path
            A file to write the text to as well.
        notes
            Whether to put the notes under the table.
        max_rows
            The most rows to show. The default is all of them.

        Returns
        -------
        str
        """
        return _deliver(plain.render(self._table(notes, max_rows)), path)

    def to_html(self, path: File = None, *, notes: bool = True, max_rows: int | None = None) -> str:
        """The table as an HTML fragment.

        Parameters
        ----------
        path
            A file to write the text to as well.
        notes
            Whether to put the notes under the table.
        max_rows
            The most rows to show. The default is all of them.

        Returns
        -------
        str
        """
        return _deliver(markup.html(self._table(notes, max_rows)), path)

    def to_markdown(self, path: File = None, *, notes: bool = True) -> str:
        """The table in Markdown.

        Parameters
        ----------
        path
            A file to write the text to as well.
        notes
            Whether to put the notes under the table.

        Returns
        -------
        str
        """
        return _deliver(markup.markdown(self._table(notes)), path)

    def to_latex(
        self,
        path: File = None,
        *,
        notes: bool = True,
        center: Literal["median", "mean", "mode"] = "median",
    ) -> str:
        """A ``tabular`` with each interval as ``x^{+a}_{-b}``, where x is the `center`.

        Parameters
        ----------
        path
            A file to write the text to as well.
        notes
            Whether to put the notes under the table.
        center
            The value that each interval is written around.

        Returns
        -------
        str
        """
        if center not in ("median", "mean", "mode"):
            raise ValueError(f'center must be "median", "mean" or "mode", not {center!r}')
        return _deliver(latex.render(self._table(notes), center), path)

    def to_csv(self, path: File = None) -> str:
        """Every column at full precision. A name that looks like a formula gets a leading quote.

        Parameters
        ----------
        path
            A file to write the text to as well.

        Returns
        -------
        str
        """
        return _deliver(export.to_csv(self._findings), path)

    def to_json(self, path: File = None) -> str:
        """The level, the notes and every column at full precision, with null for NaN.

        Parameters
        ----------
        path
            A file to write the text to as well.

        Returns
        -------
        str
        """
        return _deliver(export.to_json(self._findings, self.notes), path)

    def to_pandas(self) -> pd.DataFrame:
        """A DataFrame indexed by name. Its `attrs` hold the level, the kind and the notes."""
        import pandas as pd

        columns: dict[str, Floats] = {column: self[column] for column in COLUMNS}
        frame = pd.DataFrame(columns, index=pd.Index(self.names, name="parameter"))
        frame.attrs.update(prob=self.prob, kind=self.kind, notes=self.notes)
        return frame

    def _preview(self) -> Table:
        return self._table(True, _SHORT if len(self) > _LONG else None)

    def _table(self, notes: bool, max_rows: int | None = None) -> Table:
        if max_rows is not None and operator.index(max_rows) < 1:
            raise ValueError(f"max_rows must be at least 1, or None for all, not {max_rows}")
        reports, problems = (self._reports, self._problems) if notes else ((), ())
        return build_table(self._findings, self._doubtful.tolist(), reports, problems, max_rows)


def _deliver(content: str, path: File) -> str:
    if path is not None:
        Path(path).write_text(content + "\n", encoding="utf-8", newline="")
    return content
