"""A summary's columns are those of the single functions."""

import pickle

import numpy as np
import pytest
from scipy import stats

import credspan as cs
from chains import autoregressive

SHAPE = (3, 501, 2)
INPUTS = {
    "plain": lambda x, rng: (x, {}),
    "float32": lambda x, rng: (x.astype("f4"), {}),
    "counts": lambda x, rng: (np.exp(x).astype(int), {}),
    "booleans": lambda x, rng: (x > 0.5, {}),
    "two peaks": lambda x, rng: (x + 9 * (rng.random(SHAPE) < 0.4), {}),
    "weighted": lambda x, rng: (x, {"weights": rng.exponential(size=SHAPE[:2])}),
    "independent": lambda x, rng: (x, {"weights": rng.random(SHAPE[:2]), "independent": True}),
    "masked": lambda x, rng: (np.ma.masked_greater(x, 1.5), {}),
    "omitted": lambda x, rng: (np.where(x > 2, np.nan, x), {"nan_policy": "omit"}),
    "infinite": lambda x, rng: (np.where(x > 1.5, np.inf, x), {}),
    "angles": lambda x, rng: (50 * x % 360, {"period": 360}),
    "weighted angles": lambda x, rng: (x + 3, {"period": 6.0, "weights": rng.random(SHAPE[:2])}),
    "bounded": lambda x, rng: (x**2, {"bounds": (0, None)}),
    "constant": lambda x, rng: (np.full(SHAPE, 0.1), {}),
}


@pytest.mark.parametrize("kind", ["hpd", "eti"])
@pytest.mark.parametrize("name", INPUTS)
def test_columns_equal_the_single_functions(name, kind):
    rng = np.random.default_rng(0)
    draws, options = INPUTS[name](np.moveaxis(autoregressive(rng, 0.5, (2, 3, 501)), 0, -1), rng)
    options["chain_axis"] = 0
    before = draws.copy()
    s = cs.summary(draws, 0.9, kind, **options)
    lower, upper = getattr(cs, kind)(draws, 0.9, **options)
    errors = cs.mcse(draws, kind, 0.9, **options)
    expected = {
        "mean": cs.mean(draws, **options).value,
        "median": cs.quantile(draws, 0.5, **options),
        "mode": cs.mode(draws, **options),
        "lower": lower,
        "upper": upper,
        "mcse_lower": errors.lower,
        "mcse_upper": errors.upper,
        "pieces": [len(region) for region in cs.hpd_region(draws, 0.9, **options)],
        "ess_bulk": cs.ess(draws, **options),
        "ess_tail": cs.ess(draws, "tail", **options),
        "rhat": cs.rhat(draws, **options),
    }
    for column, values in expected.items():
        np.testing.assert_array_equal(s[column], values, column)
    np.testing.assert_array_equal(draws, before)
    assert all(form() for form in (s.to_text, s.to_html, s.to_markdown, s.to_latex, s.to_json))


def test_standard_deviations():
    rng = np.random.default_rng(0)
    draws = rng.normal(1e9, 1, 20_000)
    assert cs.summary(draws)["sd"] == pytest.approx(draws.std(ddof=1))
    weights = rng.random(20_000)
    expected = np.sqrt(np.cov(draws, aweights=weights))
    assert cs.summary(draws, weights=weights)["sd"] == pytest.approx(expected)
    assert cs.summary(rng.normal(0, 10, 20_000) % 360, period=360)["sd"] == pytest.approx(10, 0.02)


def test_booleans():
    row = cs.summary({"on": np.random.default_rng(0).random(4000) < 0.3})["on"]
    assert row["mean"] == pytest.approx(0.3, abs=0.02)
    assert (row["mode"], row["lower"], row["upper"]) == (0, 0, 1)
    assert row["ess_bulk"] > 3000


def test_rows_are_named_by_element():
    rng = np.random.default_rng(0)
    s = cs.summary({"mu": rng.normal(size=500), "Sigma": rng.normal(size=(500, 1, 2))}, axis=0)
    assert s.names == ["mu", "Sigma[0,0]", "Sigma[0,1]"]
    assert cs.summary(rng.normal(size=(500, 2)), names=["a", "b"]).names == ["a", "b"]
    with pytest.raises(KeyError, match="did you mean 'lower'"):
        s["lowr"]


def test_dask_gives_the_same_summary():
    da = pytest.importorskip("dask.array")
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(1000, 5)) + 9 * (rng.random((1000, 5)) < 0.5)
    assert str(cs.summary(da.from_array(draws, (300, 2)))) == str(cs.summary(draws))


def test_a_summary_pickles_and_cannot_be_changed_by_accident():
    s = cs.summary(np.random.default_rng(0).normal(size=(100, 2)))
    text = str(s)
    s["lower"][:] = 0
    s.notes.clear()
    assert str(pickle.loads(pickle.dumps(s))) == str(s) == text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prob": 95}, "0.95"),
        ({"prob": [0.5, 0.5]}, "twice"),
        ({"kind": "hdr"}, "'hpd' or 'eti'"),
        ({"names": ["a"]}, "one entry per parameter"),
        ({"bounds": (0, None)}, "outside"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cs.summary(np.random.default_rng(0).normal(size=(100, 2)), **options)


def test_extreme_draws_and_weights_never_fail():
    rng = np.random.default_rng(0)
    pools = ([0, 1, np.inf, -np.inf], [-1.7e308, 1.7e308, 0, 5e-324], [0, 0, 0, 1], [1, 1 + 3e-16])
    for _ in range(300):
        shape = rng.choice([1, 5]), rng.choice([1, 3, 4, 9, 10, 17, 40])
        draws = rng.choice(pools[rng.integers(4)], shape)
        log_weights = rng.normal(size=shape) * rng.choice([0, 1, 300])
        prob, kind = rng.choice([1e-9, 0.3, 0.95, 1]), str(rng.choice(["hpd", "eti"]))
        s = cs.summary(draws, prob, kind, chain_axis=0, log_weights=log_weights)
        assert s["lower"] <= s["upper"]
        assert max(map(len, str(s).split("\n"))) <= 100
        assert "nan" not in s.to_latex(notes=False)


def test_a_flat_exact_posterior_is_not_printed_as_a_limit():
    assert "<" not in str(cs.summary(stats.uniform(-6, 12), 0.9))
    assert "<" in str(cs.summary(stats.beta(1, 12), 0.9))
