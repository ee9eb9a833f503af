"""UltraNest's run folder, whose ``chains`` hold the weighted points and a resample of them."""

from collections.abc import Sequence
from pathlib import Path

from credspan._adapters import named
from credspan._data.block import Source
from credspan._io.file import File, leave_out
from credspan._io.formats import getdist, multinest, run_settings
from credspan._io.request import Request
from credspan._io.text import rows

_WEIGHTED, _EQUAL = "weighted_post", "equal_weighted_post"


def recognises(file: File) -> bool:
    if not file.layout.names:
        return False
    if file.name.startswith(_EQUAL):
        return True
    starts_so = [name.lower() for name in file.layout.names[:2]] == ["weight", "logl"]
    return starts_so and (
        file.name.startswith(_WEIGHTED) or getdist.are_shares(rows.first_column(file))
    )


def run(file: File) -> object:
    return file.path.parent if file.name.startswith((_WEIGHTED, _EQUAL)) else file.path


def files_below(folder: Path) -> list[Path]:
    """The points of the run in this folder, or of the numbered runs in it."""
    patterns = (
        f"{runs}chains/{name}.txt" for runs in ("", "run*/") for name in (_WEIGHTED, _EQUAL)
    )
    return [path for pattern in patterns for path in folder.glob(pattern)]


def side_file(file: File) -> str | None:
    if file.name.startswith(f"{_WEIGHTED}_untransformed"):
        return f"UltraNest's points in the unit cube; the parameters are in {_WEIGHTED}.txt"
    if file.name == "run.txt" and (file.layout.names or [])[:2] == ["logz", "logzerr"]:
        return f"UltraNest's record of the evidence; the draws are in {_WEIGHTED}.txt"
    return None


def read(files: Sequence[File], request: Request) -> Source:
    equal = [file for file in files if file.name.startswith(_EQUAL)]
    weighted = [file for file in files if file not in equal]
    parts, notes = rows.scan(weighted or equal)
    parts, left_out = rows.with_draws(parts)
    if weighted:
        notes += leave_out(equal, ", which resamples the weighted points")
        parts = [getdist.with_names(part, (part.file.layout.names or [])[2:]) for part in parts]
        return getdist.weighted(
            parts, run_settings.Settings(nested=True), request, notes + left_out
        )
    parts = [part._replace(names=part.file.layout.names or ()) for part in parts]
    wanted = request.selection.pick(rows.column_names(parts))
    table, unshared = rows.load(parts, wanted, request.progress)
    blocks, tidied = table.blocks(len(wanted), independent=True)
    notes.append(multinest.RESAMPLED_NOTE.format(f"{_WEIGHTED}.txt"))
    return named.source(blocks, notes + left_out + unshared + tidied)
