"""The adapter for emcee's samplers and backends."""

from typing import Any

import numpy as np

from credspan._adapters import arrays, named
from credspan._data.block import Block, Source
from credspan._data.sample_stats import with_stats
from credspan._types.options import Options, refuse_axes


def adapt(sampler: Any, options: Options) -> Source:
    """Each walker becomes a chain, and burn-in is automatic. Any weights are (step, walker)."""
    refuse_axes(options, "an emcee run")
    backend = getattr(sampler, "backend", sampler)
    if not backend.initialized or not backend.iteration:
        raise ValueError("there are no draws: the emcee run has no stored steps; call run_mcmc")
    block = arrays.array_block(backend.get_chain(), options | {"chain_axis": 1})
    block = block._replace(ensemble=True)
    if np.size(log_prob := backend.get_log_prob()):
        (block,) = with_stats([block], log_density=log_prob.T)
    if getattr(sampler, "params_are_named", False):
        source = named.source(_variables(block, sampler.parameter_names))
    else:
        source = Source([block], arrays.label)
    return source._replace(burn_in="auto")


def _variables(block: Block, positions: dict[str, Any]) -> list[Block]:
    """The named parameters. emcee maps each name to one column, or to a list of columns."""
    if list(map(np.ndim, positions.values())) == [0] * block.size:
        return [block._replace(coords=(sorted(positions, key=positions.__getitem__),))]
    return [block._replace(values=block.values[..., at], name=n) for n, at in positions.items()]
