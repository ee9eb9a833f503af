"""A model as text, with a line for each node."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credspan._exact.families import style_of
from credspan._model.graph import Graph
from credspan._model.nodes import Node, Role
from credspan._words import listing


def describe_model(graph: Graph, likelihood_takes: Sequence[str]) -> str:
    """The nodes in the order in which they were given, and then any log-likelihood."""
    rows = []
    for name in graph.names:
        node = graph.nodes.get(name)
        shape = node.shape if node else np.shape(graph.fixed[name])
        text = _definition(node) if node else f"= {_value(graph.fixed[name])}, fixed"
        rows.append((f"{name}{list(shape) if shape else ''}", text))
    width = max(len(name) for name, _ in rows)
    lines = [f"{name:<{width}} {text}" for name, text in rows]
    if likelihood_takes:
        lines.append(f"log_likelihood({listing(likelihood_takes, 8)})")
    return "\n  ".join([f"<Model of {listing((n.name for n in graph.parameters), 8)}>", *lines])


def _definition(node: Node) -> str:
    parents, given = listing(node.parents, 8), node.given
    if node.role is Role.DERIVED:
        text = f"= function of {parents or 'nothing'}"
    elif node.function:
        text = f"~ {node.example.family}{f' given {parents}' if parents else ''}"
    elif style_of(given) == "frozen":
        named = (f"{name}={_value(value)}" for name, value in given.kwds.items())
        text = f"~ {node.example.family}({', '.join([*map(_value, given.args), *named])})"
    elif node.example.family in ("flat", "angle") and not node.shape:
        text = f"~ {given!r}"
    else:
        text = f"~ {node.example.family}"
    notes = ["observed"] * (node.role is Role.OBSERVED)
    notes += ["one draw at a time"] * bool(node.function and node.function.looped)
    return f"{text} ({'; '.join(notes)})" if notes else text


def _value(value: Any) -> str:
    flat = np.ravel(value).astype(float)
    if (flat == flat[0]).all():
        return f"{flat[0]:.4g}"
    return f"[{listing((f'{each:.4g}' for each in flat), 3)}]"
