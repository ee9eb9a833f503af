"""How often a procedure's intervals contain the truth, over repeated data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from credspan._progress import progress_bar
from credspan._results.interval import Interval
from credspan._results.region import Region
from credspan._types.coercion import Floats, finite_numbers

Data = TypeVar("Data")
Result: TypeAlias = Interval | Region | ArrayLike


@dataclass(frozen=True, eq=False, repr=False)
class Coverage:
    """The result of `coverage` and `binomial_coverage`. It prints as a table.

    Attributes
    ----------
    truths : ndarray
        The true values that were tried, along the first axis.
    rate : ndarray
        For each, the share of data sets whose interval contained it. A procedure that returns
        several intervals, for several levels or parameters, adds their axes after the first.
    mcse : ndarray
        The Monte Carlo standard error of `rate`, which is 0 when that is exact.
    mean_width : ndarray
        The mean width of the intervals, or total length of the regions.

    See Also
    --------
    coverage, binomial_coverage : The functions that make one.
    plot.coverage : Draws it.
    """

    truths: Floats
    rate: Floats
    mcse: Floats
    mean_width: Floats

    def __repr__(self) -> str:
        formats = {"truths": "g", "rate": ".4f", "mcse": ".4f", "mean_width": ".4g"}
        columns = [
            [" ".join(format(value, spec) for value in row.flat) for row in getattr(self, name)]
            for name, spec in formats.items()
        ]
        headers = "truth", "rate", "mcse", "mean width"
        padded = []
        for header, cells in zip(headers, columns, strict=True):
            width = max([len(header) + 2, *map(len, cells)])
            padded.append([cell.rjust(width) for cell in (header, "-" * width, *cells)])
        return "\n".join(map("  ".join, zip(*padded, strict=True)))


def coverage(
    procedure: Callable[[Data], Result],
    simulate: Callable[[Any, np.random.Generator], Data],
    truths: ArrayLike,
    *,
    reps: int = 1000,
    seed: int | np.random.Generator | None = None,
    progress: bool | None = None,
) -> Coverage:
    """Estimate by simulation how often a procedure's intervals contain the truth.

    Parameters
    ----------
    procedure : callable
        ``procedure(data)`` returns an `Interval`, a `Region` or a pair ``(lower, upper)``. Ends
        are inclusive, and NaN ends count as a miss.
    simulate : callable
        ``simulate(truth, rng)`` returns one data set, drawn with the NumPy generator `rng`.
    truths : array_like
        The true values to try, along the first axis. Each may be a vector of parameters.
    reps : int
        The number of data sets for each truth. 1,000 measure a rate near 0.95 to ±0.007.
    seed : int or numpy.random.Generator, optional
        Makes the run repeatable. Procedures audited with one seed see the same data sets.
    progress : bool, optional
        Whether to show a progress bar. By default, a long run does on a terminal or in a notebook.

    Returns
    -------
    Coverage

    See Also
    --------
    binomial_coverage : The exact rate, for binomial data.
    plot.coverage : Draws the result.

    Examples
    --------
    >>> import credspan as cs
    >>> result = cs.coverage(cs.confidence.t, lambda mu, rng: rng.normal(mu, 1, 5), [0], seed=1)
    >>> bool(abs(result.rate[0] - 0.95) < 3 * result.mcse[0])
    True
    """
    values = _read_truths(truths)
    reps = _read_count(reps, "reps")
    streams = np.random.default_rng(seed).spawn(len(values))
    rates, widths = [], []
    with progress_bar(total=reps * len(values), show=progress, unit="data set") as bar:
        for value, rng in zip(values, streams, strict=True):
            truth = value if value.ndim else value.item()
            hits: Any = 0
            total_width: Any = 0.0
            for rep in range(reps):
                try:
                    inside, width = _judge(procedure(simulate(truth, rng)), truth)
                except Exception as error:
                    error.add_note(f"This was data set {rep + 1} for the truth {truth}.")
                    raise
                hits, total_width = hits + inside, total_width + width
                bar.update()
            rates.append(hits / reps)
            widths.append(np.broadcast_to(total_width / reps, np.shape(hits)))
    rate = np.array(rates)
    mcse = np.sqrt(rate * (1 - rate) / reps)
    return Coverage(values.astype(np.float64), rate, mcse, np.array(widths))


def binomial_coverage(
    procedure: Callable[[int, int], Result],
    trials: int,
    truths: ArrayLike,
    *,
    progress: bool | None = None,
) -> Coverage:
    """Compute exactly how often intervals for a probability of success contain it.

    Parameters
    ----------
    procedure : callable
        ``procedure(successes, trials)`` returns an `Interval`, a `Region` or a pair
        ``(lower, upper)``. It is called once for each number of successes that can occur.
    trials : int
        The number of trials in each data set.
    truths : array_like
        The true probabilities to try.
    progress : bool, optional
        Whether to show a progress bar. By default, a long run does on a terminal or in a notebook.

    Returns
    -------
    Coverage

    See Also
    --------
    coverage : The rate by simulation, for any data.
    plot.coverage : Draws the result.

    Examples
    --------
    >>> import credspan as cs
    >>> cs.binomial_coverage(cs.confidence.wald, 10, [0.001, 0.3])
      truth    rate    mcse    mean width
    -------  ------  ------  ------------
      0.001  0.0100  0.0000      0.003708
        0.3  0.8401  0.0000        0.5259
    """
    from scipy import stats

    values = _read_truths(truths).astype(np.float64)
    if values.ndim > 1 or np.any((values < 0) | (values > 1)):
        raise ValueError("truths must be a flat list of probabilities, each in [0, 1]")
    trials = _read_count(trials, "trials")
    rate: Any = 0.0
    mean_width: Any = 0.0
    with progress_bar(range(trials + 1), show=progress, unit="outcome") as outcomes:
        for successes in outcomes:
            chance = stats.binom.pmf(successes, trials, values)
            if not chance.any():
                continue
            found = _read_result(procedure(successes, trials))
            # Truths run along a first axis, in front of any that the intervals have.
            column = (-1,) + (1,) * np.ndim(found.lower if isinstance(found, Interval) else found)
            inside, width = _judge(found, values.reshape(column))
            chance = chance.reshape(column)
            rate = rate + chance * inside
            mean_width = mean_width + chance * np.where(chance > 0, width, 0)
    return Coverage(values, np.minimum(rate, 1), np.zeros_like(rate), mean_width)


def _judge(result: Any, truth: Any) -> tuple[Any, Any]:
    """Whether a procedure's result contains the truth, and how wide it is."""
    found = _read_result(result)
    if isinstance(found, Interval):
        return np.asarray(found.contains(truth)), np.asarray(found.width)
    if not found.ndim:
        return np.asarray(found.item().contains(truth)), np.asarray(found.item().length)
    inside = np.vectorize(Region.contains, [bool])(found, truth)
    return inside, np.reshape([region.length for region in found.flat], found.shape)


def _read_result(result: Any) -> Interval | np.ndarray:
    """An interval, or an object array of regions."""
    if isinstance(result, Region):
        return np.fromiter([result], object).reshape(())
    if isinstance(result, np.ndarray) and {type(entry) for entry in result.flat} == {Region}:
        return result
    ends = np.asarray(result if isinstance(result, tuple | list | np.ndarray) else None)
    if ends.shape[:1] == (2,) and ends.dtype.kind in "fiu":
        return Interval(*ends)
    if not isinstance(result, Interval):
        raise TypeError(
            f"procedure must return an Interval, a Region or (lower, upper), not {result!r:.80}"
        )
    if isinstance(result.lower, Mapping):
        raise TypeError(
            "procedure returned intervals for named parameters; return the one to audit, as in "
            f"interval[{next(iter(result.lower))!r}]"
        )
    return result


def _read_truths(truths: ArrayLike) -> np.ndarray:
    """Whole numbers stay whole, since `simulate` may need a count."""
    if not finite_numbers(truths, "truths").size:
        raise ValueError("truths is empty; give at least one true value")
    return np.array(truths, ndmin=1)


def _read_count(given: Any, name: str) -> int:
    count = finite_numbers(given, name)
    if count.ndim or count < 1 or count % 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {given!r}")
    return int(count)
