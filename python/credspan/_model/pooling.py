"""How far to centre a location-scale prior, judged from posterior draws.

Take θ ~ Normal(μ, τ), with data that alone would give θ a standard error σ. Given μ and τ, θ has
variance κσ² = (1 − κ)τ², where κ = τ² / (τ² + σ²). Its spread therefore grows as τ^(1 − κ), and
centring by κ gives a coordinate whose spread does not depend on τ: one with no funnel. So κ is
estimated as 1 less the share of the prior variance that is left in the posterior.
"""

from typing import Any

import numpy as np

from credspan._types.coercion import Floats

# κ is estimated in this share of the draws, those with the smallest scale. A funnel's neck is
# there, and it is the part that a sampler loses.
_NECK = 0.2
_FEWEST = 20
# A κ this near to 0 or 1 is taken to be that. Near 1 it matters: where the data fix a value very
# tightly, any non-centring at all makes a thin, curved ridge.
_SNAP = 0.2


def centring(values: Floats, loc: Floats, quartiles: Any) -> Floats:
    """κ for each element, from draws of it and of its prior's location and interquartile range."""
    loc, quartiles = (np.broadcast_to(each, values.shape) for each in (loc, quartiles))
    count = max(_FEWEST, int(_NECK * len(values)))
    neck = np.argsort(quartiles, axis=0, kind="stable")[:count]
    values, loc, quartiles = (np.take_along_axis(a, neck, 0) for a in (values, loc, quartiles))
    # Take out the part that follows the location, which is anything from none to all of it.
    values, loc = values - np.median(values, axis=0), loc - np.median(loc, axis=0)
    slope = np.nan_to_num((values * loc).sum(axis=0) / (loc * loc).sum(axis=0)).clip(0, 1)
    low, high = np.quantile((values - slope * loc) / quartiles, [0.25, 0.75], axis=0)
    kappa = np.nan_to_num(1 - (high - low) ** 2)
    return np.where(kappa < _SNAP, 0.0, np.where(kappa > 1 - _SNAP, 1.0, kappa))  # type: ignore[no-any-return]
