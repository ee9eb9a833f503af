"""The HTML table that results show in a notebook."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

from credspan._results.digits import aligned, place_of, rounded
from credspan._results.tidy import Variable, identifiers
from credspan._types.labels import label_texts
from credspan._types.levels import percent

_MOST_ROWS = 60


def interval_html(
    variables: Sequence[Variable],
    probs: Sequence[float],
    lower: np.ndarray,
    upper: np.ndarray,
    width: np.ndarray,
) -> str:
    """The first rows of `Interval.to_pandas`. The arrays are (level, parameter)."""
    count = min(lower.shape[1], max(_MOST_ROWS // len(probs), 1))
    columns = {}
    for header, labels in identifiers(variables, ("prob", "lower", "upper")).items():
        texts = iter(label_texts([label for label in labels[:count] if label is not None]))
        cells = ["" if label is None else next(texts) for label in labels[:count]]
        columns[header] = np.repeat(cells, len(probs)).tolist()
    if not np.isnan(probs).any():
        columns["prob"] = [*map(percent, probs)] * count
    places = [place_of(each / 1000) for each in width[:, :count].T.ravel().tolist()]
    for header, ends in (("lower", lower), ("upper", upper)):
        columns[header] = aligned([*map(rounded, ends[:, :count].T.ravel().tolist(), places)])
    names = [*map(escape, columns.pop("variable"))]
    rest = lower.shape[1] - count
    return html_table(
        "", names, columns, [f"<p>and {rest:,} more; see to_pandas()</p>"] * (rest > 0)
    )


def html_table(
    caption: str,
    names: Sequence[str],
    columns: Mapping[str, Sequence[str]],
    below: Sequence[str] = (),
) -> str:
    """A fragment with a row for each name. `names` and `below` are HTML, and the rest is text.

    Its classes keep MathJax away from dollar signs in the text.
    """
    body = zip(names, *columns.values(), strict=True)
    lines = [
        '<div class="tex2jax_ignore mathjax_ignore">',
        '<table style="font-family: monospace; white-space: pre">',
        f'<caption style="caption-side: top; text-align: left">{escape(caption)}</caption>',
        f"<thead>{_row('th', '', *columns)}</thead><tbody>",
        *(_row("td", *line) for line in body),
        "</tbody></table>",
    ]
    return "\n".join([*lines, *below, "</div>"])


def _row(tag: str, name: str, *cells: str) -> str:
    opening = f'<{tag} style="text-align: right; white-space: pre; padding-left: 1em">'
    return (
        f'<tr><th style="text-align: left; white-space: pre">{name}</th>'
        + "".join(f"{opening}{escape(cell)}</{tag}>" for cell in cells)
        + "</tr>"
    )
