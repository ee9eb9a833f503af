"""Highest-density regions of several parameters."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Never, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from credspan import _adapters
from credspan._stats.joint.log_densities import Estimated, Known
from credspan._stats.joint.sample import Sample, each_level, gather
from credspan._stats.joint.space import Space, answer, one
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import DrawsLike
from credspan._types.levels import Levels, percent, read_probs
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
from credspan._words import listing


class JointRegion:
    """The points at which a joint density is at least `level`. `joint_region` makes one.

    It is immutable. It pickles, provided that any `log_density` function does.

    See Also
    --------
    joint_region : The function that makes one.
    Ellipsoid : A simpler region, in any number of dimensions.
    """

    __slots__ = ("_density", "_log_level", "_mass", "_polygons", "_prob", "_space")

    def __init__(
        self, space: Space, density: Estimated | Known, log_level: float, mass: float, prob: float
    ) -> None:
        self._space, self._density, self._log_level = space, density, float(log_level)
        self._mass, self._prob = mass, prob
        self._polygons: tuple[Floats, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters, in the order of a point's coordinates."""
        return self._space.names

    @property
    def prob(self) -> float:
        """The credible level."""
        return self._prob

    @property
    def mass(self) -> float:
        """The share of the given draws inside: `prob` or more, as they shaped the region."""
        return self._mass

    @property
    def level(self) -> float:
        """The estimated density on the boundary, or the value of `log_density` there."""
        if isinstance(self._density, Known):
            return self._log_level
        with np.errstate(over="ignore", under="ignore"):
            return float(np.exp(self._log_level))

    @property
    def polygons(self) -> list[Floats]:
        """The closed boundaries, each of shape (vertex, 2), largest first.

        An island's runs anticlockwise and a hole's clockwise.
        """
        if isinstance(self._density, Known):
            raise ValueError(
                "only a kernel region has polygons and an area; "
                "call joint_region on two parameters without log_density"
            )
        if self._polygons is None:
            rings = [
                np.clip(r, *self._space.bounds.T) for r in self._density.rings(self._log_level)
            ]
            self._polygons = tuple(sorted(rings, key=lambda ring: -abs(signed_area(ring))))
        return [ring.copy() for ring in self._polygons]

    @property
    def area(self) -> float:
        """The area of the islands, less that of their holes."""
        return sum(map(signed_area, self.polygons))

    def contains(self, points: ArrayLike | Mapping[str, ArrayLike]) -> PerParameter:
        """Whether each point is inside.

        Parameters
        ----------
        points
            One point or many. Parameters run along the last axis, or are given by name.

        Returns
        -------
        bool or ndarray
            An answer for each point.
        """
        flat, shape = self._space.read(points)
        inside = self._space.admits(flat)
        # A user's function is never called outside the support.
        chosen = slice(None) if inside.all() else inside.copy()
        if inside.any():
            inside[chosen] = self._density(flat[chosen]) >= self._log_level
        return answer(inside, shape)

    def __contains__(self, point: Any) -> bool:
        return one(self.contains(point))

    def __repr__(self) -> str:
        about = f"{percent(self._prob)} of {listing(self.names, 4)}"
        return f"<JointRegion {about}, mass {self._mass:.4g}>"


@overload
def joint_region(
    draws: DrawsLike,
    prob: float = 0.95,
    log_density: Callable[[Floats], ArrayLike] | None = None,
    **options: Unpack[Options],
) -> JointRegion: ...
@overload
def joint_region(
    draws: DrawsLike,
    prob: ArrayLike = 0.95,
    log_density: Callable[[Floats], ArrayLike] | None = None,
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
) -> JointRegion | NDArray[np.object_]: ...
@documented
def joint_region(
    draws: DrawsLike,
    prob: ArrayLike = 0.95,
    log_density: Callable[[Floats], ArrayLike] | None = None,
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
) -> JointRegion | NDArray[np.object_]:
    """The smallest region of several parameters that holds `prob` of fresh draws.

    For two parameters the density is estimated from the draws, with nothing to tune, and the
    region may have several islands and holes. With `log_density`, there may be any number.

    Parameters
    ----------
    draws
        Draws, such as a (draw, 2) array or a dict of two parameters.
    prob
        A level in (0, 1], or a list of them, which gives an object array of regions from one fit.
    log_density
        The log posterior density, up to a constant. It takes one point, as emcee's does, or a
        (point, parameter) array.
    nan_policy
        A NaN is an error unless this is ``"omit"``, which leaves out its whole draw.

    Returns
    -------
    JointRegion

    See Also
    --------
    ellipsoid : A region of fixed shape, for any number of parameters.
    hpd_region : The same set for one parameter.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> angle, radius = rng.uniform(0, 2 * np.pi, 4000), rng.normal(3, 0.3, 4000)
    >>> ring = joint_region({"x": radius * np.cos(angle), "y": radius * np.sin(angle)}, 0.9)
    >>> len(ring.polygons), ring.contains([[3, 0], [0, 0]])
    (2, array([ True, False]))
    """
    options = options_from(locals())
    levels = read_probs(prob)
    sample = gather(_adapters.adapt(draws, options)).finite()
    return fit(sample, levels, log_density)  # type: ignore[no-any-return]


def fit(sample: Sample, levels: Levels, log_density: Callable[[Floats], Any] | None = None) -> Any:
    """`joint_region` of finite draws."""
    density: Estimated | Known
    if log_density is None:
        density, given, held_out = Estimated.fit(sample, max(levels.values))
    else:
        density, given = Known.at_draws(sample, log_density)
        held_out = given
    # Held-out heights are never above the given ones, so the region also holds `prob` of those.
    log_levels = -sample.fresh_limits(-held_out, levels.values)

    def region(index: int) -> JointRegion:
        mass = sample.share(given >= log_levels[index])
        return JointRegion(sample.space, density, log_levels[index], mass, levels.values[index])

    return each_level(levels, region)


def signed_area(ring: Floats) -> float:
    """The shoelace formula for a closed ring: positive if it runs anticlockwise."""
    x, y = (ring - ring[0]).T
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
