"""ArviZ's groups of labelled arrays, in netCDF or Zarr."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from credspan._adapters import named
from credspan._adapters.dispatch import to_source
from credspan._adapters.tabular.columns import special_columns
from credspan._data.block import Source
from credspan._extras import require
from credspan._io.file import HDF5, NETCDF3, ZIP, File
from credspan._io.request import Request, blaming
from credspan._io.variables import read_each

_ZARR_GROUPS = ("zarr.json", ".zgroup")
_CODEC_KEYS = ("codecs", "compressor", "filters")


def is_netcdf(file: File) -> bool:
    return file.magic.startswith((HDF5, *NETCDF3))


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
    with opened(file) as tree:
        name = str(request.options.get("group") or "posterior").strip("/")
        if f"/{name}" in tree.groups or tree.data_vars:
            node = tree[name] if f"/{name}" in tree.groups else tree
            held = list(node.data_vars)
            # Along a single dimension the variables are a table, and any may label its rows.
            is_table = len(node.dims) == 1
            wanted = {*(held if is_table else request.selection.candidates(held))}
            wanted.update(special_columns(held, request.options))
            unwanted = [key for key in held if key not in wanted]
            with file.damage("labelled arrays"):
                node.dataset = node.to_dataset().drop_vars(unwanted).load()
        with blaming(file):
            source = to_source(tree, request.options)
    return named.source(source.blocks, source.notes)


@contextmanager
def opened(file: File) -> Iterator[Any]:
    xarray = require("xarray", "io")
    with ExitStack() as stack:
        with file.damage("netCDF" if is_netcdf(file) else "Zarr"), warnings.catch_warnings():
            # The libraries' advice on how the file might have been written is no use to a reader.
            warnings.simplefilter("ignore")
            source: Any = file.open() if isinstance(file.source, bytes) else file.path
            if file.magic.startswith(NETCDF3):  # which has no groups
                dataset = xarray.load_dataset(source, engine="scipy", decode_timedelta=False)
                tree = xarray.DataTree(dataset)
            else:
                if is_netcdf(file):
                    require("h5netcdf", "io")
                    # Given a path, xarray may reuse a handle to a file that was since replaced.
                    source = stack.enter_context(file.open())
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
