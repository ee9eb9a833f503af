"""One reader for each format, and telling formats apart by their content."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from credspan._data.block import Source
from credspan._io.file import File
from credspan._io.formats import (
    cmdstan,
    coda,
    emcee,
    getdist,
    inference_data,
    multinest,
    numpy_files,
    phylogenetic,
    tables,
)
from credspan._io.request import Request

_WEIGHTS = ("weights", "log_weights")
_AXES = ("axis", "chain_axis")


class Format(NamedTuple):
    """How to recognise and read one kind of file."""

    recognises: Callable[[File], bool]
    read: Callable[[Sequence[File], Request], Source]
    run: Callable[[File], object] = str
    """Equal for the files of one run. By default, each file is a whole run."""
    options: tuple[str, ...] = ()
    """The options that say what these files leave open."""
    densities: str = ""
    """A regular expression for the log densities that the sampler logs among the parameters."""


# In the order in which they are tried: binary first, and plain text last.
FORMATS = {
    "emcee": Format(emcee.recognises, emcee.read, options=("group",)),
    "netcdf": Format(
        inference_data.is_netcdf, inference_data.read, options=("group", *_WEIGHTS, *_AXES)
    ),
    "zarr": Format(
        inference_data.is_zarr, inference_data.read, options=("group", *_WEIGHTS, *_AXES)
    ),
    "numpy": Format(numpy_files.recognises, numpy_files.read, tables.run, (*_WEIGHTS, *_AXES)),
    "parquet": Format(tables.is_parquet, tables.read_parquet, tables.run, _WEIGHTS),
    "cmdstan": Format(cmdstan.recognises, cmdstan.read, cmdstan.run),
    "mrbayes": Format(
        phylogenetic.is_mrbayes,
        phylogenetic.read_mrbayes,
        tables.run,
        densities="|".join(phylogenetic.MRBAYES_DENSITIES),
    ),
    "beast": Format(
        phylogenetic.is_beast,
        phylogenetic.read_beast,
        tables.run,
        densities="|".join(phylogenetic.BEAST_DENSITIES),
    ),
    "coda": Format(coda.recognises, coda.read, coda.stem, densities="deviance"),
    "multinest": Format(multinest.recognises, multinest.read, multinest.root),
    "getdist": Format(
        getdist.recognises, getdist.read, getdist.root, densities="(minuslogprior|chi2)(__.*)?"
    ),
    "table": Format(tables.is_text, tables.read_text, tables.run, _WEIGHTS),
}

_SIDE_FILES = (cmdstan.side_file, phylogenetic.side_file, multinest.side_file, getdist.side_file)


def recognise(file: File) -> str | None:
    """The name of the file's format, or None for text without a row of numbers."""
    return next((name for name, kind in FORMATS.items() if kind.recognises(file)), None)


def side_file(file: File) -> str | None:
    """What the file is, if it is one that a sampler writes beside its draws."""
    return next(filter(None, (describe(file) for describe in _SIDE_FILES)), None)
