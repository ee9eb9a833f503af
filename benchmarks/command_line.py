"""`credspan summary` beside CmdStan's `stansummary`, and `read` beside general CSV readers.

`stansummary` is looked for on the PATH and in $CMDSTAN/bin. Without it, its rows are left out.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

import credspan as cs
from benchmarks.harness import Case, main

CHAINS = 4
SAMPLER_COLUMNS = "lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__"
HEAD = """\
# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# model = benchmark_model
# method = sample (Default)
#   sample
#     num_samples = {draws}
#     num_warmup = 1000 (Default)
#     save_warmup = false (Default)
#     thin = 1 (Default)
#     algorithm = hmc (Default)
#       hmc
#         engine = nuts (Default)
# id = {chain}
{columns}
# Adaptation terminated
# Step size = 0.5
# Diagonal elements of inverse mass matrix:
# 1
"""
FOOT = """\
#
#  Elapsed Time: 1 seconds (Warm-up)
#                1 seconds (Sampling)
#                2 seconds (Total)
#"""

# A process's peak memory starts from that of the one it was forked from, so a small one measures.
PEAK = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
SUMMARY = [sys.executable, "-m", "credspan", "summary"]
WIDE = (1000, 1750)  # 18 MB a file

_folder = tempfile.TemporaryDirectory()


@cache
def write_run(draws: int, parameters: int) -> list[str]:
    """The CSV files of a CmdStan run with mildly autocorrelated draws."""
    rng = np.random.default_rng([draws, parameters])
    columns = ",".join([SAMPLER_COLUMNS, *(f"theta.{i + 1}" for i in range(parameters))])
    centres = rng.normal(2, 3, 7 + parameters)
    paths = []
    for chain in range(1, CHAINS + 1):
        noise = rng.normal(size=(draws + 1, 7 + parameters))
        rows = centres + noise[1:] + 0.4 * noise[:-1]
        rows[:, 1:6] = 0.9, 0.5, 3, 7, 0
        text = io.StringIO()
        np.savetxt(text, rows, "%.8g", ",", footer=FOOT, comments="")
        path = Path(_folder.name, f"{draws}x{parameters}_{chain}.csv")
        path.write_text(HEAD.format(draws=draws, chain=chain, columns=columns) + text.getvalue())
        paths.append(str(path))
    return paths


@cache
def write_long_table() -> str:
    """Ten million rows: 4 chains of 25,000 draws of 100 labelled entries."""
    import polars as pl

    chain, draw, entry = np.indices((CHAINS, 25_000, 100)).reshape(3, -1)
    names = pl.Series([f"county {at}" for at in range(100)])
    theta = np.random.default_rng(0).normal(entry / 10)
    path = str(Path(_folder.name, "long.csv"))
    table = {"chain": chain, "draw": draw, "county": names[entry], "theta": theta}
    pl.DataFrame(table).write_csv(path, float_precision=6)
    return path


def run(command: list[str], paths: list[str]) -> None:
    subprocess.run([*command, *paths], capture_output=True, check=True)


def cases() -> Iterator[Case]:
    import pandas as pd
    import polars as pl

    readers = {
        "pandas": lambda paths: [pd.read_csv(path, comment="#") for path in paths],
        "polars": lambda paths: [pl.read_csv(path, comment_prefix="#") for path in paths],
    }
    folders = [os.environ.get("PATH", ""), os.path.join(os.environ.get("CMDSTAN", ""), "bin")]
    stansummary = shutil.which("stansummary", path=os.pathsep.join(folders))
    for shape in (WIDE, (100_000, 10)):
        size = f"{CHAINS} CmdStan files of {shape[0]:,} × {shape[1]:,}"

        def make(_: np.random.Generator, shape: tuple[int, int] = shape) -> list[str]:
            return write_run(*shape)

        yield Case(f"`read`, {size}", make, cs.read, readers, rounds=3)
        if stansummary:
            peers = {"`stansummary`": partial(run, [stansummary])}
            yield Case(f"`credspan summary`, {size}", make, partial(run, SUMMARY), peers, rounds=1)

    def pivot(path: str) -> object:
        return pd.read_csv(path).pivot(index=["chain", "draw"], columns="county", values="theta")

    name = "`read`, a long table of 10 million rows"
    yield Case(name, lambda _: write_long_table(), cs.read, {"pandas": pivot}, rounds=1)


def print_memory() -> None:
    """Print the peak resident memory of the command beside the size of the draws as doubles."""
    numeric = CHAINS * WIDE[0] * WIDE[1] * 8
    print("\n| Command | Peak memory | Numeric data | Ratio |\n|---|--:|--:|--:|")
    for options in [[], ["--vars", "theta[1]"]]:
        command = [sys.executable, "-c", PEAK, *SUMMARY, *write_run(*WIDE), *options]
        peak = int(subprocess.check_output(command)) * (1 if sys.platform == "darwin" else 1024)
        name = " ".join(["credspan summary", *options])
        print(f"| `{name}` | {peak / 1e6:.0f} MB | {numeric / 1e6:.0f} MB | {peak / numeric:.2f} |")


if __name__ == "__main__":
    main(cases())
    print_memory()
