"""Flows and moves, each against a definition that does not rely on the others."""

import numpy as np
import pytest
from scipy import stats

from credspan._sampler import moves
from credspan._sampler.flow import Mixture, from_gaussian
from credspan._sampler.flow_fitting import Training, fit_flow


def awkward(rng, count=3000):
    """A funnel about a mean, a banana and a skewed coordinate, in mixed units."""
    scale, mean, z = rng.normal(size=count), rng.normal(size=count), rng.normal(size=(4, count))
    members = mean + np.exp(scale) * z[:2]
    return np.column_stack(
        [*members, 1e-5 * (mean**2 + 0.3 * z[2]), scale, mean, 1e4 * np.exp(z[3] / 2)]
    )


def fitted(points):
    return fit_flow(Training(points, np.ones(len(points)), len(points)))


@pytest.fixture(scope="module")
def mixture():
    rng = np.random.default_rng(0)
    points = awkward(rng)
    gaussian = from_gaussian(points.mean(axis=0), rng.normal(size=(6, 6)) * points.std(axis=0))
    return Mixture([fitted(points), gaussian], np.array([0.7, 0.3]))


def test_the_fit_finds_the_conditioning_variables(mixture):
    flow = mixture.flows[0]
    assert {3, 4} <= set(flow.order[: len(flow.knots)])
    noise = mixture.forward(awkward(np.random.default_rng(1)), np.zeros(3000, dtype=int))
    np.testing.assert_allclose(np.cov(noise.T), np.eye(6), atol=0.15)


@pytest.mark.parametrize("label", [0, 1])
def test_inverse_undoes_forward(mixture, label):
    noise, labels = 2 * np.random.default_rng(2).normal(size=(500, 6)), np.full(500, label)
    back = mixture.forward(mixture.inverse(noise, labels), labels)
    np.testing.assert_allclose(back, noise, atol=1e-6)


@pytest.mark.parametrize("label", [0, 1])
def test_the_density_has_the_jacobian_of_the_inverse(mixture, label):
    alone, labels = Mixture([mixture.flows[label]], np.ones(1)), np.zeros(7, dtype=int)
    for noise in 1.5 * np.random.default_rng(3).normal(size=(20, 6)):
        points = alone.inverse(noise + 1e-7 * np.eye(7, 6, -1), labels)
        log_volume = np.linalg.slogdet((points[1:] - points[0]) / 1e-7)[1]
        expected = alone.noise_log_density(noise[None], labels[:1]) - log_volume
        assert alone.log_density(points[:1]) == pytest.approx(expected, abs=1e-4)


def test_a_gaussian_flow_has_the_given_covariance():
    axes = np.random.default_rng(4).normal(size=(5, 5))
    alone = Mixture([from_gaussian(np.zeros(5), axes)], np.ones(1))
    root = alone.inverse(np.eye(5), np.zeros(5, dtype=int))
    np.testing.assert_allclose(root.T @ root, axes.T @ axes, atol=1e-10)


@pytest.fixture(scope="module")
def poor():
    """A mixture that is not the target, which is a standard normal in three coordinates."""
    rng = np.random.default_rng(5)
    x, y, z = rng.normal(size=(3, 2000))
    curved = fitted(np.column_stack([x, y * np.exp(x / 2), z + x**2 / 3 - 0.5]))
    return Mixture([curved, from_gaussian(np.ones(3), np.diag([0.5, 1, 2]))], np.array([0.6, 0.4]))


@pytest.mark.parametrize("spread", [1, 3])
def test_draws_follow_the_density(poor, spread):
    """Importance weights then average 1, also for a target that only the wide noise covers."""
    points = poor.draw(200_000, np.random.default_rng(6))[0]
    weights = np.exp(stats.norm.logpdf(points, 0, spread).sum(axis=1) - poor.log_density(points))
    assert weights.mean() == pytest.approx(1, abs=0.01 * spread**2)


@pytest.mark.parametrize("kind", [0, 1, 2, "differential evolution", "independence"])
def test_each_move_leaves_the_target_invariant(poor, kind):
    rng = np.random.default_rng(7)
    points = start = rng.normal(size=(10_000, 3))
    archive = poor.draw(100, rng)[0]
    for _ in range(12):
        log_mixture = poor.log_density(points)
        if kind == "independence":
            new = poor.draw(len(points), rng)[0]
            log_ratio = log_mixture - poor.log_density(new)
        elif kind == "differential evolution":
            new, _, log_ratio = moves.differential_evolution(archive, poor, points, rng)
        else:
            new, _, log_ratio = moves.in_noise(kind, poor, points, log_mixture, rng)
        gain = 0.5 * (points**2 - new**2).sum(axis=1) + log_ratio
        points = np.where((np.log(rng.random(len(points))) < gain)[:, None], new, points)
    assert (points != start).any(axis=1).mean() > 0.9
    for column in points.T:
        assert stats.kstest(column, "norm").pvalue > 1e-3
    assert stats.kstest((points**2).sum(axis=1), stats.chi2(3).cdf).pvalue > 1e-3
