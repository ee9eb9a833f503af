"""Ticks that a reader can take at face value. Import this only once Matplotlib is known to load."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import Formatter, Locator, MaxNLocator


class RoundTicks(Locator):
    """About `most` ticks at round values, on a linear or a log axis."""

    def __init__(self, most: int, inset: float) -> None:
        self._most, self._inset = most, inset

    def __call__(self) -> Any:
        axis: Any = self.axis
        scale = axis.get_transform()
        ends = np.sort(scale.transform(np.array(axis.get_view_interval(), float)))
        low, high = scale.inverted().transform(
            ends + np.ptp(ends) * self._inset * np.array([1, -1])
        )
        places: Any
        if axis.get_scale() == "log" and np.ptp(ends) > 0.8:
            places = self._decades(math.log10(low), math.log10(high))
        else:
            places = MaxNLocator(self._most, steps=[1, 2, 5, 10]).tick_values(low, high)
        slack = 1e-9 * (high - low) * (axis.get_scale() != "log")
        return places[(places >= low - slack) & (places <= high + slack)]

    def _decades(self, low: float, high: float) -> Any:
        """Powers of ten, with values between them if there is room, or fewer if there is not."""
        fitting = [s for s in ((1, 2, 5), (1, 3)) if len(s) * (high - low) <= self._most + 1]
        stride = max(math.ceil((high - low) / (self._most + 1)), 1)
        powers = np.arange(math.floor(low / stride) * stride, min(high + 1, 308), stride)
        return np.outer(10.0**powers, [*fitting, (1,)][0]).ravel()


class FullLabels(Formatter):
    """Each number in full, with no offset or multiplier for the reader to apply."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        rounded = [float(f"{value:.13g}") + 0.0 for value in values]
        texts = [np.format_float_positional(value, trim="-") for value in rounded]
        decimals = max((len(text.partition(".")[2]) for text in texts), default=0)
        if not all(1e-4 <= abs(value) < 1e6 for value in rounded if value):
            short = [_scientific(value) for value in rounded]
            texts = min(short, texts, key=lambda each: max(map(len, each)))
        elif decimals <= 2 and np.allclose(np.diff(rounded, 2), 0):
            # So that 1.0 stands beside 0.9. With more decimals, the zeros would cost too much room.
            texts = [f"{value:.{decimals}f}" for value in rounded]
        return [text.replace("-", "−") for text in texts]


def _scientific(value: float) -> str:
    text = np.format_float_scientific(value, trim="-", exp_digits=1)
    return text.replace("+", "") if value else "0"
