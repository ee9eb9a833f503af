"""`Interval`, the errors for bad input, and the settings."""

import pickle

import numpy as np
import pytest

import credspan as cs
from support import run_python

X = np.arange(200.0)


def test_an_interval_is_an_immutable_pair():
    interval = cs.eti(np.arange(101.0), 0.9)
    assert (interval[0], interval[-1], len(interval), interval.width) == (5, 95, 2, 90)
    assert np.asarray(interval).tolist() == [5, 95]
    assert 5 in interval
    assert 95.5 not in interval
    assert pickle.loads(pickle.dumps(interval)) == interval
    with pytest.raises(AttributeError):
        interval.lower = 0


def test_contains_broadcasts_and_in_refuses_to():
    interval = cs.hpd(np.c_[X, -X, X * np.nan], 1)
    assert interval.contains(3).tolist() == [True, False, False]
    np.testing.assert_array_equal(interval.width, [199, 199, np.nan])
    with pytest.raises(ValueError, match="contains"):
        _ = 3 in interval


def test_named_parameters():
    interval = cs.hpd({"a": X, "angle": [350.0, 10.0]}, 1, period={"angle": 360})
    assert interval["a"] == (0, 199)
    assert interval["a"].period is None
    assert interval.width == {"a": 199, "angle": 20}
    assert interval.contains({"a": -1, "angle": 0}) == {"a": False, "angle": True}
    assert np.asarray(interval).tolist() == [[0, 350], [199, 10]]


def test_hdi_is_hpd():
    assert cs.hdi is cs.hpd


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: cs.hpd(X, 95), ValueError, "0.95"),
        (lambda: cs.hpd(X, 0.0), ValueError, r"\(0, 1\]"),
        (lambda: cs.eti(X, np.nan), ValueError, "prob"),
        (lambda: cs.hpd(X, []), ValueError, "prob"),
        (lambda: cs.hpd(X, "0.9"), TypeError, "prob"),
        (lambda: cs.quantile(X, -0.1), ValueError, r"\[0, 1\]"),
        (lambda: cs.eti(X, method="nearest"), ValueError, "inverted_cdf"),
        (lambda: cs.eti(X, method="linear", weights=X), ValueError, "weights"),
        (lambda: cs.hpd(np.array([])), ValueError, "empty"),
        (lambda: cs.hpd(3.0), ValueError, "single number"),
        (lambda: cs.hpd(X + 1j), TypeError, "complex"),
        (lambda: cs.hpd(np.array(["1", "2"])), TypeError, "text"),
        (lambda: cs.hpd(X.astype("M8[D]")), TypeError, "datetime"),
        (lambda: cs.hpd(X, axis=1), ValueError, "axis"),
        (lambda: cs.hpd(X, hdi_prob=0.9), TypeError, "hdi_prob"),
        (lambda: cs.hpd(X, nan_policy="drop"), ValueError, "omit"),
        (lambda: cs.hpd(X, weights=-X), ValueError, "negative"),
        (lambda: cs.hpd(X, weights=X * np.nan), ValueError, "NaN"),
        (lambda: cs.hpd(X, weights=X * 0), ValueError, "zero"),
        (lambda: cs.hpd(X, weights=X[1:]), ValueError, "per draw"),
        (lambda: cs.hpd(X, weights=X, log_weights=X), ValueError, "both"),
        (lambda: cs.hpd(X, period=0), ValueError, "period"),
        (lambda: cs.hpd(np.broadcast_to(1.0, 2**33)), ValueError, "limit"),
    ],
)
def test_bad_input_names_its_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_environment_sets_the_back_end_and_threads():
    code = "import credspan; credspan.show_config()"
    shown = run_python(code, CREDSPAN_SIMD="scalar", CREDSPAN_THREADS="1").stdout
    assert "back end: scalar" in shown
    assert "Threads: 1" in shown
    assert "CREDSPAN_SIMD=mmx" in run_python(code, CREDSPAN_SIMD="mmx").stderr
    assert "CREDSPAN_THREADS must" in run_python(code, CREDSPAN_THREADS="two").stderr


def test_arrays_need_no_heavy_import():
    code = """
        import sys, credspan
        credspan.hpd([1.0, 2.0], weights=[1, 2])
        print(*sorted({"scipy", "emcee", "pandas", "xarray", "matplotlib"} & set(sys.modules)), "!")
    """
    assert run_python(code).stdout == "!\n"


def test_every_public_name_resolves():
    assert all(hasattr(cs, name) for name in cs.__all__)
    assert not hasattr(cs, "nothing")
