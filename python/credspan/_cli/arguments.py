"""The command's arguments and help."""

import math
import re
from argparse import (
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    RawDescriptionHelpFormatter,
)

from credspan import __version__
from credspan._cli import table_options

_FORMATS = """\
Files are recognised by their content: CmdStan, emcee, ArviZ, JAGS and BUGS;
BEAST, MrBayes, RevBayes, PhyloBayes, MCMCtree and BPP; GetDist, Cobaya,
MontePython and CosmoSIS; MultiNest, PolyChord, UltraNest, bilby and anesthetic;
NONMEM; delimited text, npy, npz and Parquet."""

_SUMMARY = """\
examples:
  credspan summary output_*.csv
  credspan summary chains/ --vars 'theta[*]' sigma --bounds sigma=0: --prob 0.9
  credspan summary run.log --burn-in 0.2 --format json > summary.json
  credspan summary fit.nc --prob 0.5 0.9 --ref 0 --rope -0.1 0.1 --digits 2

The table goes to standard output, and notes to standard error.
The exit status is 2 for bad input."""

_PLOT = """\
examples:
  credspan plot output_*.csv -o posterior.png
  credspan plot fit.nc -o theta.pdf --vars theta --kind forest
  credspan plot output_*.csv -o chains.png --kind trace --truth mu=0.5"""

# How the library's messages spell an argument, and how the command does.
_SPELLINGS = {
    r"\bweights=False": "--no-weights",
    r"\blog_densities=False": "--no-log-densities",
    r"\bformat=\"(\w+)\"": r"--input-format \1",
    r'\bnan_policy="(\w+)"': r"--nan-policy \1",
    r'\bkind="(\w+)"': r"--kind \1",
    r"\bindependent=True": "--independent",
    r"\bheader=True": "--header",
    r"\bheader=False": "--no-header",
    r"\b(burn|chain|log)_(in|axis|weights)=": r"--\1-\2 ",
    r"\b(axis|group|weights|ref|rope|decimal|delimiter)=": r"--\1 ",
    r"(?<![\w/\\.'-])burn_in(?![\w/\\'-]|\.\w)": "--burn-in",
    r"(--[\w-]+) (?=[ .,]|$)": r"\1",
}


def in_option_terms(message: str) -> str:
    """`message` with such advice as ``burn_in=0`` turned into ``--burn-in 0``."""
    for keyword, option in _SPELLINGS.items():
        message = re.sub(keyword, option, message)
    return message


def build_parser() -> ArgumentParser:
    """The parser of the whole command."""
    parser = ArgumentParser(
        prog="credspan",
        description="Credible intervals, with their Monte Carlo error, from a sampler's files.",
        epilog=f"{_FORMATS}\n\nFor a command's options: credspan COMMAND --help",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"credspan {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, purpose: str, examples: str) -> ArgumentParser:
        added = commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose.capitalize()}.\n\n{_FORMATS}",
            epilog=examples,
            formatter_class=RawDescriptionHelpFormatter,
        )
        _add_reading(added)
        return added

    summary = command("summary", "print each parameter's interval and diagnostics", _SUMMARY)
    table_options.add_to(summary)
    summary.add_argument(
        "--kind",
        type=str.lower,
        choices=["region", "hpd", "hdi", "eti"],
        default="region",
        help="the highest-density region (default), the shortest interval (hpd or hdi), or the "
        "one with equal tails",
    )
    summary.add_argument(
        "--format",
        type=str.lower,
        choices=["table", "csv", "json", "markdown", "latex"],
        default="table",
        help="csv and json have every column at full precision (default: table)",
    )
    summary.add_argument(
        "--no-log-densities",
        dest="log_densities",
        action="store_false",
        help="leave out such columns as deviance, LnL and chi2",
    )
    plot = command("plot", "draw densities, intervals, pairs or chains", _PLOT)
    plot.add_argument(
        "--prob", type=float, default=0.95, metavar="P", help="the level (default: 0.95)"
    )
    plot.add_argument(
        "-o", "--output", required=True, metavar="IMAGE", help="such as out.png, out.pdf or out.svg"
    )
    plot.add_argument(
        "--kind",
        choices=["density", "forest", "corner", "trace", "rank"],
        help="default: density, or forest for many parameters",
    )
    plot.add_argument(
        "--truth",
        type=_truth,
        action="append",
        metavar="NAME=VALUE",
        help="a true value to mark, such as mu=0.5; may be repeated",
    )
    plot.set_defaults(log_densities=False)  # on a shared axis they would dwarf the parameters
    return parser


def _add_reading(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILES",
        help="files, patterns or a folder that holds one run; - is standard input",
    )
    add = parser.add_argument_group("choosing and describing the draws").add_argument
    add(
        "--vars",
        nargs="+",
        action="extend",
        metavar="GLOB",
        help="read only these parameters; * and ? are wildcards, and theta takes in theta[1]",
    )
    add(
        "--burn-in",
        type=_burn_in,
        metavar="N|FRACTION",
        help="draws to drop from each chain, or auto (default: what is customary for the format)",
    )
    add(
        "--bounds",
        type=_bounds,
        action="append",
        metavar="NAME=LO:HI",
        help="a parameter's support, such as sigma=0: or p=0:1; may be repeated",
    )
    add(
        "--period",
        type=_period,
        action="append",
        metavar="NAME=P",
        help="an angle's period, such as phi=360 or phi=2pi; may be repeated",
    )
    add(
        "--nan-policy",
        choices=["propagate", "omit", "raise"],
        help="whether NaN draws give NaN (default), are left out, or are an error",
    )
    add("--independent", action="store_true", default=None, help="the order of rows is not time")
    add = parser.add_argument_group("what a file may leave open").add_argument
    add("--group", help="the run in an emcee file, or an ArviZ group (default: posterior)")
    add("--weights", metavar="COLUMN", help="the column of a table that holds weights")
    add("--log-weights", metavar="COLUMN", help="the column that holds their logarithms")
    add(
        "--no-weights",
        dest="weights",
        action="store_false",
        default=None,
        help="a column called weight is a parameter",
    )
    add("--chain-axis", type=_axis, metavar="N", help="the axis of chains in npy and npz files")
    add("--axis", type=_axis, metavar="N", help="the axis of draws in npy and npz files")
    add("--names", nargs="+", metavar="NAME", help="names for columns that have none")
    add("--input-format", metavar="FORMAT", help="such as table or getdist")
    add(
        "--delimiter", type=_delimiter, metavar="C", help="between cells, such as ';', tab or space"
    )
    add("--decimal", choices=[".", ","], metavar="C", help="the decimal mark: . or ,")
    add("--header", action=BooleanOptionalAction, help="whether a text file has a line of names")


def _delimiter(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _burn_in(text: str) -> float | str:
    if text == "auto":
        return text
    try:
        return int(text) if text.isdecimal() else float(text.replace("%", "e-2"))
    except ValueError:
        raise ArgumentTypeError(f"expected a count, a fraction or auto, not {text!r}") from None


def _bounds(text: str) -> tuple[str, tuple[float | None, ...]]:
    name, _, limits = text.rpartition("=")
    try:
        lower, upper = (float(limit) if limit else None for limit in limits.split(":"))
        if name:
            return name, (lower, upper)
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected NAME=LO:HI, such as sigma=0: or p=0:1, not {text!r}")


def _period(text: str) -> tuple[str, float]:
    match = re.fullmatch(r"(.+)=(\d+\.?\d*(?:[eE][-+]?\d+)?|\.\d+|(?=pi))(\*?pi)?", text)
    if match is None:
        raise ArgumentTypeError(f"expected NAME=P, such as phi=360 or phi=2pi, not {text!r}")
    return match[1], float(match[2] or 1) * (math.pi if match[3] else 1)


def _truth(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        if name and math.isfinite(float(value)):
            return name, float(value)
    except ValueError:
        pass
    raise ArgumentTypeError(f"expected NAME=VALUE, such as mu=0.5, not {text!r}")


def _axis(text: str) -> int | str:
    """A position, or the name of a dimension in netCDF and Zarr."""
    return int(text) if text.removeprefix("-").isdecimal() else text
