"""SciPy's private attributes are used in one file, and nothing depends on their being there."""

import ast
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import credspan as cs
from credspan._exact import scipy_internals
from credspan._exact.distribution import adapt
from credspan._exact.families import multivariate_family, style_of

POSTERIORS = {
    "by position": lambda: stats.gamma(3, 1, 2),
    "by name": lambda: stats.beta(b=[8, 2], a=4, scale=3),
    "two peaks": lambda: stats.dgamma(3),
    "von Mises": lambda: stats.vonmises(2, loc=3),
    "searched by bisection": lambda: stats.geom(np.linspace(0.05, 0.5, 16)),
    "listed": lambda: stats.rv_discrete(values=([1, 2.5, 7], [0.5, 0.1, 0.4])),
    "Fisher": lambda: stats.nchypergeom_fisher(140, 80, 60, 0.5),
    "histogram": lambda: stats.rv_histogram(([1, 6, 3.3, 0.7], [0, 1, 2, 3, 4])),
    "shifted": lambda: 2 * stats.make_distribution(stats.gamma)(a=3) + 1,
    "batch": lambda: stats.exp(stats.Normal(mu=[[0], [1]], sigma=[0.3, 0.6])),
}


@pytest.fixture
def hide_private_attributes(monkeypatch):
    def missing(owner, name):
        raise AttributeError(name)

    def hide():
        monkeypatch.setattr(scipy_internals, "_private", missing)
        monkeypatch.setattr(scipy_internals, "inherits", lambda given, name: False)

    return hide


def answers(posterior):
    pieces = [region.pieces for region in np.ravel(cs.hpd_region(posterior, 0.8))]
    return [*cs.hpd(posterior, 0.8), *cs.eti(posterior), cs.mode(posterior), *pieces]


@pytest.mark.parametrize("name", POSTERIORS)
def test_the_public_fallbacks_give_the_same_answers(name, hide_private_attributes):
    expected = answers(POSTERIORS[name]())
    hide_private_attributes()
    for found, wanted in zip(answers(POSTERIORS[name]()), expected, strict=True):
        assert_allclose(found, wanted, rtol=1e-7)


def test_the_fallbacks_refuse_invalid_parameters(hide_private_attributes):
    hide_private_attributes()
    with pytest.raises(ValueError, match=r"invalid at index \[1\]"):
        cs.hpd(stats.beta([1, -1], 2))


@pytest.mark.skipif(not hasattr(stats, "Binomial"), reason="SciPy 1.15 has no discrete variables")
def test_a_discrete_variable_is_recognised_by_its_methods(hide_private_attributes):
    hide_private_attributes()
    assert cs.hpd(stats.make_distribution(stats.poisson)(mu=4.5)) == cs.hpd(stats.poisson(4.5))


@pytest.mark.parametrize("family", [stats.nchypergeom_fisher, stats.nchypergeom_wallenius])
def test_noncentral_hypergeometric(family):
    frozen = family(140, 80, 60, 0.5)
    assert cs.eti(frozen) == frozen.interval(0.95)
    assert cs.mode(frozen) == frozen.pmf(np.arange(61)).argmax()


def test_no_solver_reads_a_private_attribute_directly():
    for path in Path(scipy_internals.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Attribute) and node.attr[0] == "_" != node.attr[1]:
                ours = ast.unparse(node.value) in ("self", "credspan") or node.attr == "_replace"
                assert ours, (path.name, node.attr)


def test_styles_and_multivariate_families():
    assert style_of(stats.gaussian_kde([1, 2, 4])) is None
    assert style_of(stats.wishart(3, np.eye(2))) == "multivariate"
    assert multivariate_family(stats.wishart(3, np.eye(2))) is None
    assert multivariate_family(stats.dirichlet([1, 2, 3])) == "dirichlet"
    assert multivariate_family(stats.multivariate_t([0, 0, 0])) == "multivariate_t"


def test_a_von_mises_distribution_is_one_turn_around_its_peak():
    angle = adapt(stats.vonmises(2, loc=3, scale=2))
    assert_allclose([*angle.support, angle.period], [3 - 2 * np.pi, 3 + 2 * np.pi, 4 * np.pi])
    assert adapt(stats.vonmises_line(2)).period is adapt(stats.norm()).period is None
