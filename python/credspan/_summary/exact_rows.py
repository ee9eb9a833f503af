"""The rows of a summary of exact posteriors."""

from functools import partial
from typing import Any

import numpy as np

from credspan import _exact
from credspan._exact import mean_and_sd
from credspan._exact.collection import Collection
from credspan._exact.distribution import Shifted, adapt
from credspan._exact.enumerated import listed
from credspan._summary.contents import Level
from credspan._summary.thresholds import Thresholds
from credspan._types.coercion import Floats
from credspan._types.levels import Levels, read_quantiles

_FACTS = ("mean", "sd", "median", "mode", "floor", "ceiling", "discrete", "flat")


def exact_levels(
    rows: Collection, kind: str, levels: Levels, thresholds: Thresholds
) -> list[Level]:
    """The columns that draws would have, with errors of 0 and no ESS or R-hat."""
    levels = levels._replace(listed=True)
    regions = rows.solve(lambda each: _exact.hpd_region(each, levels, {}), levels.shape)
    fields = dict(zip(_FACTS, rows.solve(_facts, (len(_FACTS),)), strict=True))
    count = regions.shape[1]
    fields["exact"] = np.ones(count)
    fields |= dict.fromkeys(("mcse_lower", "mcse_upper"), np.zeros(count))
    fields |= dict.fromkeys(("ess_bulk", "ess_tail", "rhat"), np.full(count, np.nan))
    for column, limits in thresholds.by_column.items():
        fields[column] = rows.solve(_above if column == "p_above" else _within, (), *limits.T)
        fields[column][np.isnan(limits[:, 0])] = np.nan
    if kind == "region":
        outermost = np.frompyfunc(lambda region: tuple(region.pieces.flat[[0, -1]]), 1, 2)
        ends = np.array(outermost(regions), float)
    else:
        solve = partial(_exact.eti if kind == "eti" else _exact.hpd, levels=levels, options={})
        ends = rows.solve(lambda each: np.array(solve(each)), (2, *levels.shape))
    return [
        Level(
            prob,
            fields
            | {"lower": lower, "upper": upper, "pieces": np.array([*map(len, found)], float)},
            dict(enumerate(found)),
            {},
        )
        for prob, lower, upper, found in zip(levels.values, *ends, regions, strict=True)
    ]


def _facts(posterior: Any) -> Floats:
    whole = adapt(posterior)
    moments = mean_and_sd.mean(posterior), mean_and_sd.sd(posterior)
    centres = _exact.quantile(posterior, read_quantiles(0.5), {}), _exact.mode(posterior, {})
    shape = *whole.support, whole.discrete, _is_flat(whole, centres[0])
    return np.array(np.broadcast_arrays(*moments, *centres, *shape), float)


def _is_flat(whole: Shifted, median: Any) -> Any:
    """Whether the density is the same at both bounds as in the middle, so that none is piled on."""
    if not np.isfinite(np.array(whole.support)).all(axis=0).any():
        return False
    first, last = whole.support if whole.discrete else whole.interior
    return (whole.logpdf(first) == whole.logpdf(median)) & (
        whole.logpdf(last) == whole.logpdf(median)
    )


def _above(posterior: Any, ref: Floats) -> Floats:
    whole = adapt(posterior)
    if whole.period is not None:
        return _within(posterior, ref, ref + whole.period / 2)
    return whole.sf(_value_at_or_below(whole, ref))


def _within(posterior: Any, lower: Floats, upper: Floats) -> Floats:
    whole = adapt(posterior)
    if (period := whole.period) is not None:
        start = whole.support[0]
        turns, rest = np.divmod(np.clip([lower, upper], -1e300, 1e300) - start, period)
        return np.asarray(np.minimum(np.diff(turns + whole.cdf(start + rest), axis=0)[0], 1))
    before = _value_at_or_below(whole, lower, strictly=True)
    upper = _value_at_or_below(whole, upper)
    # In the upper tail, a difference of values near 1 would be lost to rounding.
    below = whole.cdf(before)
    return np.where(below < 0.5, whole.cdf(upper) - below, whole.sf(before) - whole.sf(upper))


def _value_at_or_below(whole: Shifted, x: Floats, strictly: bool = False) -> Floats:
    """Where to evaluate the distribution function: a discrete one is defined at its own values."""
    x = np.where(np.isnan(x), whole.loc, x)
    if not whole.discrete:
        return x
    if (table := listed(whole.standard)) is not None:
        between = np.concatenate([[-np.inf], (table.values[1:] + table.values[:-1]) / 2, [np.inf]])
        count = table.values.searchsorted(x - whole.loc, "left" if strictly else "right")
        return whole.place(between[count])
    return whole.place(np.ceil(x - whole.loc) - 1 if strictly else np.floor(x - whole.loc))
