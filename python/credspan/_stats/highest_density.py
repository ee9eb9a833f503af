"""Highest-density regions and modes."""

from functools import partial
from typing import Any, Unpack

from numpy.typing import ArrayLike

from credspan import _adapters, _core, _exact
from credspan._data.compute import compute, field
from credspan._types.levels import read_probs
from credspan._types.options import Options


def hpd_region(posterior: Any, prob: ArrayLike = 0.95, **options: Unpack[Options]) -> Any:
    """The set where the density is highest that holds `prob`: one piece or several.

    On draws there is no bandwidth or grid to choose. The region holds at least `prob` of the
    draws, and no more than ties force. Its ends are draws or known bounds, and it splits only at a
    valley that Monte Carlo noise cannot explain. A value repeated in a large share of continuous
    draws is a piece of length zero, or part of a piece.

    Parameters
    ----------
    posterior
        Draws, a SciPy distribution or a `Grid`.
    prob
        A level in (0, 1], or a list of them, which adds a leading axis. The regions are nested.
    **options
        As for `hpd`. With `bounds`, a piece whose density stays high up to a bound ends on it.

    Returns
    -------
    Region
        For several parameters or levels, an object array of them with the input's labels, or a
        dict for named collections.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> draws = np.where(rng.random(40_000) < 0.3, 0.0, rng.normal(5, 1, 40_000))
    >>> region = hpd_region(draws, 0.9)
    >>> region.pieces.round(1).tolist(), region.masses.round(2).tolist()
    ([[0.0, 0.0], [3.5, 6.5]], [0.3, 0.6])
    """
    levels = read_probs(prob)
    if _exact.recognises(posterior):
        return _exact.hpd_region(posterior, levels, options)
    source = _adapters.adapt(posterior, options)
    kernel = partial(_core.regions.hpd_region, levels.values)
    results = compute(source.blocks, kernel, len(levels.values), object)
    return field(source, results, 0, levels)


def mode(posterior: Any, **options: Unpack[Options]) -> Any:
    """The highest peak of the density that `hpd_region` finds.

    On draws it is a drawn value, or a known bound if the density is highest there. A point mass
    outranks any peak of continuous draws.

    Parameters
    ----------
    posterior, **options
        As for `hpd`.

    Examples
    --------
    >>> rng = np.random.default_rng(1)
    >>> mode(rng.poisson(3.5, 4000))
    3.0
    >>> mode(rng.exponential(size=4000), bounds=(0, None))
    0.0
    """
    if _exact.recognises(posterior):
        return _exact.mode(posterior, options)
    source = _adapters.adapt(posterior, options)
    return field(source, compute(source.blocks, _core.regions.mode, 1), 0)
