"""ESS and R-hat against ArviZ, and against the values that Stan publishes."""

import numpy as np
import pytest

import credspan as cs
from chains import autoregressive
from support import SHARED, needs_shared

arviz = pytest.importorskip("arviz_stats.base").array_stats

TRANSFORMS = {
    "normal": lambda x: x,
    "skewed": lambda x: np.exp(2 * x),
    "rounded": lambda x: x.round(1),
    "counts": lambda x: np.floor(np.exp(x)).astype(int),
    "binary": lambda x: (x > 0.5).astype(int),
    "repeats": lambda x: x.repeat(3, axis=-1)[..., : x.shape[-1]],
    "unmixed": lambda x: x + np.arange(len(x))[:, None],
}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("rho", [-0.7, 0, 0.6, 0.97])
@pytest.mark.parametrize("shape", [(4, 1000), (3, 333), (2, 2501), (1, 801), (32, 41), (8, 11)])
def test_equal_to_arviz(shape, rho, transform):
    draws = TRANSFORMS[transform](autoregressive(np.random.default_rng(1), rho, shape))
    for kind in ("bulk", "tail", "mean"):
        prob = {"prob": (0.05, 0.95)} if kind == "tail" else {}
        expected = arviz.ess(draws, method=kind, **prob)
        assert cs.ess(draws, kind, chain_axis=0) == pytest.approx(expected, rel=1e-9), kind
    if shape[0] > 1:
        with np.errstate(all="ignore"):
            expected = arviz.rhat(draws)
        assert cs.rhat(draws, chain_axis=0) == pytest.approx(expected, rel=1e-9)


def test_long_slow_chains_equal_arviz():
    draws = autoregressive(np.random.default_rng(2), 0.9995, (2, 40_000))
    assert cs.ess(draws, chain_axis=0) == pytest.approx(arviz.ess(draws), rel=1e-9)


def test_error_of_the_mean_equals_arviz():
    draws = autoregressive(np.random.default_rng(3), 0.8, (4, 501))
    expected = draws.mean(), float(arviz.mcse(draws))
    assert cs.mean(draws, chain_axis=0) == pytest.approx(expected)


def test_error_of_equal_tail_ends_is_close_to_arviz():
    draws = autoregressive(np.random.default_rng(4), 0.5, (4, 10_000))
    expected = [float(arviz.mcse(draws, method="quantile", prob=q)) for q in (0.025, 0.975)]
    assert cs.mcse(draws, "eti", chain_axis=0) == pytest.approx(expected, rel=0.06)


@needs_shared
def test_values_published_by_stan():
    def load(path):
        rows = [line for line in path.read_text().splitlines() if not line.startswith("#")]
        return np.loadtxt(rows[1:], delimiter=",")[:, [-1, 0]]  # theta and lp__

    draws = np.array([load(p) for p in sorted(SHARED.glob("samples/cmdstan/bernoulli/*.csv"))])
    assert cs.ess(draws, chain_axis=0) == pytest.approx([1407.5124, 1512.7684], abs=1e-4)
    assert cs.ess(draws, "tail", chain_axis=0) == pytest.approx([1291.7131, 1591.9707], abs=1e-4)
    assert cs.rhat(draws, chain_axis=0) == pytest.approx([1.006789, 1.00073], abs=1e-6)
    assert cs.mean(draws, chain_axis=0).mcse[0] == pytest.approx(0.003234, abs=1e-6)
