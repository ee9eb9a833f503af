"""A summary for other programs, at full precision."""

import csv
import io
import json
from collections.abc import Iterator, Sequence

from credspan._summary.findings import COLUMNS, Findings

# A spreadsheet reads a cell that starts with one of these as a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")
# JSON has no word for infinity, but a number too large for a float reads back as one.
_JSON_WORDS = {"nan": "null", "inf": "1e999", "-inf": "-1e999"}
_CSV_WORDS = {"nan": "NaN", "inf": "Inf", "-inf": "-Inf"}


def to_csv(findings: Findings) -> str:
    """A header and a line per parameter."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["parameter", *COLUMNS])
    for name, numbers in _rows(findings, _CSV_WORDS):
        writer.writerow([f"'{name}" if name.lstrip(" ").startswith(_FORMULA) else name, *numbers])
    return out.getvalue().removesuffix("\n")


def to_json(findings: Findings, notes: Sequence[str]) -> str:
    """One object, with a line per parameter."""
    head = {
        "chains": len(findings.lengths),
        "draws": findings.draws,
        "prob": findings.prob,
        "kind": findings.kind,
        "notes": list(notes),
    }
    entries = "".join(f'  "{key}": {json.dumps(value)},\n' for key, value in head.items())
    template = ", ".join(f'"{column}": %s' for column in COLUMNS)
    parameters = ",\n".join(
        f"    {json.dumps(name)}: {{{template % numbers}}}"
        for name, numbers in _rows(findings, _JSON_WORDS)
    )
    return f'{{\n{entries}  "parameters": {{\n{parameters}\n  }}\n}}'


def _rows(findings: Findings, words: dict[str, str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    columns = []
    for column in COLUMNS:
        spell = "{:.0f}".format if column == "pieces" else repr
        texts = map(spell, findings.fields[column].tolist())
        columns.append([words.get(text, text) for text in texts])
    return zip(findings.names, zip(*columns, strict=True), strict=True)
