"""Several levels, `ref` and `rope`, exact posteriors, and the options of the printed forms."""

import json
import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import credspan as cs
from credspan._summary import interval_texts

PRINTED = ["to_text", "to_html", "to_markdown", "to_latex"]
COIN = stats.beta(4, 8)


@pytest.fixture
def draws():
    rng = np.random.default_rng(0)
    return {"tau": rng.gamma(3, size=4000), "theta": rng.normal([0.3, -1], 0.2, (4000, 2))}


@pytest.mark.parametrize("kind", ["region", "hpd", "eti"])
def test_each_level_is_what_it_is_alone(draws, kind):
    both = cs.summary(draws, [0.9, 0.5], kind)
    for at, prob in enumerate(both.prob):
        alone = cs.summary(draws, prob, kind)
        for column in ("lower", "upper", "mcse_lower", "mcse_upper", "pieces"):
            assert_array_equal(both[column][at], alone[column])
            assert both["tau"][column][at] == alone["tau"][column]
        assert_array_equal(both["mean"], alone["mean"])
    for form in PRINTED:
        assert len(re.findall(r"50\\?%", getattr(both, form)())) > 1
    assert json.loads(both.to_json())["parameters"]["tau"]["upper_50"] == both["upper"][1, 0]


def test_ref_and_rope_are_probabilities_of_the_draws(draws):
    weights = np.random.default_rng(1).random(4000)
    s = cs.summary(draws, ref=0.25, rope={"theta[0]": (0.1, None), "tau": (1, 2)}, weights=weights)
    tau, theta = draws.values()
    above = np.average(np.c_[tau, theta] > 0.25, 0, weights)
    within = np.average(np.c_[(tau >= 1) & (tau <= 2), theta[:, 0] >= 0.1], 0, weights)
    assert_allclose([s["p_above"], s["p_rope"]], [above, [*within, np.nan]])
    assert "above 0.25" in str(s) and "<0.01" in str(s) and r"Pr($>$ 0.25)" in s.to_latex()
    assert "p_above" not in cs.summary(draws).columns


def test_ref_and_rope_with_nan_counts_float32_and_angles():
    x = np.array([np.nan, 0, 1, 2, 3])
    assert np.isnan(cs.summary(x, ref=1)["p_above"])
    row = cs.summary(x, ref=1, rope=(1, 3), nan_policy="omit")["x"]
    assert (row["p_above"], row["p_rope"]) == (0.5, 0.75)
    assert cs.summary(np.float32([0.1, 0]), ref=0.1)["p_above"] == 0.5  # float32 0.1 is above 0.1
    row = cs.summary([355.0, 5, 20, 200], period=360, ref=0, rope=(-10, 10))["x"]
    assert (row["p_above"], row["p_rope"]) == (0.5, 0.5)


def test_ref_on_dask(draws):
    lazy = pytest.importorskip("dask.array").from_array(draws["theta"], (1000, 1))
    assert str(cs.summary(lazy, ref=0.2)) == str(cs.summary(draws["theta"], ref=0.2))


def test_exact_posteriors():
    grid = cs.Grid([0, 1, 3], [0, 1, 0])
    posteriors = {"p": COIN, "g": grid, "z": stats.Normal(mu=[0, 1]), "k": stats.poisson(4.5, 1)}
    s = cs.summary(posteriors, ref=0.3, rope={"k": (2, 4.5), "z[1]": (0, 2)})
    assert s.names == ["p", "g", "z[0]", "z[1]", "k"] and not s.notes
    assert_allclose(s["mean"], [1 / 3, 4 / 3, 0, 1, 5.5])
    assert_allclose(s["sd"], [COIN.std(), (7 / 18) ** 0.5, 1, 1, 4.5**0.5])
    assert_allclose(s["p_above"], [COIN.sf(0.3), 0.97, *stats.norm.cdf([-0.3, 0.7]), 1])
    assert_allclose(s["p_rope"][3:], [0.682689492, stats.poisson.pmf([1, 2, 3], 4.5).sum()])
    assert_allclose([s["p"]["lower"], s["p"]["upper"]], [0.093372, 0.587953], atol=1e-6)
    assert "ess" not in str(s) and "ESS" not in s.to_latex()
    assert cs.summary(COIN, [0.5, 0.95], "eti")["upper"][1] == pytest.approx(0.609743, abs=1e-6)


def test_exact_limits_pieces_angles_and_listed_values():
    assert "< 0.2384" in str(cs.summary(cs.conjugate.binomial(0, 10)))
    assert str(cs.summary(stats.dgamma(4))).count("piece, 48%") == 2
    angle = cs.summary(stats.vonmises(2, loc=3), ref=3 - 2 * np.pi, rope=(0, 2 * np.pi))["x"]
    assert_allclose([angle["mean"], angle["p_above"], angle["p_rope"]], [3, 0.5, 1])
    listed = stats.rv_discrete(values=([0.5, 1.5, 4], [0.2, 0.3, 0.5]))
    row = cs.summary(listed, ref=0.5, rope=(0.5, 1.5))["x"]
    assert_allclose([row["p_above"], row["p_rope"]], [0.8, 0.5])


def test_digits_and_brackets():
    s = cs.summary({"p": COIN})
    for form in PRINTED:
        assert "0.32 [0.09, 0.59]" in getattr(s, form)(style="brackets", digits=2)
    assert "0.33 [0.09, 0.59]" in s.to_text(style="brackets", digits=2, center="mean")
    assert "$0.32^{+0.27}_{-0.23}$" in s.to_latex(digits=2)
    assert f"{s:.1f}".split()[-6:] == ["0.3", "0.1", "0.3", "0.3", "0.1", "0.6"]
    assert s.to_csv(columns=["sd", "mean"], digits={"sd": 1}) == f"parameter,sd,mean\np,0.1,{1 / 3}"
    assert interval_texts(s) == ["0.3238^{+0.2642}_{-0.2304}"]


@pytest.mark.parametrize("form", PRINTED)
def test_columns(draws, form):
    text = getattr(cs.summary(draws, ref=0), form)(columns=["sd", "mean"]).lower()
    assert text.index("sd") < text.index("mean")
    assert not re.search("median|lower|ess|above", text)


def test_set_digits_do_not_hide_an_error(draws):
    assert cs.summary(draws).to_text(columns="mcse_lower", digits=1).split()[-1] == "<0.1"


def test_labels_are_markup_and_names_are_text(draws):
    s = cs.summary(draws | {"$a_b$": draws["tau"]})
    labels = {"tau": r"$|\tau|$", "theta": "<i>t</i>", "theta[1]": "*last*"}
    latex, html, markdown = (f(labels=labels) for f in (s.to_latex, s.to_html, s.to_markdown))
    assert r"$|\tau|$ &" in latex and r"\$a\_b\$ &" in latex
    assert "<i>t</i></span>[0]" in html and "*last*</span></th>" in html
    assert r"| $\|\tau\|$ " in markdown and r"| \$a_b\$ " in markdown and "| *last* " in markdown
    assert s.to_csv(labels={"tau": "=1"}).split("\n")[1].startswith("'=1,")


@pytest.mark.parametrize("notes", [True, False])
@pytest.mark.parametrize("options", [{}, {"columns": "mean"}, {"style": "brackets"}])
def test_a_doubtful_row_is_marked_in_every_form(draws, notes, options):
    s = cs.summary({"good": draws["tau"], "bad": draws["tau"] + np.linspace(0, 5, 4000)})
    for form in PRINTED:
        lines = getattr(s, form)(notes=notes, **options).split("\n")
        good, bad = (next(line for line in lines if name in line) for name in s.names)
        assert "!" in bad and "!" not in good
    assert [line[-1] for line in s.to_csv(columns="mean").split("\n")[1:]] == ["0", "1"]
    assert json.loads(s.to_json())["parameters"]["bad"]["doubtful"] is True


def test_a_long_table_shows_every_scalar():
    rng = np.random.default_rng(0)
    shapes = {
        "mu": (),
        "a": (85,),
        "s1": (),
        "s2": (),
        "b": (85,),
        "rho": (),
        "beta": (3,),
        "y": (),
    }
    draws = {name: rng.normal(size=(1000, *shape)) for name, shape in shapes.items()}
    draws["b"][:, 40] += np.linspace(0, 5, 1000)
    s = cs.summary(draws)
    table = str(s).split("\n\n")[0].split("\n")
    shown = [line.split()[0] for line in table]
    assert {"mu", "s1", "s2", "rho", "y", "a[0]", "a[84]", "b[2]", "beta[2]"} <= set(shown)
    assert len(shown) < 40 and [line[-1] for line in table if "..." in line] == ["e", "!"]
    columns = cs.Posterior(dict.fromkeys(s.names, draws["mu"]))
    assert "mu, a (85 columns), s1, s2, b (85 columns), rho, beta (3 columns), y" in repr(columns)
    few = s.to_text(max_rows=8, notes=False)
    assert all(f"\n{name} " in few for name in ("rho", "y", "a[0]", "b[0]", "beta[0]"))


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9])
def test_a_large_error_does_not_print_a_number_as_zero(scale):
    rng = np.random.default_rng(0)
    wild = rng.normal(3, 1, 4000)
    wild[[5, 900]] = 1e7, -0.9e7
    s = cs.summary({"wild": wild * scale, "skewed": rng.lognormal(0, 4, 4000) * scale}, kind="eti")
    for line in s.to_markdown(notes=False).split("\n")[4:]:
        assert all(float(cell) for cell in line.split("|")[2:8])
    assert not re.search(r"[$({-]0(\.0+)?[\^}]", s.to_latex(notes=False))


def test_tidy_frames_have_coordinates_as_columns():
    pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")
    rng = np.random.default_rng(0)
    days = pd.date_range("2027-01-30", periods=2)
    variables = {
        "mu": (("chain", "draw"), rng.normal(size=(2, 500))),
        "y": (("chain", "draw", "day", "mean"), rng.normal(size=(2, 500, 2, 3))),
    }
    s = cs.summary(xr.Dataset(variables, {"day": days, "mean": [7, 8, 9]}), [0.5, 0.9])
    frame = s.to_pandas(tidy=True)
    assert list(frame.columns) == ["variable", "day", "mean_", "prob", *s.columns]
    assert frame.iloc[-1, :4].tolist() == ["y", days[1], 9, 0.9]
    assert frame.iloc[0, :4].isna().tolist() == [False, True, True, False]
    assert_array_equal(frame["upper"], s["upper"].T.ravel())
    assert s.names[-1] == "y[2027-01-31,9]" and "lower_90" in s.to_pandas()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["maen"]}, "did you mean 'mean'"),
        ({"columns": ["p_above"]}, "ref="),
        ({"columns": []}, "empty"),
        ({"digits": -1}, "decimals"),
        ({"digits": 1.5}, "decimals"),
        ({"labels": {"y": "Y"}}, "not a parameter"),
        ({"labels": ["Y"]}, "dict"),
        ({"style": "bracket"}, "'brackets'"),
        ({"style": "brackets", "center": "sd"}, "'median'"),
    ],
)
@pytest.mark.parametrize("form", ["to_text", "to_latex"])
def test_bad_options(form, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(cs.summary(COIN), form)(**options)


@pytest.mark.parametrize(
    "options", [{"rope": 0.1}, {"rope": (1, 0)}, {"ref": np.nan}, {"ref": "0"}]
)
def test_bad_thresholds(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        cs.summary(COIN, **options)


@pytest.mark.parametrize("exact", [False, True])
def test_variables_choose_rows_and_other_arguments_may_name_the_rest(draws, exact):
    given = {"tau": stats.gamma(3), "theta": stats.norm([0.3, -1], 0.2)} if exact else draws
    ref = {"tau": 1, "theta[0]": 0, "theta[1]": -1}
    s = pickle.loads(pickle.dumps(cs.summary(given, variables="theta[1]", ref=ref)))
    assert s.names == ["theta[1]"] and s["theta[1]"] == pytest.approx(
        cs.summary(given, ref=ref)["theta[1]"], nan_ok=True
    )
    assert "\nT[1] " in s.to_text(labels={"tau": "t", "theta": "T"})
    assert cs.compare_groups(given, "theta[0]", variables="~tau").names == ["theta[0]", "theta[1]"]
    assert list(cs.hpd(given, variables=["~theta[0]"]).lower) == ["tau", "theta[1]"]
    with pytest.raises(ValueError, match="taw"):
        s.to_text(labels={"taw": "t"})


def test_resampled_draws_do_not_shrink_the_error_of_a_probability():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(200, 2))[rng.integers(200, size=8000)]
    table = cs.compare_groups(rows, 0, rope=(-1, 1))
    for column in ("mcse_p_best", "mcse_p_better", "mcse_p_rope"):
        assert table[column][1] == pytest.approx(0.5 / 200**0.5, rel=0.3)
    assert re.fullmatch(
        r"0\.\d\d", cs.summary(rows, ref=0).to_text(columns="p_above").split("x[0]")[1].split()[0]
    )
