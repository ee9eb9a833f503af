"""An answer that the CDF contradicts is refused."""

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs

CALLS = {
    "hpd": cs.hpd,
    "eti": cs.eti,
    "hpd_region": cs.hpd_region,
    "quantile": lambda posterior, prob: cs.quantile(posterior, prob),
}


class WrongQuantiles(stats.rv_continuous):
    """A standard normal whose quantile function is too wide by the factor `by`."""

    def _pdf(self, x, by):
        return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)

    def _cdf(self, x, by):
        return special.ndtr(x)

    def _ppf(self, q, by):
        return by * special.ndtri(q)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("by", [1.001, [1, 1, 3]])
def test_wrong_quantiles_are_refused(name, by):
    CALLS[name](WrongQuantiles()(np.ones_like(by)), 0.9)
    with pytest.raises(ValueError, match="quantiles and CDF disagree"):
        CALLS[name](WrongQuantiles()(by), 0.9)


class NoCdf(WrongQuantiles):
    def _cdf(self, x, by):
        return np.full_like(x, np.nan)


class OnlySurvival(NoCdf):
    def _sf(self, x, by):
        return special.ndtr(-x)


@pytest.mark.parametrize("name", CALLS)
def test_a_cdf_of_nan_does_not_pass_an_end(name):
    with pytest.raises(ValueError, match=r"disagree|NaN"):
        CALLS[name](NoCdf()(2), 0.9)


@pytest.mark.parametrize("family", [NoCdf, OnlySurvival])
def test_the_density_or_survival_function_stands_in_for_a_cdf_of_nan(family):
    assert cs.eti(family()([1, 1]), 0.9).upper == pytest.approx([1.644854] * 2)
    with pytest.raises(ValueError, match="quantiles and CDF disagree"):
        cs.eti(family()([1, 2]), 0.9)


@pytest.mark.parametrize("name", ["hpd", "eti", "hpd_region"])
@pytest.mark.parametrize("start", [3, 7, 12])
def test_a_truncated_tail_is_right_or_refused(name, start):
    try:
        found = CALLS[name](stats.truncate(stats.Normal(), start), 0.8)
    except ValueError:
        assert start > 3
    else:
        ends = np.ravel([*found]) if name != "hpd_region" else found.pieces[0]
        assert np.diff(stats.truncnorm(start, np.inf).cdf(ends)) == pytest.approx(0.8, abs=2e-6)


def test_an_end_as_close_as_floats_allow_is_kept():
    # Half of the first lies below the smallest float, and most of the second within 1e-16 of 1.
    assert cs.eti(stats.gamma(0.001), 0.9).lower < 1e-300
    assert cs.hpd(stats.beta(5, 0.001), 0.5) == pytest.approx((1, 1))
