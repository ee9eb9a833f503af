"""ArviZ's groups of labelled arrays, in netCDF or Zarr."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from credspan import _adapters
from credspan._adapters import named
from credspan._data.block import Source
from credspan._data.weights import may_be_weights
from credspan._extras import require
from credspan._io.file import HDF5, ZIP, File
from credspan._io.request import Request, blaming, divergence_notes
from credspan._io.variables import read_each

_ZARR_GROUPS = ("zarr.json", ".zgroup")
_CODEC_KEYS = ("codecs", "compressor", "filters")


def is_netcdf(file: File) -> bool:
    return file.magic == HDF5


def is_zarr(file: File) -> bool:
    if file.path.is_dir():
        return any((file.path / name).is_file() for name in _ZARR_GROUPS)
    return file.magic.startswith(ZIP) and _zipped_root(file) is not None


def _zipped_root(file: File) -> str | None:
    """Where the store starts in a zip file, which may hold it in a folder."""
    from zipfile import ZipFile

    with file.damage("a zip file"), file.open() as stream, ZipFile(stream) as archive:
        paths = [name.rpartition("/") for name in archive.namelist()]
    return min((folder for folder, _, name in paths if name in _ZARR_GROUPS), key=len, default=None)


def read(files: Sequence[File], request: Request) -> Source:
    return read_each(files, request, _read)


def _read(file: File, request: Request) -> Source:
    with _opened(file) as tree:
        name = str(request.options.get("group") or "posterior").strip("/")
        notes = []
        if f"/{name}" in tree.groups or tree.data_vars:
            node = tree[name] if f"/{name}" in tree.groups else tree
            held = list(node.data_vars)
            wanted = {*request.selection.candidates(held), *request.mentioned}
            unwanted = [key for key in held if key not in wanted and not may_be_weights(key)]
            with file.damage("labelled arrays"):
                node.dataset = node.to_dataset().drop_vars(unwanted).load()
                stats = tree.children.get("sample_stats")
                if name == "posterior" and stats is not None and "diverging" in stats:
                    notes = divergence_notes(int(stats["diverging"].sum()), stats["diverging"].size)
        with blaming(file):
            source = _adapters.adapt(tree, request.options)
    return named.source(source.blocks, [*source.notes, *notes])


@contextmanager
def _opened(file: File) -> Iterator[Any]:
    xarray = require("xarray", "io")
    with ExitStack() as stack:
        with file.damage("netCDF" if is_netcdf(file) else "Zarr"), warnings.catch_warnings():
            # The libraries' advice on how the file might have been written is no use to a reader.
            warnings.simplefilter("ignore")
            if is_netcdf(file):
                require("h5netcdf", "io")
                source: Any = file.open() if isinstance(file.source, bytes) else file.path
                settings = {"engine": "h5netcdf", "phony_dims": "access"}
            else:
                source, settings = _zarr_store(file, stack)
            tree = xarray.open_datatree(source, decode_timedelta=False, **settings)
        yield stack.enter_context(tree)


def _zarr_store(file: File, stack: ExitStack) -> tuple[Any, dict[str, Any]]:
    zarr = require("zarr", "io")
    if file.path.is_dir():
        store, root = zarr.storage.LocalStore(file.path, read_only=True), None
    else:
        store, root = (
            stack.enter_context(zarr.storage.ZipStore(file.path, mode="r")),
            _zipped_root(file),
        )
    # A store names the codecs that decode it, and one of them runs pickle.
    group = zarr.open_group(store, path=root, mode="r", use_consolidated=False)
    for name, node in group.members(max_depth=None):
        stored = {k: v for k, v in node.metadata.to_dict().items() if k in _CODEC_KEYS}
        if "pickle" in str(stored).lower():
            raise ValueError(f"{name} is pickled, and unpickling could run any code")
    return store, {"engine": "zarr", "consolidated": False, "group": root or None}
