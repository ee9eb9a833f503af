"""Files that `Posterior.save` wrote."""

from collections.abc import Sequence
from typing import Any

from credspan._adapters import named
from credspan._data import stored
from credspan._data.block import Source
from credspan._data.fit import RunRecord, make_fit
from credspan._data.posterior import Posterior
from credspan._extras import require
from credspan._io.file import HDF5, File
from credspan._io.formats.inference_data import opened
from credspan._io.request import Request
from credspan._io.variables import read_each


def recognises(file: File) -> bool:
    return file.magic == HDF5 and stored.VERSION_ATTRIBUTE in _attributes(file)


def read(files: Sequence[File], request: Request) -> Source:
    return read_each(files, request, _read)


def with_run(posterior: Posterior, file: File) -> Posterior:
    """All the draws of `file` as a fit, if they were saved from one."""
    run = stored.run_of(_attributes(file))
    return (
        posterior if run is None else make_fit(posterior.blocks, posterior.notes, RunRecord(**run))
    )


def _read(file: File, request: Request) -> Source:
    version = _attributes(file).get(stored.VERSION_ATTRIBUTE) if file.magic == HDF5 else None
    if version is None:
        raise ValueError(f"{file} was not written by Posterior.save")
    if version > stored.VERSION:
        raise ValueError(
            f"{file} is in version {version} of credspan's format, and this release reads up to "
            f'version {stored.VERSION}. Upgrade it, or pass format="netcdf" for the draws alone'
        )
    with opened(file) as tree, file.damage("a saved posterior"):
        blocks, notes, _ = stored.parse(tree)
    return named.source(blocks, notes)


def _attributes(file: File) -> dict[str, Any]:
    h5py = require("h5py", "io")
    with file.damage("HDF5"), file.open() as stream, h5py.File(stream, "r") as root:
        return dict(root.attrs)
