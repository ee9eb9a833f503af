"""A function written for one draw gives the same in a batch as in a loop."""

import math

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs

SIZE = 32  # as many as the rows on which a model is first tried, and as the draws made here
X = np.random.default_rng(0).normal(size=(SIZE, SIZE))
PRIORS = {"a": stats.norm(), "v": stats.norm(np.zeros(SIZE))}

BATCHED = {
    "scalar times data": lambda a: a * X[0],
    "vector and scalar": lambda a, v: a + v,
    "sum": lambda v: np.sum(v) + v.mean(),
    "sum of a scalar": lambda a: np.sum(a),
    "first": lambda v: v[0] - v[-1],
    "gather": lambda v: v[np.arange(SIZE)[::-1]],
    "products": lambda v: X @ v + v @ X + v @ v,
    "outer": lambda v: v[:, None] - v,
    "length": lambda a, v: a * np.ones(len(v)),
    "list": lambda a, v: [a, v[1], 2.0],
    "choice": lambda a, v: np.where(v > a, special.expit(v), 0),
    "event": lambda a, v: (a > 0) & (v[0] > 0),
    "constant": lambda a: X[0],
    "copies": lambda a, v: np.repeat(a, SIZE) + np.tile(v[:2], 16) + np.broadcast_to(a, SIZE),
    "moves": lambda v: np.roll(v, 1) + np.flip(v) + np.repeat(v[:2], [2, 30]),
    "methods": lambda v: v.copy().clip(-1, 1).ravel() * v.std(ddof=1) + v[:3].prod() + v.dot(v),
    "diagonals": lambda v: np.diag(v) + np.diag(v[1:], 1) + np.diag(np.outer(v, v)),
    "table": lambda v: np.interp(v, [-1, 0, 1], [3, 1, 2], left=0),
    "axes": lambda v: np.squeeze(np.expand_dims(v, 0)),
    "polynomials": lambda a, v: np.polyval(v[:3], X[0]) + np.polyval([1, 2], a),
}


def guarded(a):
    try:
        return float(a)
    except TypeError:
        return 0.0


def in_place(v):
    other = v
    other += 1
    return v


def root_or_zero(a):
    try:
        return np.linalg.cholesky(np.eye(2) * (a + 2.5))[0, 0]
    except np.linalg.LinAlgError:
        return 0.0


def capped_quietly(a):
    try:
        return 0.0 if 0.3 < a < 0.32 else a
    except TypeError:
        return a


LOOPED = {
    "branch": lambda a: a if a > 0 else 0.0,
    "math": lambda a: math.exp(a),
    "array": lambda a: np.array([a, 1.0]),
    "builtin max": lambda v: max(v),
    "softmax": lambda v: special.softmax(v),
    "type test": lambda a: a * np.isscalar(a),
    "caught error": guarded,
    "caught error that seldom matters": capped_quietly,
    "in place": in_place,
}
RARE = {
    "error caught for a few rows": root_or_zero,
    "type test that matters in a tail": lambda a: min(a, 2.4) if np.isscalar(a) else a,
    "largest beside a NaN": lambda a, v: np.argmax(np.stack([np.sqrt(a**2 - 1e-4), v[0]])),
    "added events": lambda a, v: 1.0 * ((a > 1) + (v[0] > 1)),
    "NaN in a condition": lambda a: np.where(np.sqrt(a + 2.2) > 1, 1.0, 2.0),
}


@pytest.mark.parametrize("name", [*BATCHED, *LOOPED, *RARE])
def test_the_result_is_that_of_the_loop(name, caplog):
    function = (BATCHED | LOOPED | RARE)[name]
    model = cs.Model(PRIORS, derived={"d": function})
    for count in (SIZE, 1, 500):
        draws = {k: d.values[0] for k, d in model.sample_prior(count, seed=1).items()}
        takes = function.__code__.co_varnames[: function.__code__.co_argcount]
        with np.errstate(invalid="ignore"):
            expected = [function(*(draws[k][i].copy() for k in takes)) for i in range(count)]
        np.testing.assert_allclose(draws["d"], expected, atol=1e-12)
    if name not in RARE:
        assert len(caplog.records) == (name in LOOPED)
        assert ("one draw at a time" in repr(model)) == (name in LOOPED)


def test_the_message_names_the_node_and_the_cause(caplog):
    cs.Model({"a": stats.norm(), "b": lambda a: stats.norm(max(a, 0))})
    (record,) = caplog.records
    assert record.message.startswith("The prior of 'b' is computed one draw at a time")
    assert "neither true nor false" in record.message


def test_a_rare_family_is_not_sampled_as_the_usual_one():
    priors = {"a": stats.norm(), "b": lambda a: stats.lognorm(1) if a < 2.6 else stats.gamma(3)}
    with pytest.raises(ValueError, match="'b' is lognorm for most values"):
        cs.Model(priors).sample_prior(1500, seed=1)


def test_one_bad_row_does_not_end_batching(caplog):
    def root(a):
        return np.linalg.cholesky(np.eye(2) * (a + 1))[0, 0]

    model = cs.Model({"a": stats.norm()}, derived={"d": root})
    with pytest.raises(ValueError, match=r"'d' failed at a=-\d.*LinAlgError"):
        model.sample_prior(100, seed=1)
    assert not caplog.records
