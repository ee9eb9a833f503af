"""A summary as HTML or Markdown."""

import re
from html import escape

from credspan._summary.cells import Table
from credspan._summary.digits import right_justified

# An underscore inside a word, and brackets that no link target follows, are already plain text.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[:]")
_MARKDOWN_BLOCK = re.compile(r"^\s*\d*(?=[-+#.)])")


def html(table: Table) -> str:
    """A table for notebooks. Its classes keep MathJax away from dollar signs in names."""
    labels, columns = table.grid()
    body = zip(labels, *columns.values(), strict=True)
    lines = [
        '<div class="tex2jax_ignore mathjax_ignore">',
        '<table style="font-family: monospace; white-space: pre">',
        f'<caption style="caption-side: top; text-align: left">{table.heading}</caption>',
        f"<thead>{_html_row('th', '', *columns)}</thead><tbody>",
        *(_html_row("td", *line) for line in body),
        "</tbody></table>",
        *(f"<p>{line}</p>" for line in table.footer),
    ]
    if table.notes:
        lines += ["<ul>", *(f"<li>{escape(note)}</li>" for note in table.notes), "</ul>"]
    return "\n".join([*lines, "</div>"])


def _html_row(tag: str, label: str, *cells: str) -> str:
    opening = f'<{tag} style="text-align: right; white-space: pre">'
    return (
        f'<tr><th style="text-align: left; white-space: pre">{escape(label)}</th>'
        + "".join(f"{opening}{escape(cell)}</{tag}>" for cell in cells)
        + "</tr>"
    )


def markdown(table: Table) -> str:
    """A pipe table under its heading, with the notes as a list."""
    labels, columns = table.grid()
    labels = ["parameter", *map(_markdown_text, labels)]
    width = max(map(len, labels))
    stacks = [right_justified([header, *cells]) for header, cells in columns.items()]
    head, *body = zip((label.ljust(width) for label in labels), *stacks, strict=True)
    rule = ["-" * width, *(":".rjust(max(len(cell), 2), "-") for cell in head[1:])]
    lines = [table.heading, "", *(f"| {' | '.join(line)} |" for line in (head, rule, *body))]
    if table.notes:
        notes = (_MARKDOWN_BLOCK.sub(r"\g<0>\\", _markdown_text(note)) for note in table.notes)
        lines += ["", *(f"- {note}" for note in notes)]
    return "\n".join(lines)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", escape(text, quote=False))
