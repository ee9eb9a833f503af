"""Reading the files that samplers write."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, Never, cast

from credspan._adapters import apply_options
from credspan._data.names import keys
from credspan._data.posterior import Posterior
from credspan._data.selection import Selection, matching
from credspan._io.formats import FORMATS, saved
from credspan._io.paths import find
from credspan._io.request import Request
from credspan._io.text.dialect import Spelling
from credspan._types.docstrings import documented
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Weights,
    options_from,
)
from credspan._words import listing

__all__ = ["read"]

_LEFT_OPEN = ("group", "weights", "log_weights", "axis", "chain_axis")


@documented
def read(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    burn_in: BurnIn = None,
    group: str | None = None,
    *,
    variables: str | Iterable[str] | None = None,
    names: Sequence[str] | None = None,
    log_densities: bool = True,
    format: str | None = None,
    delimiter: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | int | None = None,
    progress: bool | None = None,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    **unknown: Never,
) -> Posterior:
    r"""Read the draws that a sampler wrote.

    The format is told from the content: Stan, emcee, ArviZ, JAGS and BUGS; BEAST, MrBayes,
    RevBayes, PhyloBayes, MCMCtree and BPP; GetDist, Cobaya, MontePython and CosmoSIS; MultiNest,
    PolyChord, UltraNest, bilby and anesthetic; NONMEM; delimited text, npy, npz or Parquet. Rows
    that a file marks as not draws are always dropped, and weights are kept. The result's `notes`
    say what was dropped or assumed.

    Parameters
    ----------
    paths
        A file, a folder that holds one run, a pattern such as ``"output_*.csv"``, or a list of
        these. Side files are found beside the ones named.
    burn_in
        The draws to drop from the start of each chain: a count, a fraction or "auto". The default
        is 10% for BEAST and RevBayes, 20% for PhyloBayes, 25% for MrBayes, "auto" for emcee and
        the cosmologists' Markov chains, and otherwise 0.
    group
        The group of an ArviZ file, by default "posterior", or the run in an emcee file.
    variables
        The only parameters to keep in memory. ``*`` and ``?`` are wildcards, and ``"theta"``
        takes in ``theta[1]``, ``theta[2]``... A leading ``~`` leaves out.
    names
        Names for the columns of a file that has none. The default is ``x[0]``, ``x[1]``...
    log_densities
        Whether to keep the likelihood and prior that some samplers log among the
        parameters, such as ``deviance``, ``LnL`` and ``chi2``. `variables` overrides it.
    format
        The name of the format, for files whose content leaves it open.
    delimiter
        The character between the cells of a text file, where ``" "`` stands for any run of spaces.
        By default it is detected, as are `decimal` and `header`.
    decimal
        The decimal mark. The other of the two may then group thousands.
    header
        Whether a text file has a line of names; or which line that is, counted from 0 without
        comments and empty lines.
    progress
        Whether to show a bar. By default, one appears on a terminal when reading takes a while.
    axis, chain_axis
        The axes of draws and of chains in npy and npz files, or the names of those dimensions in
        netCDF and Zarr.
    weights, log_weights
        The name of the column or variable that holds the weights, or their logarithms, where the
        format does not say. ``weights=False`` says that a column called "weight" is a parameter.

    Returns
    -------
    Posterior
        The draws by name, with their chains and weights, and `notes` on how they were read.

    See Also
    --------
    Posterior : The same, from draws that are already in memory.
    summary : A table of intervals and diagnostics for the result.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "draws.csv")
    ...     _ = path.write_text("chain;mu\n1;0,5\n1;1,5\n2;2,5\n2;3,5\n")
    ...     post = read(path)
    >>> post["mu"].values.tolist()
    [[0.5, 1.5], [2.5, 3.5]]
    """
    options = options_from(locals())
    found = find(paths, format, Spelling(delimiter, decimal, header).checked())
    files, format = found.files, found.format
    densities = FORMATS[format].densities
    selection = Selection(variables, "" if log_densities else densities)
    left_open: dict[str, Any] = {key: value for key, value in options.items() if key in _LEFT_OPEN}
    if unused := [key for key in left_open if key not in FORMATS[format].options]:
        raise ValueError(f"{unused[0]}= does not apply to {files[0]}, whose format is {format}")
    names = [names] if isinstance(names, str) else names
    request = Request(selection, names, cast(Options, left_open), progress)
    source = FORMATS[format].read(files, request)
    if names is not None and not set(keys(source.blocks)).intersection(names):
        raise ValueError(f"{files[0]} names its own parameters, so leave out names")
    notes = [*found.notes(), *source.notes]
    if densities and variables is None and (kept := matching(densities, keys(source.blocks))):
        notes.append(
            f"Kept {listing(kept)}: the sampler's record of the fit, not parameters. "
            "Pass log_densities=False for the parameters alone."
        )
    if variables is not None:
        options["variables"] = selection  # which knows the names that were never read
    source = apply_options(source._replace(notes=tuple(notes)), options)
    posterior = Posterior.from_blocks(source.blocks, source.notes, source.dropped)
    whole = len(files) == 1 and not options and variables is None
    return saved.with_run(posterior, files[0]) if format == "credspan" and whole else posterior
