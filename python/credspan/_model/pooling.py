"""Whether to centre a location-scale prior, judged from posterior draws.

Take θ ~ Normal(μ, τ), with data that alone would give θ a standard error σ. Given μ and τ, θ has
variance (1 − κ)τ², where κ = τ² / (τ² + σ²), so its spread grows as τ^(1 − κ). If κ is near 0, the
spread of (θ − μ) / τ does not depend on τ, and the non-centred form has no funnel. If κ is near 1,
the same holds for θ itself. κ is estimated as 1 less the share of the prior variance that is left.
"""

from typing import Any

import numpy as np

from credspan._types.coercion import Floats

# κ is estimated in this share of the draws, those with the smallest scale. A funnel's neck is
# there, and it is the part that a sampler loses.
_NECK = 0.2
_FEWEST = 20
# An element is centred above the first of these κ, and goes back below the second. The gap keeps
# noise from switching it to and fro. Walkers that have yet to spread out make κ look too large.
_CENTRE, _UNCENTRE = 0.85, 0.55
# Each switch prolongs the warm-up, and among many elements noise takes some over a threshold in
# every round. So nothing switches unless this share would, or the form misfits one by this much.
_SHARE, _MISFIT = 0.1, (0.95, 0.25)


def should_centre(kappa: Any, centred: Any) -> Any:
    """Whether to use the centred form from now on, given whether it is in use."""
    due = np.where(centred, kappa <= _UNCENTRE, kappa > _CENTRE)
    urgent = np.where(centred, kappa < _MISFIT[1], kappa > _MISFIT[0])
    if due.mean() < _SHARE and not urgent.any():
        return centred
    # If some were centred too soon, so may the others have been, and all are judged afresh.
    return (kappa > _CENTRE) | (centred & ~(due & centred).any())


def data_share(values: Floats, loc: Floats, quartiles: Any) -> Any:
    """κ for each element, from draws of it and of its prior's location and interquartile range."""
    loc, quartiles = (np.broadcast_to(each, values.shape) for each in (loc, quartiles))
    count = max(_FEWEST, int(_NECK * len(values)))
    neck = np.argsort(quartiles, axis=0, kind="stable")[:count]
    values, loc, quartiles = (np.take_along_axis(a, neck, 0) for a in (values, loc, quartiles))
    # Take out the part that follows the location, which is anything from none to all of it.
    values, loc = values - np.median(values, axis=0), loc - np.median(loc, axis=0)
    slope = np.nan_to_num((values * loc).sum(axis=0) / (loc * loc).sum(axis=0)).clip(0, 1)
    low, high = np.quantile((values - slope * loc) / quartiles, [0.25, 0.75], axis=0)
    return np.nan_to_num(1 - (high - low) ** 2)
