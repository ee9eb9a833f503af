"""Every family that is taken to have one peak does, and SciPy's hooks match its public methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.stats._distr_params import distcont

import credspan as cs
from credspan._exact.distribution import adapt

# Those with no formula for their quantiles take too long to try on every run.
QUICK = [
    (name, shapes)
    for name, shapes in distcont
    if "_ppf" in vars(type(getattr(stats, name))) and name not in ("ksone", "kstwo")
]


def variants(name, shapes):
    """The family at SciPy's example parameters and at valid ones scattered around them."""
    family = getattr(stats, name)
    scatter = np.random.default_rng(0).lognormal(0, 0.7, (len(shapes), 6))
    scatter[:, :1] = 1
    tried = np.reshape(shapes, (-1, 1)) * (np.ceil(scatter) if name == "erlang" else scatter)
    return family(*tried[:, ~np.isnan(family.support(*tried)[0])]) if shapes else family()


@pytest.mark.parametrize(("name", "shapes"), QUICK)
def test_definitions_hold(name, shapes):
    frozen, prob = variants(name, shapes), 0.8
    q = np.linspace(0.001, 0.999, 150)[:, None]
    with np.errstate(all="ignore"):
        x = frozen.ppf(q)
        density, below = frozen.pdf(x), frozen.cdf(x)
        narrowest = np.min(frozen.ppf(prob + q[::5] * 0.2) - frozen.ppf(q[::5] * 0.2), axis=0)
    adapted = adapt(frozen)
    assert_allclose(adapted.cdf(x), below, rtol=1e-9)
    assert_allclose(np.exp(adapted.logpdf(x))[20:-20], density[20:-20], rtol=1e-6)

    lower, upper = cs.hpd(frozen, prob)
    assert_allclose(adapted.cdf(upper) - adapted.cdf(lower), prob, atol=1e-7)
    assert np.all(upper - lower <= narrowest * (1 + 1e-9))
    for region, points, heights in zip(
        np.ravel(cs.hpd_region(frozen, prob)), x.T, density.T, strict=True
    ):
        inside = region.contains(points)
        assert prob <= region.mass < prob + 1e-7
        assert heights[inside].min() >= region.level * (1 - 1e-7)
        assert heights[~inside].max() <= region.level * (1 + 1e-7)
