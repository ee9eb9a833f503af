"""How much burn-in is chosen on real emcee runs, and whether what is left can be trusted."""

import emcee
import numpy as np

import credspan as cs

RUNS = 10


def normal(x):
    return -0.5 * (x * x).sum(axis=1)


def student(x):
    return -2 * np.log1p(x * x / 3).sum(axis=1)


def trapped(x):
    """A normal, and far from it a narrow well of negligible mass that a walker cannot leave."""
    return np.logaddexp(normal(x), -60 + normal((x - 50) * 1e3))


def ball(centre, radius):
    return lambda rng, shape: centre + radius * rng.normal(size=shape)


def one_apart(rng, shape):
    start = rng.normal(size=shape)
    start[0] = 50
    return start


# Target, start, walkers, parameters and steps.
CASES = {
    "Started in the posterior": (normal, ball(0, 1), 32, 3, 2000),
    "The same, heavy tails": (student, lambda rng, shape: rng.standard_t(3, shape), 32, 3, 2000),
    "The same, 20 parameters": (normal, ball(0, 1), 64, 20, 2000),
    "Tight ball at the mode": (normal, ball(0, 1e-8), 32, 3, 2000),
    "Tight ball 1,000 sd away": (normal, ball(1000, 1e-4), 32, 3, 2000),
    "The same, 10 parameters": (normal, ball(1000, 1e-4), 32, 10, 4000),
    "Start 10,000 times too wide": (normal, ball(0, 1e4), 32, 5, 2000),
    "Far start, one walker stuck": (trapped, lambda rng, shape: far_and_stuck(rng, shape), 32, 3, 2000),
}
