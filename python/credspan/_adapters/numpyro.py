"""The adapter for NumPyro's `MCMC`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._adapters import arrays, named
from credspan._data.block import Source
from credspan._data.sample_stats import with_stats
from credspan._types.coercion import is_instance
from credspan._types.options import Options, changed, refuse_axes


def adapt(mcmc: Any, options: Options) -> Source:
    """The samples by chain, without warm-up. Any weights are (chain, draw)."""
    refuse_axes(options, "NumPyro's MCMC")
    if mcmc.last_state is None:
        raise ValueError("there are no draws: call the run method of NumPyro's MCMC first")
    samples = mcmc.get_samples(group_by_chain=True)
    options = changed(options, chain_axis=0)
    if isinstance(samples, Mapping):
        blocks = [
            arrays.array_block(np.asarray(values), options)._replace(name=str(name))
            for name, values in samples.items()
        ]
        source = named.source(blocks)
    else:  # a potential function of one array
        source = arrays.adapt(np.asarray(samples), options)
    fields = mcmc.get_extra_fields(group_by_chain=True)
    energy = fields.get("potential_energy")
    blocks = with_stats(
        source.blocks, fields.get("diverging"), None if energy is None else -np.asarray(energy)
    )
    if is_instance(mcmc.sampler, "numpyro.infer.ensemble", "EnsembleSampler"):
        blocks = [block._replace(ensemble=True) for block in blocks]
    return source._replace(blocks=blocks)
