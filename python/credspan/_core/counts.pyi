"""Bindings of the shortest intervals of count distributions."""

from credspan._types.coercion import Floats

def shortest(scales: Floats, offsets: Floats, sign: float, prob: float) -> Floats:
    """Two ends, or two NaN if it is too wide to list, for each distribution on 0, 1, 2...

    In each, P(k) / P(k − 1) = scale · (offset + sign · k) / k.
    """
