import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import credspan as cs


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def each_draw(function, *operands):
    """The slow twin of every operation: a loop over chains and draws."""
    chains, length = operands[0].values.shape[:2]
    return np.array(
        [
            [function(*(x.values[c, d] for x in operands)) for d in range(length)]
            for c in range(chains)
        ]
    )


def test_the_draws_are_transformed_and_not_the_ends(rng):
    lower, upper = cs.hpd(np.exp(cs.Draws(rng.normal(size=100_000))))
    assert lower == pytest.approx(0.026, abs=0.02)
    assert upper == pytest.approx(5.19, abs=0.15)


def test_values_are_a_view_with_chains_first(rng):
    x = rng.normal(size=(50, 4, 3))
    draws = cs.Draws(x, chain_axis=1)
    assert_array_equal(draws.values, x.swapaxes(0, 1))
    assert np.shares_memory(draws.values, x)
    assert (draws.shape, draws.n_chains, draws.n_draws, len(draws)) == ((3,), 4, 50, 3)
    assert cs.Draws(x, axis=(0, 1, 2)).values.shape == (200, 3)


# Every axis has length 3, so a mix-up of draw and parameter axes cannot show as a shape error.
VECTOR, MATRIX, STACK = (
    np.arange(3.0),
    np.arange(9.0).reshape(3, 3),
    np.arange(27.0).reshape(3, 3, 3),
)
OPERATIONS = [
    lambda s, v, m: s + VECTOR,
    lambda s, v, m: MATRIX * v - s,
    lambda s, v, m: m / s,
    lambda s, v, m: 2**s,
    lambda s, v, m: special.expit(v),
    lambda s, v, m: np.arctan2(s, m),
    lambda s, v, m: (s > 0) & ~(v < 0.5),
    lambda s, v, m: divmod(v, 0.3)[1],
    lambda s, v, m: v @ VECTOR,
    lambda s, v, m: MATRIX @ v,
    lambda s, v, m: v @ MATRIX,
    lambda s, v, m: m @ VECTOR,
    lambda s, v, m: VECTOR @ m,
    lambda s, v, m: STACK @ v,
    lambda s, v, m: m @ STACK,
    lambda s, v, m: v @ m @ v,
    lambda s, v, m: m[1],
    lambda s, v, m: m[-1, 0],
    lambda s, v, m: m[..., ::-1],
    lambda s, v, m: m[[0, 2], None, [1, 1]],
    lambda s, v, m: m[MATRIX > 4],
    lambda s, v, m: s[None],
    lambda s, v, m: np.where(s > 0, v, 0),
    lambda s, v, m: np.clip(m, s, None),
    lambda s, v, m: np.round(v, 1),
    lambda s, v, m: np.stack([v, m[0]]),
    lambda s, v, m: np.stack([v, m[0]], axis=-1),
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_operations_apply_to_each_draw_and_keep_weights(rng, operation):
    weights = rng.random((3, 3))
    operands = [
        cs.Draws(rng.normal(size=(3,) * ndim), chain_axis=0, weights=weights) for ndim in (2, 3, 4)
    ]
    result = operation(*operands)
    expected = each_draw(operation, *operands)
    assert result.values.shape == expected.shape
    assert_allclose(result.values, expected, atol=1e-12)
    assert_array_equal(result.weights, weights)


def test_different_chains_or_weights_do_not_combine(rng):
    x, w = rng.normal(size=(4, 50)), rng.random((4, 50))
    weighted = cs.Draws(x, chain_axis=0, weights=w)
    with pytest.raises(ValueError, match="4 chains of 50 draws and 1 chain of 200"):
        cs.Draws(x, chain_axis=0) + cs.Draws(x.ravel())
    for other in (None, w[::-1]):
        with pytest.raises(ValueError, match="different weights"):
            weighted + cs.Draws(x, chain_axis=0, weights=other)
    assert_allclose((weighted + cs.Draws(x, chain_axis=0, log_weights=np.log(w))).values, 2 * x)


@pytest.mark.parametrize("lose", [np.asarray, np.mean, np.median, stats.norm.cdf, np.add.reduce])
def test_nothing_drops_weights_silently(lose):
    with pytest.raises(TypeError, match="map"):
        lose(cs.Draws([1.0, 2.0], weights=[1, 3]))


def test_weights_are_neither_replaced_nor_ignored():
    draws = cs.Draws([1.0, 2.0, 3.0], weights=[1, 1, 8])
    assert cs.quantile(draws, 0.5) == 3
    assert cs.quantile(draws, 0.5, weights=False) == 2
    with pytest.raises(ValueError, match="already have weights"):
        cs.hpd(draws, weights=[1, 1, 1])


def test_draws_serve_as_weights():
    draws = cs.Draws([1.0, 2.0, 3.0])
    assert cs.quantile(draws, 0.5, log_weights=5 * draws) == 3
    assert cs.quantile([1.0, 2.0, 3.0], 0.5, log_weights=-5 * draws) == 1
    x = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert cs.hpd(x, chain_axis=1, weights=cs.Draws(x, chain_axis=1) == 2) == (2, 2)


def test_unweighted_draws_convert_to_arrays():
    draws = cs.Draws([1.0, 2.0, 6.0])
    assert_array_equal(np.asarray(draws), [[1, 2, 6]])
    assert np.mean(draws) == 3


@pytest.mark.parametrize(
    ("change", "bounds", "period"),
    [
        (lambda x: x + 1, (1, 361), 360),
        (lambda x: 1 - x, (-359, 1), 360),
        (lambda x: -x / 2, (-180, 0), 180),
        (np.radians, (0, 2 * np.pi), 2 * np.pi),
        (lambda x: np.degrees(np.deg2rad(x)), (0, 360), 360),
        (lambda x: x * 0, None, None),
        (lambda x: 1 / x, None, None),
        (lambda x: x + x, None, None),
        (np.exp, None, None),
        (lambda x: x.map(np.negative), None, None),
        (lambda x: x.map(np.sqrt, bounds=(0, None), period=19), (0, np.inf), 19),
    ],
)
def test_bounds_and_period_follow_shifts_and_scalings(change, bounds, period):
    result = change(cs.Draws([10.0, 350.0], bounds=(0, 360), period=360))
    assert (result.bounds, result.period) == (bounds, period)


def test_indexing_keeps_bounds_and_period():
    draws = cs.Draws(np.ones((100, 3)), bounds=([0, -1, -2], None), period=[None, 7, 8])
    assert (draws[0].period, draws[2].period, draws[2].bounds) == (None, 8, (-2, np.inf))
    assert_array_equal(draws[[2, 1]].bounds[0], [-2, -1])
    assert_array_equal((draws[1] * [1, -2]).period, [7, 14])


def test_scaled_float32_draws_stay_within_their_bounds():
    scaled = cs.Draws(np.float32([0, 1]), bounds=(0, 1)) * 0.1
    assert float(scaled.values.max()) <= scaled.bounds[1] == 0.1


def test_integers_do_not_wrap_and_events_add_up():
    counts = cs.Draws(np.array([[1, 200], [3, 100], [0, 0]], np.uint8))
    assert_array_equal((counts[0] - counts[1]).values, [[-199, -97, 0]])
    assert_array_equal(((counts[0] > 0) + (counts[1] > 0)).values, [[2, 2, 0]])
    assert_array_equal(((counts > 0) @ [True, True]).values, [[2, 2, 0]])
    assert np.exp(counts).values.dtype == np.float64


def test_a_comparison_with_nan_is_unknown_and_not_false():
    draws = cs.Draws([1.0, np.nan, -1.0])
    assert_array_equal((draws > 0).values, [[1, np.nan, 0]])
    assert_array_equal((~(draws > 0) & (draws < 5)).values, [[0, np.nan, 1]])
    assert_array_equal(np.where(draws > 0, 1, 2).values, [[1, np.nan, 2]])
    assert_array_equal(np.where(np.isnan(draws), 0, draws).values, [[1, 0, -1]])


def test_masks_travel():
    draws = cs.Draws(np.ma.masked_less([[1.0, 1.0], [-1.0, 4.0], [9.0, 9.0]], 0))
    assert cs.hpd(np.sqrt(draws)[0], 1.0) == (1, 3)
    assert cs.hpd(draws @ [1, 1], 1.0) == (2, 18)
    assert cs.hpd(draws[0].map(math.sqrt), 1.0) == (1, 3)
    with pytest.raises(TypeError, match="mask"):
        np.asarray(draws)


@pytest.mark.parametrize("function", [max, lambda v: v[0] / v.sum(), lambda v: np.outer(v, v)])
def test_map_sees_one_draw_at_a_time(rng, function):
    draws = cs.Draws(rng.random((2, 3, 3)), chain_axis=0)
    assert_array_equal(draws.map(function).values, each_draw(function, draws))


def test_map_calls_the_function_once_for_each_draw_in_order(rng):
    x = np.r_[rng.random(5000), 1e9]
    draws, seen = cs.Draws(x), []
    draws.map(lambda v: seen.append(v) or v)
    assert_array_equal(seen, x)
    # On all the draws at once, the last would change the others.
    capped = draws.map(lambda v: v / np.max(v) if np.any(v > 100) else v)
    assert_array_equal(capped.values, [np.minimum(x, 1)])


def test_map_does_not_wrap_small_integers():
    assert cs.Draws(np.int8([100, 120])).map(lambda v: v * 2).values.tolist() == [[200, 240]]


def test_map_needs_results_of_one_shape():
    with pytest.raises(ValueError, match="same shape"):
        cs.Draws([1, 2]).map(np.ones)


def test_unequal_chains_are_padded_in_values_and_nowhere_else():
    draws = cs.Draws([[1.0, 2, 3], [4.0]], chain_axis=0, weights=[[1, 1, 2], [4]])
    assert draws.values.tolist() == [[1, 2, 3], [4, None, None]]
    assert np.isnan(draws.values.data[1, 1:]).all()
    assert draws.weights.tolist() == [[1, 1, 2], [4, 0, 0]]
    rebuilt = cs.Draws(draws.values, chain_axis=0, weights=draws.weights)
    assert cs.hpd(rebuilt, 0.7) == cs.hpd(draws, 0.7) == (3, 4)
    assert np.mean(cs.Draws([[1, 2, 3], [6]], chain_axis=0)) == 3


def test_draws_are_not_an_index():
    vector, choice = cs.Draws(np.ones((100, 2))), cs.Draws(np.arange(100) % 2)
    for key in (choice, (..., choice), choice > 0):
        with pytest.raises(IndexError, match="cannot be Draws"):
            vector[key]


def test_a_constant_with_a_mask_is_refused():
    draws, constant = cs.Draws(np.ones((100, 2))), np.ma.array([1, 2], mask=[0, 1])
    with pytest.raises(TypeError, match="masked"):
        draws * constant


def test_a_vectorized_map_is_called_once_and_must_keep_the_draws(rng):
    draws = cs.Draws(rng.random((2, 5, 3)), chain_axis=0)
    summed = draws.map(lambda v: v.sum(axis=1), vectorized=True)
    assert_array_equal(summed.values, draws.values.sum(axis=2))
    with pytest.raises(ValueError, match="leading axis"):
        draws.map(np.sum, vectorized=True)


def test_the_input_is_never_written_to():
    x = np.ones((100, 2))
    draws = cs.Draws(x)
    draws += 1
    with pytest.raises(ValueError, match="read-only"):
        cs.Draws(x).map(lambda v: v.fill(0))
    with pytest.raises(TypeError, match="plain call"):
        np.exp(draws, out=x)
    assert (x == 1).all() and x.flags.writeable and (draws.values == 2).all()


def test_misuse_is_explained():
    draws = cs.Draws(np.ones((100, 2)))
    with pytest.raises(TypeError, match="probability"):
        assert 0 < draws[0] < 1
    with pytest.raises(IndexError, match="not among draws"):
        draws[0][10:]
    with pytest.raises(IndexError, match="not among draws"):
        draws[2]
    with pytest.raises(ValueError, match="parameter axes"):
        draws + np.ones(100)
    with pytest.raises(ValueError, match="leave out axis"):
        cs.hpd(draws, axis=0)


def test_draws_pickle():
    draws = cs.Draws([1.0, 2.0], weights=[1, 3], bounds=(0, None), period=5)
    copy = pickle.loads(pickle.dumps(draws))
    assert repr(copy) == "<Draws: 1 chain of 2 draws, weighted, bounds (0.0, inf), period 5>"
    assert cs.hpd(copy, 0.5) == (2, 2)


def test_weights_may_be_computed_from_padded_values():
    draws = cs.Draws([[1.0, 2, 3], [4.0]], chain_axis=0)
    assert cs.Draws(draws, weights=draws.values**2).weights.tolist() == [[1, 4, 9], [16, 0, 0]]
