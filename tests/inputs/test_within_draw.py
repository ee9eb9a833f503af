"""NumPy's functions on Draws equal a loop over the draws."""

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs
from credspan._data.draws.batch import Batch

REDUCTIONS = [np.sum, np.prod, np.mean, np.median, np.std, np.var, np.min, np.max, np.any, np.all]


def rank(x, axis=None):
    return (
        x.rank(axis) if isinstance(x, cs.Draws) else stats.rankdata(x, axis=axis).reshape(x.shape)
    )


def calls(rng, shape):
    """Every supported function, with random arguments that fit one draw of this shape."""
    ndim = len(shape)
    axis = int(rng.integers(-ndim, ndim))
    maybe = axis if rng.random() < 0.6 else None
    several = tuple(rng.permutation(ndim)[: rng.integers(1, ndim + 1)].tolist())
    keep, order = bool(rng.integers(2)), rng.permutation(ndim).tolist()
    other, vector = rng.normal(size=shape), rng.normal(size=shape[-1])
    picks = rng.integers(-shape[0], shape[0], 4)
    for f in REDUCTIONS:
        yield f.__name__, lambda x, f=f: f(x, maybe)
        yield f.__name__, lambda x, f=f: f(x, axis=several, keepdims=keep)
    for f in (np.argmin, np.argmax):
        yield f.__name__, lambda x, f=f: f(x, maybe, keepdims=keep)
    for name in ("sum", "mean", "min", "max", "argmin", "argmax", "cumsum"):
        yield name, lambda x, name=name: getattr(x, name)(maybe)
    yield from {
        "ddof": lambda x: np.std(x, axis=axis, ddof=1),
        "rank": lambda x: rank(x, maybe),
        "diff": lambda x: np.diff(x, axis=axis),
        "second diff": lambda x: np.diff(np.concatenate([x, x * x], axis), 2, axis),
        "sort": lambda x: np.sort(x, maybe),
        "concatenate": lambda x: np.concatenate([other, x, -x], maybe),
        "stack": lambda x: np.stack([x, other], axis),
        "reshape": lambda x: np.reshape(x, (-1, shape[0])),
        "reshape F": lambda x: np.reshape(x, (shape[-1], -1), order="F"),
        "transpose": lambda x: np.transpose(x, order),
        "T": lambda x: x.T,
        "dot": lambda x: np.dot(x, vector),
        "dot with a number": lambda x: np.dot(2, x),
        "where": lambda x: np.where(x > 0, x, other),
        "index": lambda x: x[picks, ..., None],
        "index by a matrix": lambda x: x[picks.reshape(2, 2)],
        "index by a mask": lambda x: x[other > -1],
        "share": lambda x: x / np.sum(abs(x) + 1),
    }.items()


def random_chains(rng):
    shape = tuple(rng.choice([2, 3, 3, 9], rng.integers(1, 4)).tolist())
    lengths = [5, 5, 5] if rng.random() < 0.5 else [6, 2, 7]
    rows = rng.normal(size=(15, *shape))
    if rng.random() < 0.5:
        rows = np.round(rows).astype(rng.choice([float, int]))  # ties and zeros
    return rows, np.cumsum(lengths)[:-1]


def end_to_end(draws):
    block = draws.block
    return np.ma.array(block.values, mask=block.mask).reshape(15, *draws.shape)


@pytest.mark.parametrize("seed", range(16))
def test_each_function_equals_a_loop_over_draws(seed):
    rng = np.random.default_rng(seed)
    rows, ends = random_chains(rng)
    weights = np.split(rng.random(15), ends) if seed % 2 else None
    mask = rng.random(rows.shape) < (0.5 / rows[0].size if seed % 4 > 1 else 0)
    draws = cs.Draws(np.split(np.ma.array(rows, mask=mask), ends), chain_axis=0, weights=weights)
    whole = ~mask.reshape(15, -1).any(axis=1)
    for name, call in calls(rng, rows.shape[1:]):
        result = call(draws)
        found = end_to_end(result)
        assert result.chain_lengths == draws.chain_lengths
        assert_array_equal(result.weights, draws.weights)
        assert not np.ma.is_masked(found[whole]), name
        # A value that is not masked must not depend on those that are.
        for hidden in (-9, 9):
            expected = np.array([call(row) for row in np.where(mask, hidden, rows)], float)
            assert found.shape == expected.shape, name
            shown = ~np.ma.getmaskarray(found)
            assert_allclose(found.data[shown], expected[shown], 1e-9, 1e-12, err_msg=name)


def refuse_to_compute(*args, **keywords):
    raise AssertionError("a lazy input was computed")


@pytest.mark.parametrize("seed", [0, 1, 5])
def test_each_function_stays_lazy_and_equals_its_result_in_memory(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(2, 6, *[(4,), (3, 2)][seed % 2]))
    x = np.ma.masked_greater(x, 1.8) if seed else x
    lazy = cs.Draws(da.from_array(x, (1, 6, 2, 2)[: x.ndim], asarray=False), chain_axis=0)
    for name, call in calls(rng, x.shape[2:]):
        with dask.config.set(scheduler=refuse_to_compute):
            result = call(lazy).values
        found, expected = result.compute(scheduler="sync"), call(cs.Draws(x, chain_axis=0)).values
        assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected), name)
        assert_allclose(np.ma.filled(found, 0), np.ma.filled(expected, 0), 1e-9, err_msg=name)


def test_a_mask_in_memory_survives_lazy_arithmetic():
    masked = cs.Draws(np.ma.masked_greater([1.0, 2.0, 99.0], 9))
    assert cs.hpd(masked + cs.Draws(da.zeros(3)), 1).upper.compute() == 2


def test_only_the_results_that_depend_on_a_masked_value_are_masked():
    draws = cs.Draws(np.ma.masked_equal([[[1, 0, 3], [4, 5, 6]]], 0), axis=0)
    assert draws.sum(1).values.tolist() == [[[None, 15]]]
    assert draws[0].cumsum().values.tolist() == [[[1, None, None]]]


def test_the_expected_loss_of_two_normal_arms():
    arms = cs.Draws(np.random.default_rng(0).normal(size=(40_000, 2)))
    assert_allclose(cs.mean(np.max(arms) - arms).value, 1 / np.sqrt(np.pi), atol=0.015)


@pytest.mark.parametrize("length", [3, 40])
def test_a_nan_makes_positions_ranks_and_events_unknown(length):
    x = np.tile(np.arange(length, dtype=float), (2, 1))
    x[1, 1] = np.nan
    draws = cs.Draws(x, axis=0)
    assert_array_equal(draws.argmax().values, [[length - 1, np.nan]])
    assert_array_equal(draws.rank().values, [[x[0] + 1, np.full(length, np.nan)]])
    assert_array_equal(np.any(draws < 0).values, [[0, np.nan]])


def test_small_integers_do_not_wrap():
    counts = cs.Draws(np.uint8([[200, 100], [0, 255]]))
    assert np.sum(counts).values.tolist() == [[300, 255]]
    assert np.diff(counts).values.tolist() == [[[-100], [255]]]


def test_rearranging_keeps_bounds_and_periods():
    draws = cs.Draws(np.ones((9, 2, 1)), axis=0, period=[[7], [8]], bounds=([[0], [-1]], None))
    assert draws.T.period.tolist() == np.reshape(draws, (1, 2)).period.tolist() == [[7, 8]]
    joined = np.concatenate([draws[:, 0], [5]])
    assert (joined.period.tolist(), joined.bounds[0].tolist()) == ([7, 8, 0], [0, -1, -np.inf])
    assert np.stack([draws[1, 0], draws[0, 0]]).period.tolist() == [8, 7]
    assert np.sum(draws).period is None


@pytest.mark.parametrize("function", [np.ptp, np.flip, np.nansum, np.argsort, np.linalg.norm])
def test_other_functions_are_refused_unless_the_draws_are_scalars(function):
    x = np.random.default_rng(0).normal(size=(100, 2))
    with pytest.raises(TypeError, match=r"\.map.*\.values"):
        function(cs.Draws(x))
    assert_allclose(function(cs.Draws(x)[0]), function(x[None, :, 0]))


def test_arguments_that_would_reach_the_draw_axes_are_refused():
    draws = cs.Draws(np.ones((100, 2)))
    for axis in (1, -2):
        with pytest.raises(ValueError, match="counts the parameter axes"):
            np.sum(draws, axis)
    with pytest.raises(ValueError, match=r"credspan\.mean"):
        draws.mean("draw")
    with pytest.raises(TypeError, match="where"):
        np.sum(draws, where=[True, False])


@pytest.mark.parametrize("shape", [(240,), (60,), (4, 60), (60, 4), (240, 3)])
def test_an_array_as_long_as_the_draws_is_ambiguous(shape):
    draws, array = cs.Draws(np.ones((4, 60)), chain_axis=0), np.ones(shape)
    for combine in (np.add, np.greater, lambda a, b: np.where(a > 0, b.tolist(), 0)):
        with pytest.raises(ValueError, match=r"wrap it in Draws.*draws\[None\]"):
            combine(draws, array)
    assert (draws[None] + np.ones(240)).shape == (240,)
    assert (draws + np.ones(4)).shape == (4,)


def test_padding_that_would_dwarf_the_draws_is_refused():
    draws = cs.Draws([np.ones(100_000), *np.ones((2000, 2))], chain_axis=0)
    with pytest.raises(ValueError, match="times their memory"):
        _ = draws.values
    assert np.asarray(draws).shape == (1, 104_000)


FOR_ONE_DRAW = [
    lambda s, v: np.sum(s) + np.mean(v) + s.max(),
    lambda s, v: s * np.arange(7.0),
    lambda s, v: np.concatenate([[s, 1.0], v])[[0, 0, 3]],
    lambda s, v: np.append(v, s),
    lambda s, v: np.outer(v, [1, 2]).reshape(-1).dot(np.ones(6)),
    lambda s, v: np.linalg.solve(np.linalg.cholesky(np.outer(v, v) + np.eye(3)), v),
    lambda s, v: np.linalg.norm(np.cumprod(v)) + np.take(v, [1]) + np.zeros_like(v) + np.size(s),
]


@pytest.mark.parametrize("function", FOR_ONE_DRAW)
def test_a_batch_equals_a_loop_over_its_rows(function):
    rng = np.random.default_rng(0)
    s, v = rng.normal(size=7), rng.normal(size=(7, 3))
    assert_allclose(function(Batch(s), Batch(v)).rows, list(map(function, s, v)))


@pytest.mark.parametrize("function", [np.asarray, np.ptp, float, bool, list, stats.norm.cdf])
def test_nothing_sees_across_a_batch(function):
    with pytest.raises(TypeError):
        function(Batch(np.ones(5)))
