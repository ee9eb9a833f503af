"""One reader for each format, and telling formats apart by their content."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from credspan._data.block import Source
from credspan._io.file import File
from credspan._io.formats import (
    anesthetic,
    bilby,
    cmdstan,
    coda,
    cosmosis,
    emcee,
    getdist,
    inference_data,
    montepython,
    multinest,
    nonmem,
    numpy_files,
    phylogenetic,
    polychord,
    saved,
    tables,
    ultranest,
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
    identity: Callable[[File], Mapping[str, str | None]] = lambda file: {}
    """What a file says of the analysis that wrote it, such as ``{"models": "eight_schools"}``."""


def _run_name(file: File) -> str:
    return file.run_name


def _trace_log(recognises: Callable[[File], bool], read: Any, densities: Sequence[str]) -> Format:
    return Format(recognises, read, phylogenetic.run, densities="|".join(densities))


# In the order in which they are tried: binary first, and plain text last.
FORMATS = {
    "credspan": Format(saved.recognises, saved.read),
    "emcee": Format(emcee.recognises, emcee.read, options=("group",)),
    "bilby": Format(bilby.recognises, bilby.read, densities="|".join(bilby.DENSITIES)),
    "netcdf": Format(
        inference_data.is_netcdf, inference_data.read, options=("group", *_WEIGHTS, *_AXES)
    ),
    "zarr": Format(
        inference_data.is_zarr, inference_data.read, options=("group", *_WEIGHTS, *_AXES)
    ),
    "numpy": Format(numpy_files.recognises, numpy_files.read, _run_name, (*_WEIGHTS, *_AXES)),
    "parquet": Format(tables.is_parquet, tables.read_parquet, _run_name, _WEIGHTS),
    "cmdstan": Format(cmdstan.recognises, cmdstan.read, cmdstan.run, identity=cmdstan.identity),
    "nonmem": Format(nonmem.recognises, nonmem.read, nonmem.run, ("group",), "mcmcobj"),
    "cosmosis": Format(
        cosmosis.recognises, cosmosis.read, cosmosis.run, (), cosmosis.DENSITIES, cosmosis.identity
    ),
    "anesthetic": Format(anesthetic.recognises, anesthetic.read),
    "mrbayes": _trace_log(
        phylogenetic.is_mrbayes, phylogenetic.read_mrbayes, phylogenetic.MRBAYES_DENSITIES
    )._replace(identity=phylogenetic.mrbayes_identity),
    "mcmctree": _trace_log(phylogenetic.is_mcmctree, phylogenetic.read_mcmctree, ["lnl"]),
    "bpp": _trace_log(phylogenetic.is_mcmctree, phylogenetic.read_mcmctree, ["lnl"]),
    "beast": _trace_log(
        phylogenetic.is_beast, phylogenetic.read_beast, phylogenetic.BEAST_DENSITIES
    ),
    "revbayes": _trace_log(
        phylogenetic.is_revbayes, phylogenetic.read_revbayes, phylogenetic.BEAST_DENSITIES
    ),
    "phylobayes": _trace_log(
        phylogenetic.is_phylobayes, phylogenetic.read_phylobayes, phylogenetic.PHYLOBAYES_DENSITIES
    ),
    "coda": Format(coda.recognises, coda.read, coda.stem, densities="deviance"),
    "ultranest": Format(ultranest.recognises, ultranest.read, ultranest.run),
    "montepython": Format(montepython.recognises, montepython.read, montepython.run),
    "polychord": Format(
        polychord.recognises, polychord.read, polychord.root, identity=polychord.identity
    ),
    "multinest": Format(
        multinest.recognises, multinest.read, multinest.root, identity=multinest.identity
    ),
    "getdist": Format(
        getdist.recognises,
        getdist.read,
        getdist.root,
        densities="(minuslogprior|chi2)(__.*)?",
        identity=getdist.identity,
    ),
    "table": Format(tables.is_text, tables.read_text, tables.run, _WEIGHTS),
}

# Those that can go by a file's name come first, since the others have to read it as text.
_SIDE_FILES = (
    getdist.side_file,
    multinest.side_file,
    polychord.side_file,
    ultranest.side_file,
    coda.side_file,
    bilby.side_file,
    cmdstan.side_file,
    nonmem.side_file,
    phylogenetic.side_file,
)


def recognise(file: File) -> str | None:
    """The name of the file's format, or None for text without a row of numbers."""
    return next((name for name, kind in FORMATS.items() if kind.recognises(file)), None)


def side_file(file: File) -> str | None:
    """What the file is, if it is one that a sampler writes beside its draws."""
    return next(filter(None, (describe(file) for describe in _SIDE_FILES)), None)
