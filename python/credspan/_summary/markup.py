"""A table as HTML or Markdown."""

import re
from html import escape

from credspan._data.display_names import DisplayName
from credspan._results.digits import right_justified
from credspan._results.notebook import html_table
from credspan._summary.arrangement import MARK, Sheet

# An underscore inside a word, and brackets that no link target follows, are already plain text.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]")
_MARKDOWN_BLOCK = re.compile(r"^\s*\d*(?=[-+#.)])")


def html(sheet: Sheet) -> str:
    """A table for notebooks, with the notes as a list."""
    below = [f"<p>{escape(line)}</p>" for line in sheet.footer]
    if notes := _notes(sheet):
        below += ["<ul>", *(f"<li>{escape(note)}</li>" for note in notes), "</ul>"]
    # The marks go first, where a table that is wider than the page still shows them.
    columns = dict(sorted(sheet.padded().items(), key=lambda column: column[0] != ""))
    return html_table(sheet.heading, [*map(_html_name, sheet.names)], columns, below)


def _html_name(name: DisplayName) -> str:
    """The classes turn MathJax back on, for the label alone."""
    opening = '<span class="tex2jax_process mathjax_process">'
    return (f"{opening}{name.markup}</span>" if name.markup else "") + escape(name.text)


def markdown(sheet: Sheet) -> str:
    """A pipe table under its heading, with the notes as a list."""
    labels = [sheet.subject, *map(_markdown_name, sheet.names)]
    width = max(map(len, labels))
    stacks = [right_justified([header, *cells]) for header, cells in sheet.padded().items()]
    head, *body = zip((label.ljust(width) for label in labels), *stacks, strict=True)
    rule = ["-" * width, *(":".rjust(max(len(cell), 2), "-") for cell in head[1:])]
    lines = [_markdown_text(sheet.heading), ""]
    lines += [f"| {' | '.join(line)} |" for line in (head, rule, *body)]
    if sheet.footer:
        lines += ["", _markdown_text(" ".join(sheet.footer))]
    if notes := _notes(sheet):
        escaped = (_MARKDOWN_BLOCK.sub(r"\g<0>\\", _markdown_text(note)) for note in notes)
        lines += ["", *(f"- {note}" for note in escaped)]
    return "\n".join(lines)


def _markdown_name(name: DisplayName) -> str:
    """A bare pipe would end the cell, even inside a label's code or mathematics."""
    return re.sub(r"(?<!\\)\|", r"\\|", name.markup) + _markdown_text(name.text)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escape(text, quote=False))


def _notes(sheet: Sheet) -> list[str]:
    return [*sheet.reports, *(f"{MARK} {note}" for note in sheet.problems)]
