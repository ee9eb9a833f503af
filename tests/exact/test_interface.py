"""What exact posteriors accept, refuse and return."""

import pickle

import numpy as np
import pytest
from scipy import stats

import credspan as cs
from credspan._exact.distribution import adapt
from support import run_python

FUNCTIONS = [cs.hpd, cs.eti, cs.hpd_region, cs.mode, lambda d, **kw: cs.quantile(d, 0.5, **kw)]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        (stats.beta, TypeError, r"stats.beta\(a, b"),
        (stats.norm, TypeError, "give it its parameters"),
        (stats.Normal, TypeError, "give it its parameters"),
        (stats.multivariate_normal([0, 0]), TypeError, "multivariate"),
        (stats.dirichlet, TypeError, "multivariate"),
        (stats.beta(-1, 2), ValueError, "parameters of beta are invalid"),
        (stats.norm(np.nan), ValueError, "invalid"),
        (stats.norm(0, [1, 0]), ValueError, r"invalid at index \[1\]"),
        (stats.binom(2.5, 0.5), ValueError, "invalid"),
        (stats.Normal(mu=0, sigma=-1), ValueError, "invalid"),
        (stats.gamma(np.inf), ValueError, "parameters are finite"),
    ],
)
def test_unusable_distributions(function, given, error, message):
    with pytest.raises(error, match=message):
        function(given)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("option", [{"weights": [1]}, {"axis": 0}, {"bounds": (0, 1)}, {"x": 1}])
def test_options_for_draws_are_refused(function, option):
    with pytest.raises(TypeError, match=next(iter(option))):
        function(stats.norm(), **option)


def test_method_is_refused_but_defaults_are_not():
    with pytest.raises(TypeError, match="quantiles are exact"):
        cs.eti(stats.norm(), method="linear")
    assert cs.eti(stats.norm(), weights=None, nan_policy="propagate") == cs.eti(stats.norm())


@pytest.mark.parametrize("family", [stats.gamma, stats.poisson, stats.dgamma, stats.zipf])
def test_shapes_and_types(family):
    one = family(3)
    assert {type(x) for x in (*cs.hpd(one), *cs.eti(one), cs.mode(one), cs.quantile(one, 0.5))} == {
        float
    }
    assert isinstance(cs.hpd_region(one), cs.Region)
    for shape in [(0,), (1,), (2, 1, 2)]:
        batch = family(np.full(shape, 3))
        assert cs.hpd(batch).lower.shape == cs.mode(batch).shape == shape
        assert cs.eti(batch, [0.5]).upper.shape == cs.hpd_region(batch, [0.5]).shape == (1, *shape)


def test_the_adapter_pickles_and_is_zero_off_the_support():
    adapted = pickle.loads(pickle.dumps(adapt(stats.gamma([1, 2], loc=1))))
    x = np.array([[0.5], [3.0]])
    np.testing.assert_allclose(adapted.logpdf(x), stats.gamma.logpdf(x, [1, 2], loc=1))
    np.testing.assert_allclose(adapted.sf(x), stats.gamma.sf(x, [1, 2], loc=1))


def test_draws_and_grid_quantiles_do_not_load_scipy():
    done = run_python("""
        import sys, credspan as cs
        cs.hpd([1, 2, 3]), cs.eti(cs.Grid([0, 1], [1, 2]))
        assert "scipy" not in sys.modules
    """)
    assert done.returncode == 0, done.stderr
