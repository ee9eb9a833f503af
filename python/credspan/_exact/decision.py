"""The columns of `compare_groups` for independent exact posteriors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan._exact import mean_and_sd
from credspan._exact.base import Distribution
from credspan._exact.best import Figure, Group, chances_and_losses, mean_reciprocal
from credspan._exact.collection import Collection
from credspan._exact.contrast import Question, Term, contrast
from credspan._exact.distribution import Shifted, adapt
from credspan._results.region import Region
from credspan._types.coercion import Floats

# A ratio is refused if a group is more likely than this to be zero or negative.
_NOT_POSITIVE = 1e-5


class Groups:
    """Each scalar posterior of a collection."""

    def __init__(self, rows: Collection, names: Sequence[str], sign: int) -> None:
        self._names, self._sign = names, sign
        self._distributions: list[Distribution] = rows.solve(_scalars).tolist()
        self._means = rows.solve(mean_and_sd.mean)
        self._groups = [Group(each, sign) for each in self._distributions]

    def ranking(self) -> dict[str, Floats]:
        """``p_best`` and ``expected_loss``, with their numerical errors."""
        chances, losses = chances_and_losses(self._groups, self._sign * self._means)
        # The loss of a contender is about as large as its own spread.
        scale = np.full(len(self._groups), np.median([group.spread for group in self._groups]))
        return _fields({"p_best": chances, "expected_loss": losses}) | {"loss_scale": scale}

    def contrasts(
        self, baseline: int, question: Question
    ) -> tuple[dict[str, Floats], dict[int, Region]]:
        """The columns that compare each group with the one at `baseline`, whose own are NaN.

        With them come the regions that have several pieces, by group.
        The question's thresholds are 0, and then the ends of the rope if there is one.
        """
        if question.relative:
            self._require_positive()
        terms = [Term(each, question) for each in self._distributions]
        value, error = np.full((2, 2 + len(question.thresholds), len(terms)), np.nan)
        hard: list[int] = []
        regions: dict[int, Region] = {}
        for at, term in enumerate(terms):
            if at != baseline:
                figure, region, is_easy = contrast(term, terms[baseline], question)
                value[:, at], error[:, at] = figure
                regions |= {} if region is None else {at: region}
                hard += [] if is_easy else [at]
        better = Figure(1 - value[2] if self._sign > 0 else value[2], error[2])
        for at in hard:  # equal cells cannot resolve an infinite density, but this integral can
            chances, _ = chances_and_losses([self._groups[at], self._groups[baseline]], np.zeros(2))
            better.value[at], better.error[at] = chances.value[0], chances.error[0]
        figures = {
            "difference": self._mean_contrasts(baseline, question.relative),
            "lower": Figure(value[0], error[0]),
            "upper": Figure(value[1], error[1]),
            "p_better": Figure(np.clip(better.value, 0, 1), better.error),
        }
        if len(question.thresholds) > 1:
            figures["p_rope"] = Figure(np.clip(value[4] - value[3], 0, 1), error[3] + error[4])
        return _fields(figures), regions

    def _mean_contrasts(self, baseline: int, relative: bool) -> Figure:
        if relative:
            reciprocal, error = mean_reciprocal(Group(self._distributions[baseline]))
            found = Figure(self._means * reciprocal - 1, self._means * error)
        else:
            found = Figure(self._means - self._means[baseline], np.zeros(self._means.size))
        found.value[baseline] = np.nan
        return found

    def _require_positive(self) -> None:
        for name, distribution in zip(self._names, self._distributions, strict=True):
            if (chance := float(distribution.cdf(0.0))) > _NOT_POSITIVE:
                raise ValueError(
                    f"a lift needs positive quantities, but {name!r} is negative with probability "
                    f"{chance:.2g}; leave out relative=True to compare differences"
                )


def _scalars(posterior: Any) -> np.ndarray:
    """A distribution for each of the posterior's parameters."""
    whole = adapt(posterior)
    if whole.period is not None:
        raise TypeError("no angle is highest or lowest, so angles cannot be compared")
    scalars = np.full(math.prod(whole.shape), whole, object)
    if whole.shape:
        positions = np.arange(whole.standard.size).reshape(whole.standard.shape)
        parts = np.broadcast(positions, whole.loc, whole.scale)
        scalars[:] = [Shifted(whole.standard.take(at), loc, scale) for at, loc, scale in parts]
    return scalars


def _fields(figures: dict[str, Figure]) -> dict[str, Floats]:
    values = {name: figure.value for name, figure in figures.items()}
    return values | {f"error_{name}": figure.error for name, figure in figures.items()}
