"""Models that several test files use, and a way to look at their densities without sampling."""

import numpy as np
from scipy import stats

import credspan as cs
from credspan._model.scoring import ModelTarget
from credspan._sampler import OnFailure

EFFECTS = np.array([28, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15, 10, 16, 11, 9, 11, 10, 18])


def eight_schools(effects=EFFECTS, errors=ERRORS):
    return cs.Model(
        priors={
            "mu": stats.norm(0, 5),
            "tau": stats.halfcauchy(scale=5),
            "theta": lambda mu, tau: stats.norm(mu * np.ones(8), tau),
        },
        derived={"gap": lambda theta: theta[0] - theta[2]},
        observed={"y": (effects, lambda theta: stats.norm(theta, errors))},
    )


def target_of(model):
    return ModelTarget(model._graph, model._data_terms)


def log_densities(model, count=50):
    """Draws from the prior, with the log prior density of their values and their log-likelihood."""
    target = target_of(model)
    with np.errstate(all="ignore"):
        positions = target.draw(count, np.random.default_rng(1))
        prior, likelihood = target.evaluate(positions, OnFailure.RAISE)
        return target.values(positions), prior - target.log_jacobian(positions), likelihood
