"""Bindings of Monte Carlo diagnostics. Each gives a row for every parameter, end to end."""

from collections.abc import Sequence

from credspan._data.block import Block
from credspan._results.region import Region
from credspan._types.coercion import Floats

def ess(kind: str, blocks: Sequence[Block]) -> Floats: ...
def rhat(blocks: Sequence[Block]) -> Floats: ...
def mean(blocks: Sequence[Block]) -> Floats:
    """The mean and its standard error."""

def probability(blocks: Sequence[Block]) -> Floats:
    """The share of true draws and its standard error."""

def mcse(kind: str, probs: Sequence[float], blocks: Sequence[Block]) -> Floats:
    """Six fields, each with a value per level.

    They are the errors of the two ends, the share of each one's variance that is due to the sliding
    of the shortest window, whether the posterior is flat, and the number of draws.
    """

SUMMARY_FIELDS: list[str]

def summary(kind: str, prob: float, blocks: Sequence[Block]) -> tuple[Floats, dict[int, Region]]:
    """The `SUMMARY_FIELDS`, and by row the regions that have several pieces or reach a bound."""
