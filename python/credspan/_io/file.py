"""A file to be read, with its first bytes and lines, from which its format is told."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from credspan._io.text.head import Head, read_head
from credspan._io.text.layout import Layout, find_layout

STANDARD_INPUT = "-"

HDF5, NPY, PARQUET, ZIP = _BINARY = (b"\x89HDF\r\n\x1a\n", b"\x93NUMPY", b"PAR1", b"PK\x03\x04")


class File:
    """A path whose first bytes and lines are read once, however many formats look at them."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)

    def __str__(self) -> str:
        return "standard input" if str(self.path) == STANDARD_INPUT else str(self.path)

    @property
    def name(self) -> str:
        """The last part of the path, as it was before compression."""
        return self.path.name.removesuffix(".gz")

    def beside(self, name: str) -> "File | None":
        """The file called `name` in the same folder, if there is one."""
        path = self.path.parent / name
        return File(path) if os.path.isfile(path) else None

    @cached_property
    def source(self) -> Path | bytes:
        """The path, or else the bytes of a pipe or gzip file, which cannot be read in pieces."""
        if str(self.path) == STANDARD_INPUT:
            return sys.stdin.buffer.read()
        if self.path.is_fifo():
            return self.path.read_bytes()
        if self.path.suffix == ".gz":
            import gzip

            with self.damage("gzip"):
                return gzip.decompress(self.path.read_bytes())
        return self.path

    def open(self) -> BinaryIO:
        """The content, from its start."""
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, or none for a folder."""
        if self.path.is_dir():
            return b""
        with self.open() as stream:
            return stream.read(8)

    @cached_property
    def head(self) -> Head:
        """The first lines of a text file; none for any other."""
        if not self.magic or self.magic.startswith(_BINARY):
            return Head([], [])
        with self.open() as stream:
            return read_head(stream, str(self))

    @cached_property
    def layout(self) -> Layout:
        """The separator, decimal mark, header and first row of a text file's table."""
        return find_layout(self.head, str(self))

    def lines(self) -> Iterator[tuple[int, str]]:
        """The number and text of each line of a small file, but for comments and empty ones."""
        with self.open() as stream:
            lines = stream.read().decode("utf-8-sig", "replace").splitlines()
        return ((n, line) for n, line in enumerate(lines, 1) if not re.match(r"[\s,;]*(#|$)", line))

    @contextmanager
    def damage(self, kind: str) -> Iterator[None]:
        """Turn an error from the library that reads this `kind` of file into one that names it."""
        try:
            yield
        except (MemoryError, ImportError, PermissionError):
            raise
        except Exception as error:  # each library has its own kinds, and lets others through
            raise ValueError(f"{self} cannot be read as {kind}: {error}") from error


def natural_order(file: File) -> list[tuple[str, int]]:
    """A sort key that puts chain 2 before chain 10."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d*)", str(file))]
