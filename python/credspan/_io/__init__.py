"""Reading the files that samplers write."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, cast

from credspan._adapters import apply_options
from credspan._data.names import keys
from credspan._data.posterior import Posterior
from credspan._io.formats import FORMATS
from credspan._io.paths import find
from credspan._io.request import Request, Selection, matching
from credspan._types.options import Options, changed, check_names
from credspan._words import listing

__all__ = ["read"]

_LEFT_OPEN = ("group", "weights", "log_weights", "axis", "chain_axis")


def read(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    burn_in: float | str | None = None,
    group: str | None = None,
    *,
    variables: str | Iterable[str] | None = None,
    names: Sequence[str] | None = None,
    log_densities: bool = True,
    format: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Posterior:
    r"""Read the draws that a sampler wrote.

    The format is told from the content: CmdStan CSV, emcee HDF5, ArviZ netCDF and Zarr, CODA,
    BEAST and MrBayes logs, GetDist, Cobaya and MultiNest chains, delimited text, npy, npz or
    Parquet. Rows that a file marks as not draws are always dropped, and weights are kept. The
    result's `notes` say what was dropped or assumed.

    Parameters
    ----------
    paths
        A file, a folder that holds one run, a pattern such as ``"output_*.csv"``, or a list of
        these. Side files are found beside the ones named.
    burn_in
        The draws to drop from the start of each chain: a count, a fraction or "auto". The default
        is 10% for BEAST, 25% for MrBayes, "auto" for emcee, GetDist and Cobaya, and otherwise 0.
    group
        The group of an ArviZ file, by default "posterior", or the run in an emcee file.
    variables
        The only parameters to keep in memory. ``*`` and ``?`` are wildcards, and ``"theta"``
        takes in ``theta[1]``, ``theta[2]``...
    names
        Names for the columns of a file that has none. The default is ``x[0]``, ``x[1]``...
    log_densities
        Whether to keep the likelihood and prior that JAGS, BEAST, MrBayes and Cobaya log among the
        parameters, such as ``deviance``, ``LnL`` and ``chi2``. `variables` overrides it.
    format
        The name of the format, for files whose content leaves it open.
    progress
        Whether to show a bar. By default, one appears on a terminal when reading takes a while.
    **options
        The other arguments shared by all functions on draws. `weights` and `log_weights` name a
        plain table's column; `axis` and `chain_axis` give the layout of npy and npz files.

    Returns
    -------
    Posterior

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
    check_names(options)
    shared = cast(Options, options)
    files, format, notes = find(paths, format)
    densities = FORMATS[format].densities
    selection = Selection(variables, "" if log_densities else densities)
    given: dict[str, Any] = {**options, "group": group}
    left_open = {key: given[key] for key in _LEFT_OPEN if given.get(key) is not None}
    if unused := [key for key in left_open if key not in FORMATS[format].options]:
        raise ValueError(f"{unused[0]}= does not apply to {files[0]}, whose format is {format}")
    names = [names] if isinstance(names, str) else names
    request = Request(selection, names, cast(Options, left_open), progress)
    source = FORMATS[format].read(files, request)
    if names is not None and not set(keys(source.blocks)).intersection(names):
        raise ValueError(f"{files[0]} names its own parameters, so leave out names")
    notes += source.notes
    if densities and variables is None and (kept := matching(densities, keys(source.blocks))):
        notes.append(
            f"Kept {listing(kept)}: the sampler's record of the fit, not parameters. "
            "Pass log_densities=False for the parameters alone."
        )
    source = apply_options(source._replace(notes=tuple(notes)), changed(shared, burn_in=burn_in))
    return Posterior.from_blocks(source.blocks, source.notes)
