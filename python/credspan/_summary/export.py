"""A table for other programs: CSV, JSON and pandas."""

import csv
import io
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._results.tidy import long_frame, variables_of
from credspan._summary.arrangement import Request, read_digits
from credspan._summary.contents import Contents
from credspan._types.levels import percent

# A spreadsheet reads a cell that starts with one of these as a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")
# JSON has no word for infinity, but a number too large for a float reads back as one.
_JSON_WORDS = {"nan": "null", "inf": "1e999", "-inf": "-1e999", "True": "true", "False": "false"}
_CSV_WORDS = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf", "True": "1", "False": "0"}


def to_csv(contents: Contents, request: Request) -> str:
    """A header and a line per row."""
    columns = _texts(contents, request, _CSV_WORDS)
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([contents.subject, *columns])
    names = map("".join, contents.display_names(request.labels))
    for name, *numbers in zip(names, *columns.values(), strict=True):
        writer.writerow([f"'{name}" if name.lstrip(" ").startswith(_FORMULA) else name, *numbers])
    return out.getvalue().removesuffix("\n")


def to_json(contents: Contents, request: Request) -> str:
    """One object, with a line per row."""
    lengths, verdict = contents.lengths, contents.verdict
    head = {
        "chains": len(lengths),
        "draws": list(lengths) if len(set(lengths)) > 1 else max(lengths, default=0),
        "prob": contents.prob,
        "kind": contents.kind,
        "notes": [*verdict.reports, *verdict.problems],
    }
    entries = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in head.items())
    columns = _texts(contents, request, _JSON_WORDS)
    if request.labels is not None:
        labels = contents.display_names(request.labels)
        columns["label"] = [json.dumps("".join(label)) for label in labels]
    template = ", ".join(f'"{column}": %s' for column in columns)
    rows = ",\n".join(
        f"    {json.dumps(name)}: {{{template % tuple(numbers)}}}"
        for name, *numbers in zip(contents.names, *columns.values(), strict=True)
    )
    return f'{{\n{entries}  "{contents.subject}s": {{\n{rows}\n  }}\n}}'


def to_pandas(contents: Contents, tidy: bool) -> Any:
    """A frame indexed by name, or a long one."""
    import pandas as pd

    names = (*contents.columns, "doubtful")
    if tidy:
        probs = [level.prob for level in contents.levels]
        columns = {name: contents.column(name) for name in names}
        frame = long_frame(variables_of(contents.blocks), probs, columns)
    else:
        columns = {header: values for header, _, values in _wide(contents, names)}
        frame = pd.DataFrame(columns, pd.Index(contents.names, name=contents.subject), copy=True)
    notes = [*contents.verdict.reports, *contents.verdict.problems]
    frame.attrs.update(prob=contents.prob, kind=contents.kind, notes=notes)
    return frame


def _wide(contents: Contents, columns: tuple[str, ...]) -> list[tuple[str, str, np.ndarray]]:
    """Each header, column and values. Several levels make ``lower_50``, ``lower_90`` and so on."""
    suffixes = ["_" + percent(level.prob).removesuffix("%") for level in contents.levels]
    wide = []
    for column in columns:
        values = contents.column(column)
        by_level = zip(suffixes, values, strict=True) if values.ndim == 2 else [("", values)]
        wide += [(column + suffix, column, numbers) for suffix, numbers in by_level]
    return wide


def _texts(contents: Contents, request: Request, words: Mapping[str, str]) -> dict[str, list[str]]:
    """Each column as text. The marks of doubtful rows cannot be left out, if there are any."""
    asked = request.columns
    columns = contents.columns if asked is None else contents.chosen(asked)
    if asked is None or "doubtful" in asked or contents.verdict.doubtful.any():
        columns += ("doubtful",)
    decimals = read_digits(contents, request.digits) | {"pieces": 0}
    texts = {}
    for header, column, values in _wide(contents, columns):
        spell = f"{{:z.{decimals[column]}f}}".format if column in decimals else repr
        texts[header] = [words.get(text, text) for text in map(spell, values.tolist())]
    return texts
