import numpy as np
import pytest
from numpy.testing import assert_array_equal

import credspan as cs
from credspan import _adapters
from support import run_python

X = np.random.default_rng(0).random((200, 2))
INF = np.inf


def block(draws, **options):
    return _adapters.adapt(draws, options).blocks[0]


@pytest.mark.parametrize(
    ("bounds", "expected"),
    [
        ((0, None), [[0, INF], [0, INF]]),
        ([None, 1], [[-INF, 1], [-INF, 1]]),
        (np.array([0, 1]), [[0, 1], [0, 1]]),
        (([-2, -1], [1, None]), [[-2, 1], [-1, INF]]),
        ((0, np.array([1, 2])), [[0, 1], [0, 2]]),
        ([(-2, 1), (0, None)], [[-2, 1], [0, INF]]),
        (((-2, 1), (0, 3)), [[-2, 1], [0, 3]]),
        ([None, (0, 3)], [[-INF, INF], [0, 3]]),
        (np.array([[-2, 1], [0, 3]]), [[-2, 1], [0, 3]]),
        ({"x[1]": (0, 3)}, [[-INF, INF], [0, 3]]),
        ({"x[1]": (0, 3), "x": (-1, 1)}, [[-1, 1], [0, 3]]),
    ],
)
def test_the_forms_of_bounds(bounds, expected):
    assert_array_equal(block(X, bounds=bounds).bounds, expected)


def test_support_by_name_adds_to_what_is_known():
    post = cs.Posterior({"a": X[:, 0], "b": X}, bounds={"a": (0, 1), "b": (0, 2)})
    a, b = _adapters.adapt(post, {"bounds": {"b[1]": (0, 5)}, "period": {"a": 24}}).blocks
    assert (a.bounds.tolist(), b.bounds.tolist()) == ([0, 1], [[0, 2], [0, 5]])
    assert (a.period, b.period) == (24, None)
    assert_array_equal(post["b"].bounds[1], [2, 2])


def test_only_the_named_parameter_is_circular():
    angles = np.array([350.0, 355, 5, 10])
    interval = cs.hpd({"phase": angles, "mass": angles}, 1.0, period={"phase": 360})
    assert (interval["phase"], interval["mass"]) == ((350, 10), (5, 355))


def test_only_draws_that_count_must_lie_within_bounds():
    x = np.array([-1.0, np.nan, 0.0, 2.0])
    with pytest.raises(ValueError, match=r"theta\[1\] has a draw at -1.0, outside"):
        cs.hpd({"theta": np.c_[abs(x), x]}, bounds=(0, None))
    for draws, options in [
        (x, {"weights": [0, 1, 1, 1]}),
        (x, {"burn_in": 1}),
        (np.ma.masked_less(x, 0), {}),
    ]:
        assert cs.hpd(draws, bounds=(0, 2), nan_policy="omit", **options) == (0, 2)
    with pytest.raises(ValueError, match=r"draw at 3\.0"):
        cs.hpd([1, 3], bounds=(0, 2.5))


def test_a_float32_draw_on_a_bound_is_within_it():
    x = np.float32([0, 0.1])
    assert block(x, bounds=(0, 0.1)).bounds[1] == float(x[1])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"wieghts": 1}, TypeError, "did you mean 'weights'"),
        ({"hdi_prob": 0.9}, TypeError, "pass prob"),
        ({"nan_policy": "drop"}, ValueError, "omit"),
        ({"independent": "no"}, TypeError, "True, False or None"),
        ({"group": "prior"}, ValueError, "DataTree"),
        ({"axis": 2}, ValueError, "out of range"),
        ({"axis": "draw"}, TypeError, "integer"),
        ({"weights": "w"}, TypeError, "no named columns"),
        ({"weights": np.ones(3)}, ValueError, "one value per draw"),
        ({"period": 0}, ValueError, "positive"),
        ({"period": np.nan}, ValueError, "positive"),
        ({"period": True}, TypeError, "numbers"),
        ({"period": [1, 2, 3]}, ValueError, "does not fit"),
        ({"period": {"y": 1}}, ValueError, r"'y', which is not a parameter.* x\[0\]"),
        ({"bounds": 0}, ValueError, r"such as \(0, None\)"),
        ({"bounds": (0, 1, 2)}, ValueError, r"such as \(0, None\)"),
        ({"bounds": (1, 0)}, ValueError, "lower < upper"),
        ({"bounds": (np.nan, 1)}, ValueError, "lower < upper"),
        ({"bounds": ("0", "1")}, TypeError, "numbers"),
        ({"burn_in": -1}, ValueError, "fraction below 1"),
        ({"burn_in": 1.0}, ValueError, "fraction below 1"),
        ({"burn_in": 2.5}, ValueError, "fraction below 1"),
        ({"burn_in": np.nan}, ValueError, "fraction below 1"),
        ({"burn_in": "10%"}, TypeError, "fraction below 1"),
        ({"burn_in": 200}, ValueError, "leaves no draws"),
        ({"burn_in": 5, "independent": True}, ValueError, "not in time order"),
        ({"burn_in": 100, "weights": np.arange(200) < 100}, ValueError, "all zero"),
    ],
)
def test_bad_options_name_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        cs.hpd(X, **options)


@pytest.mark.parametrize(
    ("draws", "error", "message"),
    [
        ({}, ValueError, "no draws"),
        ({"a": []}, ValueError, "'a': there are no draws"),
        ({"a": ["1"]}, TypeError, "'a': .*text"),
        ({"a": {"b": [1], "c": [2]}}, TypeError, "one quantity"),
        ([[1, 2], [3]], ValueError, "unequal length"),
        (np.array([1, "2"], object), TypeError, "text"),
        (None, TypeError, "NoneType"),
    ],
)
def test_bad_draws_name_the_cause(draws, error, message):
    with pytest.raises(error, match=message):
        cs.hpd(draws)


def test_a_memory_map_is_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert np.shares_memory(block(mapped, burn_in=10).values, mapped)
    assert np.shares_memory(block({"x": mapped}).values, mapped)
    assert cs.hpd(mapped) == cs.hpd(X)


def test_no_library_is_imported_unless_its_objects_are_passed():
    finished = run_python("""
        import sys, credspan as cs
        cs.hpd(cs.Posterior({"a": [1.0, 2.0]}, burn_in="auto")["a"] + 1)
        print({"arviz", "dask", "emcee", "pandas", "polars", "scipy", "xarray"} & set(sys.modules))
    """)
    assert finished.stdout == "set()\n", finished.stderr


def test_a_list_of_masked_chains_keeps_its_masks():
    chain = np.ma.masked_greater(np.r_[np.arange(101.0), [1e9] * 50], 1e6)
    assert cs.hpd([chain, chain], 1, chain_axis=0) == (0, 100)
    assert cs.hpd({"a": (chain, chain[20:])}, 1, chain_axis=0)["a"] == (0, 100)


def test_a_list_of_unequal_chains_is_pooled():
    chains, weights = [X[:150], X[150:]], np.arange(200)
    assert cs.hpd(chains, chain_axis=0) == cs.hpd(X)
    assert cs.Posterior(chains, chain_axis=0, burn_in=0.1).n_draws == (135, 45)
    for given in (weights, [weights[:150], weights[150:]]):
        assert cs.hpd(chains, chain_axis=0, weights=given) == cs.hpd(X, weights=weights)
    with pytest.raises(ValueError, match="in chains of"):
        cs.hpd(chains, chain_axis=0, weights=[weights[:50], weights[50:]])
    with pytest.raises(ValueError, match="one shape"):
        cs.hpd([X, X[:50, 0]], chain_axis=0)
    with pytest.raises(ValueError, match="chain_axis=0"):
        cs.hpd(chains)


def test_numbers_held_as_objects():
    weights = np.arange(200)
    assert cs.hpd(X, weights=weights.astype(object)) == cs.hpd(X, weights=weights)
    with pytest.raises(TypeError, match="not NoneType"):
        cs.hpd([1, 2, None])
