"""A corner plot, drawn and saved as PNG, beside corner.py and GetDist."""

import contextlib
import io
from collections.abc import Iterator

import matplotlib
import numpy as np
from matplotlib import pyplot

import credspan as cs
from benchmarks.harness import Case, main

matplotlib.use("agg")
DPI = 100


def correlated(draws: int, size: int):
    return lambda rng: rng.gamma(6, size=(draws, size)) @ rng.normal(size=(size, size))


def saved(figure) -> None:
    figure.savefig(io.BytesIO(), format="png", dpi=DPI)
    pyplot.close(figure)


def by_corner(draws: np.ndarray):
    import corner

    return corner.corner(draws, levels=(0.68, 0.95))


def by_getdist(draws: np.ndarray):
    from getdist import MCSamples, plots

    with contextlib.redirect_stdout(io.StringIO()):
        samples = MCSamples(samples=draws, names=[f"x{i}" for i in range(draws.shape[1])])
        plotter = plots.get_subplot_plotter()
        plotter.triangle_plot(samples, filled=True)
    return plotter.fig


def cases() -> Iterator[Case]:
    peers = {"corner.py": lambda x: saved(by_corner(x)), "GetDist": lambda x: saved(by_getdist(x))}
    for draws, size in (40_000, 10), (4000, 3):
        name = f"corner plot as PNG, {draws:,} draws × {size} parameters"
        yield Case(
            name, correlated(draws, size), lambda x: saved(cs.plot.corner(x)), peers, rounds=3
        )


if __name__ == "__main__":
    main(cases())
