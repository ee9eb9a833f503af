"""Adapters: any input of draws becomes a `Source` of plain `Block`s and a way to label results."""

from typing import Any

from credspan.inputs import arrays
from credspan.inputs.block import Block, Floats, Source
from credspan.inputs.compute import Kernel, compute, field, periods
from credspan.inputs.options import Options, check_names, describe

__all__ = ["Block", "Floats", "Kernel", "Options", "Source", "adapt", "compute", "field", "periods"]


def adapt(posterior: Any, options: Options) -> Source:
    """The plain form of `posterior`, with the options applied."""
    check_names(options)
    source = arrays.adapt(posterior, options)
    return source._replace(blocks=[describe(block, options) for block in source.blocks])
