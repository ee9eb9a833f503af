"""MontePython's folder: chains in GetDist's layout, all of them described by one ``log.param``."""

import math
import re
from collections.abc import Sequence

from credspan._data.block import Source
from credspan._io.file import File
from credspan._io.formats import getdist, run_settings
from credspan._io.formats.run_settings import Limits
from credspan._io.request import Request
from credspan._io.text import rows

_CHAIN = re.compile(r".*__\d+\.\w+")
_PARAMETER = re.compile(r"""\s*data\.parameters\[['"](.+?)['"]\]\s*=\s*\[(.*?)\]""")
_UPDATE = b"accepted steps: update proposal"


def recognises(file: File) -> bool:
    is_named_so = _CHAIN.fullmatch(file.name) is not None
    return is_named_so and file.beside("log.param") is not None and file.layout.width > 2


def run(file: File) -> object:
    """Each submission to a folder adds chains to the same run."""
    return file.path.parent


def read(files: Sequence[File], request: Request) -> Source:
    parts, notes = rows.scan(files, ends_lines=True)
    updates = [_last_update(part.file) for part in parts]
    if any(updates):
        parts = [p._replace(span=p.span[at:]) for p, at in zip(parts, updates, strict=True)]
        if not any(part.span for part in parts):
            raise ValueError(f"there are no draws in {files[0]} since its proposal last changed")
        notes.append(
            f"Dropped up to {max(updates):,} rows of each chain from before the proposal last "
            "changed, as MontePython does."
        )
    parts, left_out = rows.with_draws(parts)
    settings = run_settings.read(getdist.root(parts[0].file))
    settings.limits = _parameters(parts[0].file) | settings.limits
    parts = [getdist.with_names(part, _names(part.file, request)) for part in parts]
    return getdist.weighted(parts, settings, request, notes + left_out)


def _last_update(file: File) -> int:
    """The rows from before the proposal last changed, which are not part of a Markov chain."""
    found = re.findall(r"After (\d+) accepted", file.around_last(_UPDATE) or "")
    return int(found[-1]) if found else 0


def _names(file: File, request: Request) -> list[str]:
    root, count = getdist.root(file), file.layout.width - 2
    if run_settings.beside(root, ".paramnames") or not (names := list(_parameters(file))):
        return getdist.parameter_names(file, root, count, request)
    if len(names) != count:
        raise ValueError(f"log.param names {len(names)} parameters, but {file} has {count}")
    return names


def _parameters(file: File) -> dict[str, Limits]:
    """The prior limits of each column: the parameters that vary, and then the derived ones."""
    varied: dict[str, Limits] = {}
    derived: dict[str, Limits] = {}
    if (listed := file.beside("log.param")) is None:
        return {}
    for match in filter(None, (_PARAMETER.match(line) for _, line in listed.lines())):
        # The start, the two limits, the proposal's width, the scale and the role.
        fields = [field.strip(" \t'\"") for field in match[2].split(",")] + [""] * 5
        limits = Limits(_limit(fields[1], -math.inf), _limit(fields[2], math.inf))
        if fields[5].startswith("derived"):
            derived[match[1]] = limits
        elif _limit(fields[3], 1):
            varied[match[1]] = limits
    return varied | derived


def _limit(text: str, default: float) -> float:
    """None stands for no limit, and so does the integer -1."""
    try:
        return default if text == "-1" else float(text)
    except ValueError:
        return default
