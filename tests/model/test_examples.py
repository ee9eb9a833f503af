"""The examples that sample, against exact and published answers."""

import numpy as np
import pytest

import credspan as cs
import known_posteriors as known
from support import SHARED, needs_shared, run_example


@pytest.fixture(scope="module")
def o_rings():
    return run_example("logistic_regression")


def test_o_ring_intervals_are_the_stated_draws(o_rings, capsys):
    posterior = o_rings["fit"](o_rings["DAMAGED"] + o_rings["UNDAMAGED"], o_rings["damage"], ["t"])
    for draws, line in zip(
        posterior.values(), capsys.readouterr().out.splitlines()[1:], strict=True
    ):
        ordered = np.sort(draws.values, axis=None)
        widths = ordered[8549:] - ordered[:451]
        assert (len(ordered), len(widths)) == (9000, 451)
        ends = ordered[[224, 8774, widths.argmin(), widths.argmin() + 8549]]
        assert (*cs.eti(draws, method="order"), *cs.hpd(draws)) == tuple(ends)
        assert [word for word in line.split()[1:] if word != "to"] == [f"{e:.3f}" for e in ends]


def test_o_ring_slope_agrees_with_quadrature(o_rings):
    slope = o_rings["slope"]
    assert cs.mean(slope).value == pytest.approx(-0.2909, abs=4 * cs.mean(slope).mcse)
    for kind, exact in [("eti", (-0.5882, -0.0833)), ("hpd", (-0.5527, -0.0612))]:
        errors = np.subtract(getattr(cs, kind)(slope), exact)
        assert np.all(np.abs(errors) < 4 * np.array(cs.mcse(slope, kind=kind)))
    assert o_rings["odds_ratio"].upper < 1
    assert o_rings["region"].contains([15.043, -0.2322])
    assert np.all((o_rings["band"].lower >= 0) & (o_rings["band"].upper <= 1))


def test_o_ring_maximum(o_rings):
    temperatures = o_rings["DAMAGED"] + o_rings["UNDAMAGED"]
    mode = cs.logistic_regression(temperatures, o_rings["damage"], priors=cs.flat()).map()
    assert mode == pytest.approx({"intercept": 15.043, "x0": -0.2322}, rel=2e-4)


@needs_shared
def test_wells_match_the_published_fit(o_rings):
    wells = np.genfromtxt(SHARED / "data" / "wells.csv", delimiter=",", names=True)
    X = np.column_stack([wells["dist"] / 100, wells["arsenic"]])
    summary = cs.summary(o_rings["fit"](X, wells["switched"], ["distance", "arsenic"]))
    np.testing.assert_allclose(summary["mean"], [0.01, -0.90, 0.46], atol=0.012)
    np.testing.assert_allclose(summary["sd"], [0.08, 0.11, 0.04], atol=0.008)


def test_eight_schools_agree_with_quadrature():
    posterior = run_example("eight_schools")["posterior"]
    assert not posterior.notes
    assert np.abs(known.end_errors(known.eight_schools(), posterior)).max() < 0.08
    neck = cs.quantile(known.eight_schools().marginals["tau"], 0.05)
    assert (posterior["tau"].values < neck).mean() == pytest.approx(0.05, abs=0.015)


def test_a_plain_emcee_sampler_agrees_with_least_squares():
    example = run_example("emcee_sampler")
    best, covariance = np.polyfit(example["x"], example["y"], 1, cov="unscaled")
    exact = (best + 1.96 * np.sqrt(np.diag(covariance)))[::-1]
    summary = example["summary"]
    assert np.all(np.abs(summary["upper"] - exact) < 4 * summary["mcse_upper"])


def test_the_growth_example_prefers_the_curve_that_made_its_data():
    example = run_example("growth_curve")
    fit = example["fits"]["logistic"]
    assert example["log_bayes_factor"] > 10
    assert 120 in cs.hpd(fit["ceiling"]) and 0.4 in cs.hpd(fit["rate"])
    assert cs.eti(example["replicas"]["logistic"], 0.9).contains(example["COUNTS"]).sum() >= 13
