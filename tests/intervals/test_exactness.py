"""The fast routes equal a plain sort, on every back end."""

from fractions import Fraction

import numpy as np
import pytest

import credspan as cs
from intervals import reference
from intervals.reference import DRAWS

LEVELS = [0.001, 0.07, 0.5, 0.68, 0.9, 0.95, 0.999, 1.0]


def bits(ends):
    return np.asarray(ends, float).view(np.int64).tolist()


def check(x, prob, everywhere):
    exact = [
        reference.hpd(x, prob),
        *(reference.eti(x, prob, m) for m in ("order", "inverted_cdf")),
    ]
    linear = reference.eti(x, prob, "linear")
    found = []
    for setting in everywhere():
        ends = [cs.hpd(x, prob), *(cs.eti(x, prob, method=m) for m in ("order", "inverted_cdf"))]
        assert bits(ends) == bits(exact), (setting, x.size, prob)
        found.append(cs.eti(x, prob))
    assert all(bits(ends) == bits(found[0]) for ends in found)
    typical = np.abs(x[np.isfinite(x)]).min(initial=1)
    np.testing.assert_allclose(found[0], linear, rtol=1e-12, atol=1e-15 * typical + 1e-323)


@pytest.mark.parametrize("kind", DRAWS)
def test_small_and_middling_samples(kind, everywhere):
    rng = np.random.default_rng(1)
    for n in [1, 2, 3, 20, 100, 512, 513, 4000, *rng.integers(4, 30_000, 4)]:
        x = DRAWS[kind](rng, n)
        for prob in [*LEVELS, round(rng.uniform(0.001, 1), 6)]:
            check(x, prob, everywhere)


@pytest.mark.parametrize("kind", DRAWS)
def test_a_million_draws(kind, everywhere):
    x = DRAWS[kind](np.random.default_rng(2), 10**6)
    for prob in (0.5, 0.95):
        check(x, prob, everywhere)


def test_tails_that_the_sample_misjudges():
    # A few samples in a hundred set a threshold too far out, so some of these parameters meet that.
    x = np.random.default_rng(3).normal(size=(1000, 600))
    assert np.array_equal(cs.hpd(x, axis=1), np.transpose([reference.hpd(row, 0.95) for row in x]))


@pytest.mark.parametrize("n", [7, 4000, 50_000])
def test_a_list_of_levels_equals_each_alone(n):
    x = np.random.default_rng(4).gamma(2, size=(n, 3))
    for levels in (LEVELS, [0.99, 0.9, 0.95]):
        for function in (cs.hpd, cs.eti):
            each = [function(x, prob, axis=0) for prob in levels]
            assert np.array_equal(function(x, levels, axis=0), np.stack(each, axis=1))


@pytest.mark.parametrize("method", ["linear", "inverted_cdf", "order"])
@pytest.mark.parametrize("n", [1, 10, 999, 20_000])
def test_quantiles(method, n):
    x = np.random.default_rng(5).normal(size=n)
    for levels in ([0], [1], [0.5], [0.01, 0.02], [0.975], (np.arange(101) / 100).tolist()):
        expected = [reference.quantile(np.sort(x), Fraction(str(q)), method) for q in levels]
        np.testing.assert_allclose(cs.quantile(x, levels, method=method), expected, atol=1e-15)


def test_linear_and_inverted_cdf_are_numpys():
    x, levels = np.random.default_rng(6).normal(size=1001), [0, 0.025, 0.3, 0.5, 0.99, 1]
    for method in ("linear", "inverted_cdf"):
        expected = np.quantile(x, levels, method=method)
        np.testing.assert_allclose(cs.quantile(x, levels, method=method), expected, rtol=1e-13)


def test_ranks_follow_the_decimal_that_was_typed():
    ranks = np.random.default_rng(7).permutation(9000) + 1.0
    assert cs.eti(ranks, 0.95, method="order") == (225, 8775)
    assert cs.hpd(ranks, 0.95) == (1, 8550)
    assert cs.hpd(ranks, np.float32(0.07)) == (1, 630)


def test_widths_that_overflow_are_still_compared():
    x = np.array([-1, -0.7, 0.6, 0.7]) * reference.BIGGEST
    assert cs.hpd(x, 0.75) == (x[1], x[3])


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("n", [5, 3000, 150_000])
def test_whole_weights_equal_repeated_draws(kind, n, everywhere):
    rng = np.random.default_rng(8)
    x, counts = DRAWS[kind](rng, n), rng.integers(0, 4, n) + (np.arange(n) == 0)
    repeated = np.repeat(x, counts)
    for prob in (0.5, 0.95, 1) if n > 3000 else LEVELS:
        expected = [reference.hpd(repeated, prob), reference.eti(repeated, prob, "inverted_cdf")]
        for _, scale in zip(everywhere(), [0.1, 1e-300, 1, 1e300, 1 / 3, 7], strict=False):
            ends = [f(x, prob, weights=counts * scale) for f in (cs.hpd, cs.eti)]
            assert bits(ends) == bits(expected), (prob, scale)


@pytest.mark.parametrize("n", [100, 20_000])
def test_rounding_in_the_weights_never_adds_a_draw(n):
    x = np.arange(float(n)) ** 2
    for weights in ({"weights": np.full(n, 0.1)}, {"log_weights": np.full(n, -800.0)}):
        for prob in (0.07, 0.3, 0.9, 0.95):
            assert cs.hpd(x, prob, **weights) == cs.hpd(x, prob)
            assert cs.eti(x, prob, **weights) == cs.eti(x, prob, method="inverted_cdf")


def test_uneven_weights():
    rng = np.random.default_rng(9)
    x = rng.normal(0, 5, 30_000)
    weights = np.exp(-0.5 * (x - 4) ** 2)
    order = np.argsort(x)
    held = np.r_[0, np.cumsum(weights[order])] / weights.sum()
    assert cs.eti(x, weights=weights) == tuple(x[order][np.searchsorted(held, [0.025, 0.975]) - 1])
    starts = np.flatnonzero(held < 0.05)
    stops = np.searchsorted(held, held[starts] + 0.95) - 1
    best = np.argmin(x[order][stops] - x[order][starts])
    assert cs.hpd(x, weights=weights) == (x[order][best], x[order][stops[best]])
    assert cs.hpd(x, 1, weights=weights) == (x.min(), x.max())
