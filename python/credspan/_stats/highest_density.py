"""Highest-density regions and modes."""

from __future__ import annotations

from functools import partial
from typing import Never, Unpack, overload

from numpy.typing import ArrayLike

from credspan import _adapters, _core, _exact
from credspan._data.compute import compute, field
from credspan._results.region import Region
from credspan._types.docstrings import documented
from credspan._types.inputs import PosteriorLike, Vector
from credspan._types.levels import read_probs
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Variables,
    Weights,
    options_from,
)
from credspan._types.values import PerParameter


@overload
def hpd_region(posterior: Vector, prob: float = 0.95, **options: Unpack[Options]) -> Region: ...
@overload
def hpd_region(
    posterior: PosteriorLike,
    prob: ArrayLike = 0.95,
    *,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
) -> PerParameter: ...
@documented
def hpd_region(
    posterior: PosteriorLike,
    prob: ArrayLike = 0.95,
    *,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
    **unknown: Never,
) -> PerParameter:
    """The set where the density is highest that holds `prob`: one piece or several.

    On draws there is no bandwidth or grid to choose. The region holds at least `prob` of the
    draws, and no more than ties force. Its ends are draws or known bounds, and it splits only at a
    valley that Monte Carlo noise cannot explain. A value repeated in a large share of continuous
    draws is a piece of length zero, or part of a piece.

    The regions of a list of levels are nested. With `bounds`, a piece whose density stays high up
    to a bound ends on it.

    Returns
    -------
    Region
        For several parameters or levels, an object array of them with the input's labels, or a
        dict for named collections.

    See Also
    --------
    hpd : The shortest single interval.
    mode : The highest peak.
    joint_region : The same set for several parameters at once.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> draws = np.where(rng.random(40_000) < 0.3, 0.0, rng.normal(5, 1, 40_000))
    >>> region = hpd_region(draws, 0.9)
    >>> region.pieces.round(1).tolist(), region.masses.round(2).tolist()
    ([[0.0, 0.0], [3.5, 6.5]], [0.3, 0.6])
    """
    options = options_from(locals())
    levels = read_probs(prob)
    if _exact.recognises(posterior):
        return _exact.hpd_region(posterior, levels, options)
    source = _adapters.adapt(posterior, options)
    kernel = partial(_core.regions.hpd_region, levels.values)
    results = compute(source.blocks, kernel, len(levels.values), object)
    return field(source, results, 0, levels)


@overload
def mode(posterior: Vector, **options: Unpack[Options]) -> float: ...
@overload
def mode(
    posterior: PosteriorLike,
    *,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
) -> PerParameter: ...
@documented
def mode(
    posterior: PosteriorLike,
    *,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
    **unknown: Never,
) -> PerParameter:
    """The highest peak of the density that `hpd_region` finds.

    On draws it is a drawn value, or a known bound if the density is highest there. A point mass
    outranks any peak of continuous draws.

    Returns
    -------
    float or array_like
        The mode of each parameter, labelled as the input is.

    See Also
    --------
    hpd_region : The set around the peaks, with the mode of each piece.
    mean, quantile : Other centres.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(1)
    >>> mode(rng.poisson(3.5, 4000))
    3.0
    >>> mode(rng.exponential(size=4000), bounds=(0, None))
    0.0
    """
    options = options_from(locals())
    if _exact.recognises(posterior):
        return _exact.mode(posterior, options)
    source = _adapters.adapt(posterior, options)
    return field(source, compute(source.blocks, _core.regions.mode, 1), 0)
