"""`compare_groups` against closed forms, for exact posteriors and for draws."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats

import credspan as cs
from chains import autoregressive

COUNTS = {"A": (120, 2400), "B": (141, 2380), "C": (135, 2410), "D": (98, 2350)}
ARMS = {name: cs.conjugate.binomial(*counts) for name, counts in COUNTS.items()}
FIGURES = ["p_best", "expected_loss", "difference", "lower", "upper", "p_better", "p_rope"]


def assert_digits_hold(table, group, expected):
    """Each printed figure is within a unit of its last digit, and there are at least three."""
    for column, truth in expected.items():
        text = dict(
            line.split()
            for line in table.to_text(columns=column).split("\n")
            if line.startswith(f"{group} ")
        )[group]
        mantissa, _, exponent = text.lstrip("<>").partition("e")
        unit = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
        assert table[group][column] == pytest.approx(truth, abs=unit / 2), (column, text)
        assert len(mantissa.replace(".", "").lstrip("-")) >= 3, (column, text)


@pytest.mark.parametrize("best", ["max", "min"])
@pytest.mark.parametrize(("gap", "sd"), [(0.7, 1), (-3, 0.03), (40, 300), (2, 1e-5), (25, 2)])
def test_two_normals(gap, sd, best):
    groups = {"A": stats.norm(1000, 1), "B": stats.norm(1000 + gap, sd)}
    table = cs.compare_groups(groups, "A", 0.9, (-0.5, 0.25), best)
    difference = stats.norm(gap, np.hypot(1, sd))
    z = (gap if best == "max" else -gap) / difference.std()
    expected = {
        "p_best": stats.norm.cdf(z),
        "p_better": stats.norm.cdf(z),
        "expected_loss": difference.std() * (stats.norm.pdf(z) - z * stats.norm.sf(z)),
        "difference": gap,
        "lower": difference.ppf(0.05),
        "upper": difference.ppf(0.95),
        "p_rope": difference.cdf(0.25) - difference.cdf(-0.5),
    }
    for column, value in expected.items():
        scale = 1 if column.startswith("p_") else difference.std() * 10
        assert table["B"][column] == pytest.approx(value, abs=1e-5 * scale), column


@pytest.mark.parametrize(
    ("a", "b"), [(30, 41), (3, 1), (2, 900), (0.5, 0.5), (1.5, 0.5), (0.1, 0.05)]
)
@pytest.mark.parametrize("kind", ["hpd", "eti"])
def test_the_ratio_of_two_gammas_is_beta_prime(a, b, kind):
    groups = {"A": stats.gamma(a, scale=1 / a), "B": stats.gamma(b, scale=1.2 / b)}
    table = cs.compare_groups(groups, "A", 0.8, (-0.2, 0.3), relative=True, kind=kind)
    lift = stats.betaprime(b, a, loc=-1, scale=1.2 * a / b)
    lower, upper = getattr(cs, kind)(lift, 0.8)
    expected = {
        "p_best": lift.sf(0),
        "p_better": lift.sf(0),
        "p_rope": lift.cdf(0.3) - lift.cdf(-0.2),
    }
    assert_digits_hold(table, "B", expected)
    assert_allclose(
        [table["B"]["lower"], table["B"]["upper"]], [lower, upper], atol=1e-4 * (upper - lower)
    )
    assert table["B"]["difference"] == pytest.approx(lift.mean(), rel=2e-3 if a < 2 else 1e-4)
    assert bool(table.notes) == (a <= 1)


@pytest.mark.parametrize(
    "counts", [(120, 2400, 141, 2380), (0, 10, 0, 30), (0, 500, 3, 40), (9, 9, 7, 9)]
)
def test_two_binomials_by_a_finite_sum(counts):
    (a, b), (c, d) = ((k + 1, n - k + 1) for k, n in (counts[:2], counts[2:]))

    def beats(a, b, c, d):
        i = np.arange(c)
        logs = special.betaln(a + i, b + d) - special.betaln(1 + i, d) - special.betaln(a, b)
        return np.sum(np.exp(logs) / (d + i))

    loss = a / (a + b) * (1 - beats(a + 1, b, c, d)) - c / (c + d) * (1 - beats(a, b, c + 1, d))
    table = cs.compare_groups({"A": stats.beta(a, b), "B": stats.beta(c, d)}, "A")
    chance = beats(a, b, c, d)
    assert_digits_hold(table, "B", {"p_best": chance, "p_better": chance, "expected_loss": loss})
    assert table["B"]["p_best"] == pytest.approx(chance, abs=1e-6)


def test_many_exponentials():
    """The lowest is each with a chance in proportion to its rate, and is itself exponential."""
    rates = np.geomspace(0.1, 30, 20)
    table = cs.compare_groups(stats.expon(scale=1 / rates), best="min")
    assert_allclose(table["p_best"], rates / rates.sum(), atol=1e-6)
    assert_allclose(table["expected_loss"], 1 / rates - 1 / rates.sum(), atol=1e-6)


def test_heavy_tails():
    table = cs.compare_groups(
        {"A": stats.cauchy(0, 1), "B": stats.cauchy(3, 0.5)}, "A", rope=(-9, 1)
    )
    gap = stats.cauchy(3, 1.5)
    expected = {"lower": gap.ppf(0.025), "upper": gap.ppf(0.975), "p_best": gap.sf(0)}
    assert_digits_hold(table, "B", expected | {"p_rope": gap.cdf(1) - gap.cdf(-9)})
    assert np.isnan(table["expected_loss"]).all() and "no finite mean" in table.notes[0]


def test_a_grid_and_a_density_that_jumps():
    groups = {"A": cs.Grid([0, 1], [1, 1]), "B": stats.uniform(0.5, 1)}
    table = cs.compare_groups(groups, "A", 0.75)
    expected = {"p_best": 7 / 8, "expected_loss": 1 / 48, "difference": 0.5, "lower": 0, "upper": 1}
    assert_digits_hold(table, "B", expected)


def test_two_peaks_far_apart():
    peaks = stats.Mixture(
        [stats.Normal(mu=-6, sigma=0.3), stats.Normal(mu=5, sigma=1)], weights=[0.2, 0.8]
    )
    table = cs.compare_groups({"A": stats.norm(4, 1), "B": peaks}, "A", 0.7, kind="eti")

    def cdf(x):
        return 0.2 * stats.norm.cdf(x, -10, np.hypot(0.3, 1)) + 0.8 * stats.norm.cdf(x, 1, 2**0.5)

    lower, upper = (optimize.brentq(lambda x, q=q: cdf(x) - q, -20, 20) for q in (0.15, 0.85))
    loss = integrate.quad(cdf, -30, 0, points=[-10])[0]
    expected = {"p_best": 1 - cdf(0), "expected_loss": loss, "lower": lower, "upper": upper}
    assert_digits_hold(table, "B", expected)


@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("best", ["max", "min"])
def test_draws_agree_with_the_exact_figures_within_their_errors(relative, best):
    rng = np.random.default_rng(0)
    draws = {name: arm.rvs(20_000, random_state=rng) for name, arm in ARMS.items()}
    options = {"rope": (-0.1, 0.1) if relative else (-0.003, 0.003), "relative": relative}
    exact, drawn = (cs.compare_groups(each, "B", best=best, **options) for each in (ARMS, draws))
    assert exact.columns == [*FIGURES, "doubtful"] and not drawn.notes
    for column in FIGURES:
        scores = (drawn[column] - exact[column]) / drawn[f"mcse_{column}"]
        assert np.isnan(scores).tolist() == [False, column not in FIGURES[:2], False, False]
        assert np.nanmax(np.abs(scores)) < 4, column


def test_errors_allow_for_autocorrelation():
    rng = np.random.default_rng(0)
    runs = [
        cs.compare_groups(
            np.moveaxis(autoregressive(rng, 0.8, (2, 4, 1000)), 0, -1), 0, chain_axis=0
        )
        for _ in range(60)
    ]
    for column in FIGURES[:-1]:
        values, errors = ([run[name][1] for run in runs] for name in (column, f"mcse_{column}"))
        assert np.mean(errors) == pytest.approx(np.std(values), rel=0.3), column


def test_draws_stay_paired_and_keep_their_labels():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4, 500, 1)) + rng.normal([0, 0.01, -0.01], 0.001, (4, 500, 3))
    effects = cs.Draws(values, chain_axis=0).with_labels(county=["N", "E", "W"])
    table = cs.compare_groups(effects, "W")
    assert table.names == ["N", "E", "W"] and table["p_best"].tolist() == [0, 1, 0]
    assert_allclose(table["difference"], [0.01, 0.02, np.nan], atol=2e-4)
    assert ">0.99" in str(table) and " 1.00" not in str(table)
    pytest.importorskip("pandas")
    assert table.to_pandas(tidy=True)["county"].tolist() == table.names


def test_ties_weights_and_missing_draws():
    draws = {"a": [1.0, 2, 3, np.nan], "b": [1.0, 5, 0, 9]}
    table = cs.compare_groups(draws, "a", weights=[2, 1, 5, 100], nan_policy="omit")
    assert_allclose(table["p_best"], [6 / 8, 2 / 8])
    assert_allclose(table["expected_loss"], [3 / 8, 15 / 8])
    assert table["b"]["p_better"] == pytest.approx(1 / 8)
    masked = cs.compare_groups(np.ma.masked_invalid(np.transpose(list(draws.values()))), 0, axis=0)
    assert_allclose(masked["p_best"], [0.5, 0.5])
    spoilt = cs.compare_groups(draws, "a")
    assert np.isnan([*spoilt["p_best"], spoilt["b"]["p_better"]]).all() and spoilt.doubtful.all()


@pytest.mark.parametrize("baseline", [None, "a"])
def test_unmixed_chains_are_marked(baseline):
    a, b = np.random.default_rng(0).normal(size=(2, 4, 500))
    table = cs.compare_groups({"a": a, "b": b + np.c_[:4]}, baseline, chain_axis=0)
    assert table["b"]["doubtful"] and "not mixed" in str(table)


def test_forms():
    table = cs.compare_groups({"<A>": ARMS["A"], "B_1": ARMS["B"]}, "<A>", relative=True)
    assert r"B\_1 & $0.92$ & $0.00$ & 0.19 [$-$0.08, 0.48] & $0.92$" in table.to_latex(digits=2)
    assert "<A>" not in table.to_html() + table.to_markdown()
    assert json.loads(table.to_json())["groups"]["<A>"]["lower"] is None
    assert table.to_csv().startswith("group,p_best,expected_loss,difference,lower,upper,p_better")
    assert str(pickle.loads(pickle.dumps(table))) == str(table)


@pytest.mark.parametrize(
    ("groups", "options", "message"),
    [
        (ARMS, {"baseline": "E"}, "not a group"),
        (ARMS, {"rope": (0, 1)}, "baseline="),
        (ARMS, {"relative": True}, "baseline="),
        (ARMS, {"baseline": "A", "rope": (1, 0)}, "lower ≤ upper"),
        (ARMS, {"best": "high"}, "max"),
        (ARMS, {"weights": [1]}, "no draws"),
        (ARMS["A"], {}, "at least two"),
        (stats.norm([1, 2]), {"baseline": 0, "relative": True}, "positive"),
        ({"a": [1.0, -1], "b": [1.0, 2]}, {"baseline": "a", "relative": True}, "positive"),
        ({"a": [1.0, 2], "b": [1.0, 2, 3]}, {}, "different chains"),
    ],
)
def test_bad_arguments(groups, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cs.compare_groups(groups, **options)
