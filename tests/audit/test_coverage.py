"""Coverage by simulation and by summation."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs
from support import run_example


def one_normal(mu, rng):
    return rng.normal(mu)


def within_one(y):
    return cs.Interval(y - 1, y + 1)


def test_the_example():
    found = run_example("coverage_audit")
    rates = [found["ten_trials"][name].rate for name in ("Equal-tail", "HPD", "Wald")]
    expected = [[0.000, 0.924, 0.979], [0.990, 0.924, 0.891], [0.010, 0.840, 0.891]]
    assert_allclose(rates, expected, atol=5e-4)
    mild = [result.rate[0] for result in found["mild"]]
    assert mild[0] < 0.6 and mild[0] < mild[1] < mild[2] and abs(mild[3] - 0.95) < 0.02
    assert max(result.rate[0] for result in found["confident"]) < 0.01


def test_simulation_agrees_with_the_exact_sum():
    truths = [0, 0.05, 0.3]
    exact = cs.binomial_coverage(cs.confidence.wald, 10, truths)
    simulated = cs.coverage(
        lambda k: cs.confidence.wald(k, 10), lambda p, rng: rng.binomial(10, p), truths, seed=0
    )
    assert exact.rate[0] == 1 and not exact.mcse.any()
    assert np.all(np.abs(simulated.rate - exact.rate) <= 3 * simulated.mcse)
    assert_allclose(simulated.mean_width, exact.mean_width, atol=0.02)


def test_the_error_is_the_spread_between_runs():
    result = cs.coverage(within_one, one_normal, np.zeros(100), reps=100, seed=0)
    assert result.rate.mean() == pytest.approx(0.6827, abs=0.015)
    assert result.rate.std() == pytest.approx(result.mcse.mean(), rel=0.2)


def test_a_seed_repeats_the_run():
    first, again, other = (
        cs.coverage(within_one, one_normal, [0, 1, 2], reps=200, seed=seed) for seed in (1, 1, 2)
    )
    assert_array_equal(first.rate, again.rate)
    assert not np.array_equal(first.rate, other.rate)
    assert repr(pickle.loads(pickle.dumps(first))) == repr(first)


def test_regions_pairs_and_circles():
    region = cs.Region([[0, 0.2], [0.7, 1]], [0.5, 0.4], [0, 1], 1)
    results = [
        (region, [1, 0, 1], 0.5),
        ((0.4, 0.9), [0, 1, 1], 0.5),
        (cs.Interval(0.8, 0.2, period=1), [1, 0, 1], 0.4),
        ((np.nan, np.nan), [0, 0, 0], np.nan),
    ]
    for result, rate, width in results:
        for found in (
            cs.coverage(lambda _, r=result: r, one_normal, [0.1, 0.5, 0.9], reps=2),
            cs.binomial_coverage(lambda k, n, r=result: r, 4, [0.1, 0.5, 0.9]),
        ):
            assert_allclose(found.rate, rate)
            assert_allclose(found.mean_width, [width] * 3)


def test_several_parameters_or_levels():
    vectors = cs.coverage(within_one, one_normal, [[0, 1, 2], [5, 6, 7]], reps=20, seed=0)
    assert vectors.rate.shape == vectors.mean_width.shape == (2, 3)
    truths = [0.2, 0.4]
    levels = cs.binomial_coverage(lambda k, n: cs.confidence.wilson(k, n, [0.5, 0.95]), 9, truths)
    assert_allclose(levels.rate[:, 1], cs.binomial_coverage(cs.confidence.wilson, 9, truths).rate)
    assert len(repr(levels).splitlines()) == 4


def test_an_impossible_outcome_adds_no_width():
    found = cs.binomial_coverage(lambda k, n: (0, np.inf if k else 1), 3, [0, 0.5])
    assert found.mean_width.tolist() == [1, np.inf]


def test_progress_shows_only_when_asked_for(capsys):
    cs.coverage(within_one, one_normal, [0], reps=5)
    assert capsys.readouterr().err == ""
    cs.coverage(within_one, one_normal, [0, 1], reps=5, progress=True)
    assert "10/10" in capsys.readouterr().err


def test_a_failure_names_its_data_set():
    with pytest.raises(ZeroDivisionError, match="data set 1 for the truth 7"):
        cs.coverage(lambda y: 1 / 0, one_normal, [7])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cs.coverage(stats.norm, one_normal, [0]), "must return an Interval"),
        (lambda: cs.coverage(lambda y: cs.hpd({"mu": [y]}), one_normal, [0]), r"interval\['mu'\]"),
        (lambda: cs.coverage(within_one, one_normal, []), "empty"),
        (lambda: cs.coverage(within_one, one_normal, [np.nan]), "NaN"),
        (lambda: cs.coverage(within_one, one_normal, [0], reps=0), "reps must be"),
        (lambda: cs.binomial_coverage(cs.confidence.wald, 10, [30]), r"\[0, 1\]"),
        (lambda: cs.binomial_coverage(cs.confidence.wald, 2.5, [0.3]), "trials must be"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_regions_at_several_levels():
    def procedure(prob):
        return lambda k, n: cs.hpd_region(cs.conjugate.binomial(k, n), prob)

    both = cs.binomial_coverage(procedure([0.5, 0.9]), 6, [0.1, 0.4, 0.5])
    for column, prob in enumerate([0.5, 0.9]):
        one = cs.binomial_coverage(procedure(prob), 6, both.truths)
        assert_allclose(both.rate[:, column], one.rate)
        assert_allclose(both.mean_width[:, column], one.mean_width)
