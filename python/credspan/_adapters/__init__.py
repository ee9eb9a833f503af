"""Adapters: any input of draws becomes a `Source` of plain `Block`s and a way to label results."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan._adapters.dispatch import to_source
from credspan._data.block import Block, Source
from credspan._data.burn_in import drop_burn_in
from credspan._data.names import rename
from credspan._data.support import with_support
from credspan._types.options import Options, check_names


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


def with_policies(blocks: Sequence[Block], options: Options) -> Sequence[Block]:
    """Attach `nan_policy` and `independent`."""
    if (nan_policy := options.get("nan_policy")) is not None:
        if nan_policy not in ("propagate", "omit", "raise"):
            raise ValueError(
                f'nan_policy must be "propagate", "omit" or "raise", not {nan_policy!r}'
            )
        blocks = [block._replace(nan_policy=nan_policy) for block in blocks]
    if (independent := options.get("independent")) is not None:
        if not isinstance(independent, bool | np.bool_):
            raise TypeError(f"independent must be True, False or None, not {independent!r}")
        blocks = [block._replace(independent=bool(independent)) for block in blocks]
    return blocks
