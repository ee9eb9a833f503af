"""The table of simulation-based calibration, from true values' ranks among the draws."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import stats

DRAWS = 199
"""The posterior draws that each true value is ranked among."""
_BINS = 10


def print_header() -> None:
    """The head of the table."""
    print("| Model | Parameter | p-value of uniform ranks | Truths in the 90% interval |")
    print("|---|---|--:|--:|")


def print_rows(model: str, ranks: Mapping[str, Sequence[int]]) -> None:
    """A χ² test of each parameter's ranks, and the share of its truths in the 90% interval."""
    for parameter, found in ranks.items():
        shares = (np.array(found) + 0.5) / (DRAWS + 1)
        p_value = stats.chisquare(np.histogram(shares, _BINS, (0, 1))[0]).pvalue
        inside = np.mean(np.abs(shares - 0.5) < 0.45)
        print(f"| {model} | `{parameter}` | {p_value:.2f} | {inside:.3f} |", flush=True)
