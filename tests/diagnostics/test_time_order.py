"""R-hat and autocorrelation are turned off only for rows that surely have no time order."""

import numpy as np
import pytest

import credspan as cs
from chains import autoregressive, nested_run
from credspan import _adapters
from credspan._stats.joint.sample import gather


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("chains", [1, 4])
def test_uneven_weights_do_not_hide_autocorrelation(rng, chains):
    runs = autoregressive(rng, 0.99, (200, chains, 4000 // chains))
    found = [tuple(cs.mean(x, chain_axis=0, log_weights=-2 * (x + 1) ** 2)) for x in runs]
    values, errors = np.transpose(found)
    assert np.median(errors) / values.std() == pytest.approx(1, abs=0.3)
    assert errors.min() > 0.25 * values.std()


def test_declared_chains_keep_their_rhat_whatever_the_weights(rng):
    draws = rng.normal([[0], [0], [1], [9]], 1, (4, 1000))
    assert cs.rhat(draws, chain_axis=0, log_weights=-np.square(draws) / 8) > 1.05


@pytest.mark.parametrize("dimension", [1, 2, 6])
@pytest.mark.parametrize("step", [1, -1])
def test_a_nested_run_has_no_time_order(rng, dimension, step):
    points, weights = (each[::step] for each in nested_run(rng, dimension))
    points = np.c_[points, np.square(points).sum(axis=1)]
    assert np.isnan(cs.rhat(points, weights=weights)).all()
    assert cs.ess(points, weights=weights) == pytest.approx(
        weights.sum() ** 2 / (weights @ weights)
    )


def test_a_chain_that_moved_twice_is_not_sorted_draws():
    assert cs.ess(np.repeat([0.13, 0.52, 0.61], 500)) < 10


def test_a_row_counter_does_not_make_a_chain_independent(rng):
    def is_independent(*columns):
        return gather(_adapters.adapt(np.transpose(columns), {})).independent

    assert not is_independent(np.arange(4000), autoregressive(rng, 0.9, 4000))
    assert is_independent(np.sort(rng.normal(size=4000)), rng.normal(size=4000))
