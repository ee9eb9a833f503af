"""Times every statistic beside its peers, with NumPy at its best, and measures the footprint."""

import argparse
import multiprocessing
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from unittest import mock

from numpy._core import _multiarray_umath as numpy_core

import credspan as cs
from benchmarks import footprint, front_end, model
from benchmarks.harness import Timing, measure_module, print_table

TIMED = [
    "intervals",
    "regions",
    "distributions",
    "diagnostics",
    "decisions",
    "joint",
    "figures",
    "command_line",
    "awkward",
    "inputs",
    "algebra",
]
# These measure something other than time per call, and print their own tables.
OTHERS = {"model": model.main, "front_end": front_end.main, "footprint": footprint.main}


def numpy_settings() -> list[dict[str, str]]:
    """NumPy as it is, and without AVX-512, which sorts faster on some CPUs and slower on others."""
    wide = [
        name
        for name in numpy_core.__cpu_dispatch__
        if name.startswith(("AVX512", "X86_V4")) and numpy_core.__cpu_features__[name]
    ]
    return [{}, {"NPY_DISABLE_CPU_FEATURES": " ".join(wide)}] if wide else [{}]


def against_best_peers(name: str) -> list[Timing]:
    """Each row from whichever run its peer was faster in."""
    runs = []
    for setting in numpy_settings():
        spawn = multiprocessing.get_context("spawn")
        with mock.patch.dict(os.environ, setting), ProcessPoolExecutor(1, spawn) as process:
            runs.append(process.submit(measure_module, name).result())
    return [min(row, key=lambda timing: timing.peer) for row in zip(*runs, strict=True)]


def main() -> None:
    tables = [*TIMED, *OTHERS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"of {', '.join(tables)}; by default, all")
    chosen = parser.parse_args().tables or tables
    if unknown := set(chosen) - {*tables, "all"}:
        parser.error(f"no table is called {', '.join(sorted(unknown))}")
    cs.show_config()
    print(f"{platform.machine()}, Python {platform.python_version()}, NumPy {version('numpy')}")
    for name in tables if "all" in chosen else chosen:
        print(f"\n## {name}\n", flush=True)
        if name in OTHERS:
            OTHERS[name]()
        else:
            print_table(against_best_peers(name))


if __name__ == "__main__":
    main()
