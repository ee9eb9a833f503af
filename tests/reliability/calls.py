"""Every route into the native core, as a function of a (draw, parameter) array."""

import numpy as np

import credspan as cs


def _weights(x):
    return np.broadcast_to([[1.0, 2.0, 0.5, 3.0]], (len(x) // 4, 4)).ravel()


# Those that treat each parameter alone, and so take any number of them.
MARGINAL = {
    "hpd": lambda x: cs.hpd(x, axis=0),
    "hpd at several levels": lambda x: cs.hpd(x, [0.3, 0.9], axis=0),
    "hpd with weights": lambda x: cs.hpd(x, axis=0, weights=_weights(x)),
    "hpd of angles": lambda x: cs.hpd(x, axis=0, period=7),
    "hpd without NaN": lambda x: cs.hpd(x, axis=0, nan_policy="omit"),
    "eti": lambda x: cs.eti(x, axis=0),
    "quantile": lambda x: cs.quantile(x, 0.5, axis=0),
    "hpd_region": lambda x: cs.hpd_region(x, axis=0),
    "hpd_region with weights": lambda x: cs.hpd_region(x, axis=0, weights=_weights(x)),
    "mode": lambda x: cs.mode(x, axis=0),
    "ess": lambda x: cs.ess(x, axis=0),
    "tail ess": lambda x: cs.ess(x, kind="tail", axis=0),
    "rhat": lambda x: cs.rhat(x, axis=0),
    "mean": lambda x: cs.mean(x, axis=0),
    "mcse": lambda x: cs.mcse(x, axis=0),
    "draws_needed": lambda x: cs.draws_needed(x, 0.01, axis=0),
    "summary": lambda x: cs.summary(x, axis=0)["mcse_lower"],
    "summary with weights": lambda x: cs.summary(x, axis=0, weights=_weights(x))["mcse_lower"],
}
CALLS = MARGINAL | {
    "hpd of one chain": lambda x: cs.hpd(x[:, 0]),
    "ellipsoid": lambda x: cs.ellipsoid(x, 0.9).radius,
    "joint_region": lambda x: cs.joint_region(x[:, :2], 0.9).level,
    "band": lambda x: cs.band(x, 0.9),
}


def draws(n=20_000, parameters=12):
    """By default, enough that the core starts threads."""
    return np.random.default_rng(0).gamma(3, size=(parameters, n)).T


def answer(name, x):
    """A call's result as text, at full precision."""
    result = np.asarray(CALLS[name](x)).ravel().tolist()
    return repr([item.pieces.tolist() if isinstance(item, cs.Region) else item for item in result])


def answers():
    x = draws()
    return {name: answer(name, x) for name in CALLS}
