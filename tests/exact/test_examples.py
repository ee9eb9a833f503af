"""The worked examples give their textbook answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import credspan as cs
from support import run_example


def test_coin():
    found = run_example("coin")
    three, none = found["three_heads"], found["no_heads"]
    assert_allclose(three["Equal-tail"], [0.109263, 0.609743], atol=1e-6)
    assert_allclose(three["HPD"], [0.093372, 0.587953], atol=1e-6)
    assert_allclose(three["Wald"], [0.016, 0.584], atol=1e-3)
    assert three["HPD"].width < three["Equal-tail"].width < three["Wald"].width
    assert none["HPD"] == (0, pytest.approx(0.238, abs=1e-3))
    assert none["Wald"] == (0, 0) and 0 not in none["Equal-tail"]
    assert found["fair"].args == (50, 50)
    assert_allclose(cs.hpd(found["fair"]), cs.eti(found["fair"]), rtol=1e-12)


def test_normal_mean():
    found = run_example("normal_mean")
    assert_allclose(found["credible"], found["confidence"], rtol=1e-12)


def test_monte_carlo():
    found = run_example("monte_carlo")
    assert found["exact"] == pytest.approx(0.4399472, abs=1e-7)
    for n, error in [(10_000, 0.005), (1_000_000, 0.0005)]:
        value, mcse = found["estimates"][n]
        assert mcse == pytest.approx(error, rel=0.1) and abs(value - found["exact"]) < 2 * mcse
    # The log-odds has density θ⁷(1 − θ)¹⁷, which is equal at the ends of its HPD interval.
    ends = special.expit(np.asarray(found["log_odds"]))
    assert np.ptp(7 * np.log(ends) + 17 * np.log1p(-ends)) < 0.1


def test_gini():
    found = run_example("gini")
    assert found["variance"].kwds["scale"] / 5 == pytest.approx(0.149941, abs=1e-6)
    assert_allclose(found["mapped_eti"], [0.16037, 0.33730], atol=1e-5)
    assert_allclose(found["eti"], [0.16037, 0.33730], atol=5e-4)
    assert_allclose(found["hpd"], [0.14828, 0.31462], atol=2e-3)
    assert np.all(found["mapped_hpd"] < np.subtract(found["hpd"], 0.004))


def test_skewed_rate():
    found = run_example("skewed_rate")
    assert_allclose(found["eti"], [0.04088, 0.31479], atol=1e-5)
    assert_allclose(found["hpd"], [0.02207, 0.27396], atol=1e-5)


def test_ab_test(capsys):
    found = run_example("ab_test")
    assert (found["choice"], found["decision"]) == ("short form", "ship it")
    assert "0.19 [-0.08, 0.48]" in capsys.readouterr().out
