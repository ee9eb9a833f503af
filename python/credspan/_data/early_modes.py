"""Telling burn-in from an early stay in another mode, which must not be dropped.

A chain on its way to the posterior keeps moving towards it. One in another mode stays level, with a
steady spread, until it jumps. Such a stay is still burn-in if the log density shows that the mode
has next to no mass. Without a log density, it is burn-in only if it is short, or if several chains
left it for good.
"""

import numpy as np

from credspan._types.coercion import Floats

_AWAY = 2.5  # robust standard deviations from where the run ends
_CLIP = 10
_FEWEST_STEPS = 6
_SPREAD_RATIO = 3  # the most by which the spread changes during a stay
_NEGLIGIBLE = -5  # the log of a mode's mass over that of the final one
# The share of all the draws that may be dropped if no, one or two chains made a stay. With more
# chains there is no limit.
_SHORT = (1, 1 / 16, 1 / 8)


def first_departure(series: np.ndarray, cut: int, has_log_density: bool) -> int | None:
    """The first step at which a chain leaves what may be a real mode, if one does before `cut`.

    `series` is (chain, step, parameter). With `has_log_density`, that is its last parameter.
    """
    values = series[..., :-1] if has_log_density else series
    chains, length, _ = values.shape
    stays = []
    with np.errstate(all="ignore"):
        late = np.sort(values[:, -(length // 8) :].reshape(-1, values.shape[2]), axis=0)
        low, centre, high = late[[int(q * len(late)) for q in (0.16, 0.5, 0.84)]].astype(float)
        for chain in range(chains):
            scores = (values[chain, :cut] - centre) * 2 / (high - low)
            if (steps := _stay(scores)) and (
                not has_log_density or not _log_mass(series[chain], steps) < _NEGLIGIBLE
            ):
                stays.append(steps)
    is_burn_in = len(stays) >= len(_SHORT) or sum(stays) <= _SHORT[len(stays)] * chains * length
    return None if not stays or (is_burn_in and not has_log_density) else min(stays)


def _stay(scores: Floats) -> int:
    """For how many first steps (step, parameter) scores are level and away from 0."""
    clipped = np.nan_to_num(np.clip(scores, -_CLIP, _CLIP))
    # The most likely step for a change of mean to 0, in the parameter that shows it best.
    evidence = np.abs(clipped.cumsum(axis=0)) / np.sqrt(np.arange(1, len(scores) + 1))[:, None]
    last, parameter = divmod(int(evidence.argmax()), scores.shape[1])
    if last + 1 < _FEWEST_STEPS:
        return 0
    path, third = scores[: last + 1, parameter], (last + 1) // 3
    (start, early), (end, late) = (
        _location_and_spread(path[:third]),
        _location_and_spread(path[-third:]),
    )
    is_level = abs(start - end) < early + late and abs(end) > _AWAY
    is_steady = max(early, late) < _SPREAD_RATIO * min(early, late)
    return last + 1 if is_level and is_steady else 0


def _location_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """The median and the interquartile range along the first axis."""
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    return median, high - low


def _log_mass(chain: np.ndarray, steps: int) -> float:
    """The log ratio of the masses where a chain starts and ends, each as height times volume."""
    count = min(steps, len(chain) - steps)
    (start, early), (end, late) = (
        _location_and_spread(part.astype(float)) for part in (chain[:steps], chain[-count:])
    )
    widths = np.log(early[:-1] / late[:-1])
    return float(start[-1] - end[-1] + widths[np.isfinite(widths)].sum())
