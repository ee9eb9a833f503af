"""Dicts of exact posteriors, and the conjugate posteriors of counts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs

NAMED = {"p": stats.beta(4, 8), 2: stats.gamma([[2, 3]]), "g": cs.Grid([0, 1, 3], [0, 1, 0])}
FUNCTIONS = {
    "hpd": lambda x: cs.hpd(x, [0.5, 0.9]).upper,
    "eti": lambda x: cs.eti(x).lower,
    "quantile": lambda x: cs.quantile(x, [0.1]),
    "hpd_region": cs.hpd_region,
    "mode": cs.mode,
    "mean": lambda x: cs.mean(x).value,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_dict_gives_a_dict_of_what_each_gives(name):
    found = FUNCTIONS[name](NAMED)
    assert list(found) == list(NAMED)
    for key, posterior in NAMED.items():
        assert_array_equal(found[key], FUNCTIONS[name](posterior), strict=True)


def test_errors_name_the_entry():
    with pytest.raises(ValueError, match="'bad': the parameters of beta"):
        cs.hpd(NAMED | {"bad": stats.beta(-1, 1)})
    with pytest.raises(TypeError, match=r"'p'.*simulate"):
        cs.hpd(NAMED | {"drawn": np.arange(9.0)})


def test_an_exact_mean_has_no_error():
    assert tuple(cs.mean(stats.gamma(3, scale=2))) == (6, 0)
    assert repr(cs.mean(stats.beta(4, 8))) == "Estimate(value=0.33333333, mcse=0.0)"


def test_poisson_is_prior_times_likelihood():
    rate = np.linspace(1e-9, 3, 20_001)
    grid = cs.Grid(rate, stats.gamma.pdf(rate, 2, scale=1 / 5) * stats.poisson.pmf(7, 12.5 * rate))
    assert_allclose(cs.hpd(cs.conjugate.poisson(7, 12.5, (2, 5))), cs.hpd(grid), atol=1e-6)
    assert_allclose(cs.hpd(cs.conjugate.poisson([0, 0], [1, 10])).upper, np.log(20) / [1, 10])


def test_a_dirichlet_is_summarised_by_its_marginals():
    shares = cs.conjugate.multinomial([3, 5, 0], prior=[1, 2, 1])
    assert_allclose(np.array(cs.hpd(shares))[:, 0], [0.093372, 0.587953], atol=1e-6)
    s = cs.summary(shares, names=["a", "b", "c"])
    assert_allclose([s["mean"], s["sd"] ** 2], [shares.mean(), shares.var()])


def test_counts_by_name_give_posteriors_by_name():
    arms = cs.conjugate.binomial({"a": 1, "b": 8}, {"b": 98, "a": 8})
    assert cs.mean(arms).value == pytest.approx({"a": 0.2, "b": 0.09})
    assert cs.mean(cs.conjugate.poisson({"a": 1, "b": 3}, 4)).value == {"a": 0.5, "b": 1}


def test_counts_are_paired_by_label():
    pd = pytest.importorskip("pandas")
    events, totals = pd.Series({"a": 1, "b": 8}), pd.Series({"b": 98, "a": 8})
    assert_allclose(cs.conjugate.binomial(events, totals).mean(), [0.2, 0.09])
    assert_allclose(cs.conjugate.poisson(events, totals).mean(), [2 / 8, 9 / 98])
    assert_allclose(cs.confidence.wald(events, totals), cs.confidence.wald([1, 8], [8, 98]))
    with pytest.raises(ValueError, match="labels do not match"):
        cs.conjugate.binomial(events, totals.rename({"a": "c"}))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("poisson", (1.5,), "whole numbers"),
        ("poisson", (-1,), "whole numbers"),
        ("poisson", (1, 0), "exposure"),
        ("poisson", (0, 1, (0, 0)), "improper"),
        ("poisson", (0, 1, (1, -1)), "negative"),
        ("poisson", (0, 1, 1), "shape, rate"),
        ("multinomial", ([3],), "two or more"),
        ("multinomial", ([0.2, 0.8],), "whole numbers"),
        ("multinomial", ([0, 3], 0), "improper"),
        ("multinomial", ([0, 3], [1, 1, 1]), "each of the 2"),
    ],
)
def test_bad_counts(name, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(cs.conjugate, name)(*arguments)
