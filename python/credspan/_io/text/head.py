"""The first lines of a text file."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from credspan._core import text as core

MAX_COMMENTS = 1_000_000

# A head is this many lines, or fewer once all but the last two hold this many characters.
_LINES = 40
_SIZE = 4_000

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_EMPTY = re.compile(r'[\s,;|"]*$')
_COMMENT = re.compile(r'[\s,;|"]*#(?!N/A|NUM!|DIV/0!|VALUE!|REF!)')


class Line(NamedTuple):
    """A line without its ending, and the offsets of its first byte and of the next line's."""

    text: str
    number: int
    start: int
    stop: int


class Head(NamedTuple):
    """The first lines that are not empty, and the comments among them without their ``#``."""

    lines: list[Line]
    comments: list[Line]
    newline: str = "\n"


def read_head(stream: BinaryIO, name: str) -> Head:
    """Read enough lines to tell a file's format and layout."""
    lines: list[Line] = []
    comments: list[Line] = []
    start, size, newline = 0, 0, "\n"
    for number, raw in enumerate(_raw_lines(stream), 1):
        _check(raw, number, name)
        if number - len(lines) > MAX_COMMENTS:
            raise ValueError(f"{name} starts with over {MAX_COMMENTS:,} comments and empty lines")
        text = raw.decode("utf-8", "replace").removeprefix("\ufeff").rstrip("\r\n")
        mark = len(_BYTE_ORDER_MARK) if raw.startswith(_BYTE_ORDER_MARK) else 0
        line = Line(text, number, start + mark, start := start + len(raw))
        newline = "\n" if raw.endswith(b"\n") else "\r" if raw.endswith(b"\r") else newline
        if lines and '"' in text and text.count('"') % 2 and lines[-1].text.count('"') % 2:
            # A spreadsheet keeps the line break in a heading that was wrapped.
            lines[-1] = line._replace(text=f"{lines[-1].text} {text}", start=lines[-1].start)
        elif comment := _COMMENT.match(text):
            comments.append(Line(text[comment.end() :], *line[1:]))
        elif not _EMPTY.match(text):
            lines.append(line)
            size += len(lines[-3].text) if len(lines) > 2 else 0
            if len(lines) == _LINES or size > _SIZE:
                break
    return Head(lines, comments, newline)


def _raw_lines(stream: BinaryIO) -> Iterator[bytes]:
    while piece := stream.readline(core.MAX_LINE + 1):
        lines = piece.splitlines(keepends=True)
        # Python's csv module on Windows ends lines with \r\r\n.
        yield from [piece] if lines[1:] == [b"\r\n"] else lines


def _check(raw: bytes, number: int, name: str) -> None:
    if number == 1 and b"\0" in raw:
        raise ValueError(
            f"{name} is neither UTF-8 text nor a binary format that credspan reads. "
            "If it is a table, save it as CSV in UTF-8"
        )
    if len(raw) > core.MAX_LINE:
        raise ValueError(
            f"{name}, line {number}: it is over the limit of {core.MAX_LINE >> 20} MiB"
        )
