"""From paths, patterns and folders to the files of one run, and their format."""

import errno
import glob
import os
from collections.abc import Iterable
from typing import Any

from credspan._io import formats
from credspan._io.file import STANDARD_INPUT, File, natural_order
from credspan._io.formats import FORMATS
from credspan._words import listing

_PLAIN = ("table", "numpy", "parquet")


class MissingFileError(FileNotFoundError, ValueError):
    """A path or pattern that matches no file."""


def find(paths: Any, format: str | None) -> tuple[list[File], str, list[str]]:
    """The files that `paths` stand for, the name of their format, and notes on any left out."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    files: dict[object, File] = {}
    notes = []
    for file in (file for path in _listed(paths) for file in _matches(path)):
        inside = [file]
        if file.path.is_dir() and formats.recognise(file) is None:
            inside = _run_in(file, format)
            notes.append(f"Read {listing(each.path.name for each in inside)} in {file}.")
        for each in inside:
            if files.setdefault(os.path.realpath(each.path), each) is not each:
                notes.append(f"{each} was named more than once, and read once.")
    if format is not None:
        return list(files.values()), format, notes
    sides = {file: what for file in files.values() if (what := formats.side_file(file))}
    if not (kept := [file for file in files.values() if file not in sides]):
        raise ValueError("{} holds no draws: it is {}".format(*sides.popitem()))
    return kept, _format_of(kept), notes


def _listed(paths: Any) -> list[str]:
    many = (
        isinstance(paths, Iterable)
        and not isinstance(paths, str | bytes)
        and not hasattr(paths, "read")
    )
    listed = list(paths) if many else [paths]
    for path in listed:
        if not isinstance(path, str | bytes | os.PathLike):
            raise TypeError(
                f"paths must be a path or a list of them, not {type(path).__name__}; "
                "for draws in memory, use credspan.Posterior"
            )
    if not listed or "" in listed:
        raise ValueError("paths is empty, so there is nothing to read")
    return [os.path.expanduser(os.fsdecode(path)) for path in listed]


def _matches(path: str) -> list[File]:
    """The path itself, or what it matches as a pattern or as the root of numbered chains."""
    if path == STANDARD_INPUT or os.path.exists(path):
        return [File(path)]
    root = glob.escape(path)
    for pattern in (path, f"{root}[._][0-9]*.txt", f"{root}.txt"):
        if found := glob.glob(pattern, recursive=True):
            return sorted(map(File, found), key=natural_order)
    raise MissingFileError(errno.ENOENT, "no file or folder matches", path)


def _run_in(folder: File, format: str | None) -> list[File]:
    """The files of the one run in a folder. A sampler's own files outrank plain tables."""
    runs: dict[tuple[str, object], list[File]] = {}
    failures = []
    for file in sorted(map(File, folder.path.iterdir()), key=natural_order):
        if file.name.startswith(".") or not (file.path.is_file() or file.path.is_dir()):
            continue
        try:
            found = None if formats.side_file(file) else formats.recognise(file)
        except ValueError as error:  # such as the model's executable, or a picture
            failures.append(error)
            continue
        if found is not None and format in (None, found):
            runs.setdefault((found, FORMATS[found].run(file)), []).append(file)
    runs = {key: files for key, files in runs.items() if key[0] not in _PLAIN} or runs
    if not runs:
        raise ValueError(f"found no draws in {folder}" + "".join(f"; {e}" for e in failures[:1]))
    if len(runs) > 1:
        found = listing(files[0].path.name for files in runs.values())
        raise ValueError(f"{folder} holds more than one run ({found}); name the files to read")
    return runs.popitem()[1]


def _format_of(files: list[File]) -> str:
    """The one format of the files. Those without rows yet, and CODA's chains, fit in with it."""
    found = {formats.recognise(file): file for file in reversed(files)}
    kinds = {name: file for name, file in found.items() if name is not None}
    if "coda" in kinds:
        kinds.pop("table", None)
    if len(kinds) > 1:
        described = listing(f"{file} is {name}" for name, file in kinds.items())
        raise ValueError(f"the files are in different formats ({described}); read each by itself")
    return next(iter(kinds), "table")
