"""Adapters: any input of draws becomes a `Source` of plain `Block`s and a way to label results."""

from typing import Any

from credspan.inputs.block import Block, Floats, Source
from credspan.inputs.burn_in import drop_burn_in
from credspan.inputs.compute import Kernel, compute, field, materialize, periods
from credspan.inputs.dispatch import to_source
from credspan.inputs.joined import Matrix, matrix
from credspan.inputs.names import rename
from credspan.inputs.options import Options, check_names, with_policies
from credspan.inputs.support import with_support

__all__ = [
    "Block",
    "Floats",
    "Kernel",
    "Matrix",
    "Options",
    "Source",
    "adapt",
    "compute",
    "field",
    "materialize",
    "matrix",
    "periods",
    "rename",
]


def adapt(posterior: Any, options: Options, names: Any = None) -> Source:
    """The plain form of `posterior`, with the options applied.

    With `names`, the blocks are renamed first, so that `period` and `bounds` can use them.
    """
    if options:
        check_names(options)
    source = to_source(posterior, options)
    if not options and not source.burn_in and names is None:
        return source
    blocks, label, notes, burn_in = source
    if names is not None:
        blocks = rename(blocks, names)
    blocks = with_policies(blocks, options)
    if (given := options.get("burn_in")) is not None or burn_in:
        blocks, dropped = drop_burn_in(blocks, burn_in if given is None else given)
        notes += dropped
    return Source(with_support(blocks, options), label, notes)
