"""The files of emcee's `HDFBackend`, read without importing emcee."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from credspan._adapters import ensemble, named
from credspan._data.block import Block, Source
from credspan._io.file import HDF5, File
from credspan._io.request import Request
from credspan._io.variables import read_each
from credspan._types.coercion import real_array
from credspan._words import listing

_DEFAULT_GROUP = "mcmc"


def recognises(file: File) -> bool:
    if file.magic != HDF5:
        return False
    with file.hdf5() as root:
        if "_NCProperties" in root.attrs:  # netCDF, whose many nodes take long to visit
            return False
    return bool(_runs(file))


def read(files: Sequence[File], request: Request) -> Source:
    return read_each(files, request, _read)


def _runs(file: File) -> list[str]:
    found: list[str] = []

    def visit(name: str, node: Any) -> None:
        if all(key in node.attrs for key in ("nwalkers", "ndim", "iteration")):
            found.append(name)

    with file.hdf5() as root:
        root.visititems(visit)
    return found


def _group(file: File, asked: str | None) -> tuple[str, list[str]]:
    runs = _runs(file)
    group = (asked or (runs[0] if len(runs) == 1 else _DEFAULT_GROUP)).strip("/")
    if group not in runs:
        raise ValueError(
            f"{file} has no emcee run called {group!r}; pass one as group=. "
            f"There are: {listing(runs) or 'none'}"
        )
    others = listing(run for run in runs if run != group)
    return group, [f"Read the run {group!r}; {file} also holds {others}."] * bool(
        others and not asked
    )


def _read(file: File, request: Request) -> Source:
    name, notes = _group(file, request.options.get("group"))
    with file.hdf5() as root:
        group = root[name]
        # Room for the whole run is set aside at its start, and is zeros until it is reached.
        steps = int(group.attrs["iteration"])
        chain = group["chain"][:steps]
        log_prob = group["log_prob"][:steps] if "log_prob" in group else ()
        blobs = group["blobs"][:steps] if steps and group.attrs.get("has_blobs") else None
    if steps < 1:
        raise ValueError(f"there are no draws in {file}: the run {name!r} has no stored steps")
    backend = SimpleNamespace(
        initialized=True, iteration=steps, get_chain=lambda: chain, get_log_prob=lambda: log_prob
    )
    source = ensemble.adapt(backend, {})
    (block,) = source.blocks
    blocks = [block._replace(coords=(request.unnamed(block.size),))]
    if blobs is not None:
        fields = {key: blobs[key] for key in blobs.dtype.names or ()} or {"blobs": blobs}
        if others := [key for key, values in fields.items() if values.dtype.kind not in "fiub"]:
            notes.append(f"Left out the blobs that are not real numbers: {listing(others)}.")
        blocks += [
            Block(real_array(values).swapaxes(0, 1), ensemble=True, name=key, stats=block.stats)
            for key, values in fields.items()
            if key not in others
        ]
    return named.source(blocks, [*notes, *source.notes], source.burn_in)
