"""`logistic_regression`: its inputs, its priors and its stability."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

import credspan as cs
from credspan._sampler import OnFailure
from models import log_densities, target_of


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 2))
    return X, rng.random(700) < special.expit(0.5 + X @ [1, -2])


def test_the_likelihood_is_exact_for_any_predictor(data):
    X, y = data
    beta = np.random.default_rng(1).normal(size=(3, 150)) * np.geomspace(1e-3, 1e9, 150)
    model = cs.logistic_regression(X, y, priors=cs.flat())
    with np.errstate(all="ignore"):
        found = target_of(model).evaluate(beta.T, OnFailure.RAISE).likelihood
    margins = np.where(y, 1, -1)[:, None] * (beta[0] + X @ beta[1:])
    np.testing.assert_allclose(found, special.log_expit(margins).sum(axis=0), rtol=1e-12)


def test_default_priors_follow_the_units(data):
    X, y = data
    plain = cs.logistic_regression(X, y).sample(seed=1, draws=2000)
    scaled = cs.logistic_regression(X * [1e4, 1e-8] + [1.7e9, 0], y).sample(seed=1, draws=2000)
    np.testing.assert_allclose(cs.eti(scaled["x0"] * 1e4), cs.eti(plain["x0"]), atol=0.04)
    np.testing.assert_allclose(cs.eti(scaled["x1"] * 1e-8), cs.eti(plain["x1"]), atol=0.06)


def test_complete_separation():
    x = np.linspace(-1, 1, 20)
    posterior = cs.logistic_regression(x, x > 0).sample(seed=1)
    assert not posterior.notes
    assert 1 < cs.hpd(posterior["x0"]).lower < cs.hpd(posterior["x0"]).upper < 20
    with pytest.raises(ValueError, match="'x0' ran off to infinity"):
        cs.logistic_regression(x, x > 0, priors=cs.flat()).sample(seed=1)


def test_one_prior_can_be_replaced(data):
    mode = cs.logistic_regression(*data, priors={"x0": stats.norm(3, 1e-4)}).map()
    assert mode["x0"] == pytest.approx(3, abs=1e-3)
    assert mode["x1"] < -2


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frames(data, library):
    X, y = data
    frame = pytest.importorskip(library).DataFrame({"a": X[:, 0], "self": X[:, 1] > 0, "y": y})
    expected = cs.logistic_regression(np.c_[X[:, 0], X[:, 1] > 0], y, ["a", "self"]).map()
    assert cs.logistic_regression(frame[["a", "self"]], frame["y"]).map() == pytest.approx(expected)
    assert list(cs.logistic_regression(frame["a"], frame[["y"]]).priors) == ["intercept", "a"]


def test_the_priors_and_outcomes_are_what_the_model_says(data):
    X, y = data
    model = cs.logistic_regression(X + 50, y, ["a", "y"])
    values, prior, likelihood = log_densities(model, 3)
    (outcomes, distribution) = model.observed["y_"]
    for row in range(3):
        at = {name: rows[row] for name, rows in values.items()}
        priors = model.priors | {"intercept": model.priors["intercept"](a=at["a"], y=at["y"])}
        assert prior[row] == pytest.approx(sum(priors[name].logpdf(at[name]) for name in at))
        assert likelihood[row] == pytest.approx(distribution(**at).logpmf(outcomes).sum())
    draws = model.sample_prior(2000, seed=1)
    at_means = draws["intercept"] + np.stack([draws["a"], draws["y"]]) @ (X + 50).mean(axis=0)
    np.testing.assert_allclose(cs.eti(at_means, 0.68), [-2.5, 2.5], atol=0.3)
    new = model.predict(
        {name: np.full(400, b) for name, b in [("intercept", -50), ("a", 1), ("y", 0)]}
    )
    np.testing.assert_allclose(cs.mean(new["y_"]).value, special.expit(X[:, 0]), atol=0.15)


@pytest.mark.parametrize("form", ["list", "array", "pandas", "category", "polars", "enum"])
def test_categories_are_indicator_columns(data, form):
    X, y = data
    town = np.array(["York", "Bath", "Leeds"])[np.digitize(X[:, 1], [-0.5, 0.5])]
    frame, levels = (
        {"x": X[:, 0], "town": town.tolist() if form == "list" else town},
        ["Leeds", "York"],
    )
    if form in ("pandas", "category"):
        frame = (pd := pytest.importorskip("pandas")).DataFrame(frame)
    elif form in ("polars", "enum"):
        frame = (pl := pytest.importorskip("polars")).DataFrame(frame)
    if form in ("category", "enum"):
        order, levels = ["Hull", "York", "Leeds", "Bath"], ["Leeds", "Bath"]
        kind = pl.Enum(order) if form == "enum" else pd.CategoricalDtype(order)
        frame = frame.cast({"town": kind}) if form == "enum" else frame.astype({"town": kind})
    by_hand = {"x": X[:, 0]} | {f"town[{level}]": town == level for level in levels}
    found, expected = (log_densities(cs.logistic_regression(each, y)) for each in (frame, by_hand))
    assert list(found[0]) == list(expected[0])
    np.testing.assert_allclose(found[1:], expected[1:])


def test_a_categorical_column_has_one_name_for_all_its_coefficients():
    X, y = {"town": ["a", "b", "c", "a"]}, [0, 1, 1, 1]
    model = cs.logistic_regression(X, y, priors={"town": stats.norm(9, 0.1)}, intercept=False)
    draws = model.sample_prior(50, seed=1)
    assert list(draws) == ["town[a]", "town[b]", "town[c]", "y"]
    np.testing.assert_allclose(cs.mean(draws["town"]).value, [9, 9, 9], atol=0.1)


def test_the_model_pickles(data):
    model = cs.logistic_regression(*data)
    assert pickle.loads(pickle.dumps(model)).map() == model.map()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, 2, 1]}, "binary.*1, 2.*y == 2"),
        ({"y": [0.2, 0, 1]}, "binary"),
        ({"y": ["no", "yes", "no"]}, "no, yes.*binary"),
        ({"y": [0, None, 1]}, "y is missing.*row 1"),
        ({"y": [0, 1]}, "each of the 3 rows"),
        ({"X": {"dose": ["1", "2.5", "n/a"]}}, "'dose'.*'1' reads as a number.*'n/a' does not"),
        ({"X": {"town": ["a", None, "b"]}}, "'town'.*missing in row 1"),
        ({"X": {"town": ["a", "b", np.nan]}}, "'town'.*missing in row 2"),
        ({"X": {"town": ["a", "a", "a"]}}, "'town'.*categories, not 1"),
        ({"X": [1, 2, np.inf]}, "row 2"),
        ({"X": np.ma.masked_equal([[1], [2], [3]], 2)}, "row 1"),
        ({"X": [1, 1, 1]}, "constant"),
        ({"X": []}, "empty"),
        ({"names": ["a", "b"]}, "2 names"),
        ({"names": ["intercept"]}, "distinct"),
        ({"priors": {"slope": cs.flat()}}, "'slope'"),
        ({"priors": cs.flat(shape=2)}, "one number"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        cs.logistic_regression(**{"X": [1, 2, 3], "y": [0, 1, 0]} | arguments)


def test_rows_that_are_labelled_in_another_order_are_refused(data):
    pd = pytest.importorskip("pandas")
    X, y = pd.DataFrame(data[0], columns=["a", "b"]), pd.Series(data[1])
    with pytest.raises(ValueError, match="X and y have the same row labels in another order"):
        cs.logistic_regression(X.sort_values("a"), y)
    with pytest.raises(ValueError, match="column 'a' of X and column 'b' of X"):
        cs.logistic_regression({"a": X["a"], "b": X["b"][::-1]}, y)
    outcomes, _ = cs.logistic_regression(X[::-1], y[::-1]).observed["y"]
    assert list(outcomes) == list(y[::-1])
