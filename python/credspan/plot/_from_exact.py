"""What the plots need of a posterior that is known exactly, or of a dict of such posteriors."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from credspan import _exact, _summary
from credspan._data.block import Block
from credspan._exact.collection import Collection
from credspan._exact.distribution import adapt, marginals
from credspan._exact.families import multivariate_family
from credspan._stats.interval_ends import quantile
from credspan._types.coercion import Floats
from credspan.plot._marginals import Contours, Marginals, Profile, narrowed

_MAX_BARS = 100
_CELLS = 300


class _Scalar(NamedTuple):
    """One parameter: an entry of a distribution whose parameters may be arrays."""

    distribution: Any
    at: int
    joint: Any = None
    """The multivariate distribution that `distribution` has the marginals of, if any."""

    def log_density(self, x: Floats) -> Floats:
        adapted = adapt(self.distribution)
        heights = adapted.logpdf(x.reshape(-1, *(1,) * len(adapted.shape)))
        return heights.reshape(len(x), -1)[:, self.at]

    def quantiles(self, shares: Floats) -> Floats:
        return np.reshape(quantile(self.distribution, shares), (len(shares), -1))[:, self.at]


class FromExact(Marginals):
    """The marginals of SciPy distributions and grids. Separate ones count as independent."""

    def __init__(self, blocks: Sequence[Block], given: dict[Any, Any], rows: np.ndarray) -> None:
        """`rows` are the parameters' positions among those of all the `given` distributions."""
        super().__init__(blocks)
        self._given, self._rows = given, rows
        separate = {key: _univariate(each) for key, each in given.items()}
        self._every = Collection(separate)
        self._chosen = self._every.take(rows)
        self._scalars = [
            _Scalar(
                marginals(separate[key]),
                at,
                given[key] if multivariate_family(given[key]) else None,
            )
            for key, at in self._chosen.sources()
        ]

    @classmethod
    def of(cls, posterior: Any) -> Self:
        """The marginals of what `_exact.recognises`."""
        if isinstance(posterior, dict):
            given = posterior
            blocks = Collection({key: _univariate(each) for key, each in given.items()}).blocks
        else:
            given, blocks = (
                {"the distribution": posterior},
                Collection(_univariate(posterior)).blocks,
            )
        return cls(blocks, given, np.arange(sum(block.size for block in blocks)))

    def __call__(self, statistic: Callable[..., Any], *levels: Any) -> Any:
        return self._chosen.solve(lambda each: statistic(each, *levels), None)

    def relabelled(self, blocks: Sequence[Block]) -> Self:
        """One distribution may stand for every entry of an array, as a prior does."""
        count = sum(block.size for block in blocks)
        return type(self)(blocks, self._given, np.resize(self._rows, count))

    def only(self, keep: np.ndarray) -> Self:
        return type(self)(narrowed(self.blocks, keep), self._given, self._rows[keep])

    def logarithms(self, chosen: np.ndarray) -> Self:
        scalars, given, rows = self._scalars, dict(self._given), self._rows.copy()
        for row, index in enumerate(np.flatnonzero(chosen), len(self._every.sources())):
            if adapt(scalars[index].distribution).discrete or scalars[index].joint is not None:
                raise ValueError(
                    f"{self.names[index]} has a discrete or multivariate distribution, which "
                    "cannot be drawn on a log axis; pass draws of it"
                )
            x = np.unique(scalars[index].quantiles(_shares(2000)))
            x = x[(x > 0) & np.isfinite(x)]
            heights = scalars[index].log_density(x) + np.log(x)
            logs, first = np.unique(np.log10(x[heights < np.inf]), return_index=True)
            grid = _exact.Grid(logs, log_density=heights[heights < np.inf][first])
            given[f"the logarithm of {self.names[index]}"], rows[index] = grid, row
        return type(self)(self.blocks, given, rows)

    def profile(self, index: int, x: Floats) -> Profile:
        scalar, step = self._scalars[index], 0.0
        if adapt(scalar.distribution).discrete:
            x = np.unique(self.knots[index])
            if len(x) <= _MAX_BARS:
                step = np.diff(x).min() if len(x) > 1 else 1.0
        with np.errstate(over="ignore"):
            heights = np.exp(scalar.log_density(x)) / (step or 1)
        return Profile(x, np.minimum(heights, 10 * heights[np.isfinite(heights)].max()), step)

    def contours(self, pair: Sequence[int], probs: list[float], kind: str, dots: int) -> Contours:
        a, b = (self._scalars[index] for index in pair)
        if a.joint is not None and a.joint is b.joint:
            return Contours([[_ellipse(a.joint, [a.at, b.at], prob)] for prob in probs])
        if any(adapt(scalar.distribution).discrete for scalar in (a, b)):
            raise ValueError("a discrete distribution has no contours; pass draws of it")
        return Contours(_independent(a, b, probs))

    def interval_texts(self, prob: float) -> list[str]:
        texts = self._chosen.solve(
            lambda each: _summary.interval_texts(_summary.summary(each, prob))
        )
        return list(map(str, texts))

    def doubtful(self, prob: float, kind: str) -> Sequence[bool]:
        return [False] * len(self.names)


def _univariate(given: Any) -> Any:
    """The marginals of a multivariate normal or t. `Collection` takes anything else as it is."""
    from scipy import stats

    family = multivariate_family(given)
    if family == "multivariate_normal":
        return stats.norm(given.mean, np.sqrt(np.diag(given.cov)))
    if family == "multivariate_t":
        return stats.t(given.df, given.loc, np.sqrt(np.diag(given.shape)))
    return given


def _shares(count: int) -> Floats:
    """Probabilities that are evenly spaced in the middle, and reach far into both tails."""
    tail = np.geomspace(1e-6, 0.02, count // 10)
    return np.r_[tail, np.linspace(0.02, 0.98, count - 2 * len(tail) + 2)[1:-1], 1 - tail[::-1]]


def _ellipse(joint: Any, pair: list[int], prob: float) -> Floats:
    """The ring that holds `prob` of two entries of a multivariate normal or t."""
    family, outside = multivariate_family(joint), math.log(max(1 - prob, 1e-16))
    if family == "dirichlet":
        raise ValueError("there are no exact contours of a Dirichlet; pass draws of it")
    if family == "multivariate_normal":
        center, matrix, square = joint.mean, joint.cov, -2 * outside
    else:
        center, matrix = joint.loc, joint.shape
        square = joint.df * math.expm1(-2 * outside / joint.df)
    angles = np.linspace(0, 2 * np.pi, 201)
    circle = math.sqrt(square) * np.c_[np.cos(angles), np.sin(angles)]
    ring: Floats = center[pair] + circle @ np.linalg.cholesky(matrix[np.ix_(pair, pair)]).T
    return ring


def _independent(a: _Scalar, b: _Scalar, probs: list[float]) -> list[list[Floats]]:
    """The level sets of a product of two densities, traced on a lattice of their quantiles."""
    from contourpy import contour_generator

    shares = _shares(_CELLS)
    x, y = a.quantiles(shares), b.quantiles(shares)
    heights = np.clip(a.log_density(x) + b.log_density(y)[:, None], -1e100, 1e100)
    order = np.argsort(-heights, axis=None)
    held = np.cumsum(np.outer(np.gradient(shares), np.gradient(shares)).ravel()[order])
    lattice = contour_generator(x, y, heights, fill_type="OuterOffset")
    levels = []
    for prob in probs:
        # Just under the level, so that a flat density is filled rather than left empty.
        level = heights.flat[order[np.searchsorted(held, prob * held[-1])]] - 1e-9
        parts = zip(*lattice.filled(level, np.inf), strict=True)
        levels.append([ring for points, starts in parts for ring in np.split(points, starts[1:-1])])
    return levels
