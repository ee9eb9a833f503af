"""Imports point one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import credspan

LAYERS = [
    ["__version__", "_core", "_extras", "_progress", "_words"],
    ["config", "levels", "interval"],
    ["region"],
    ["inputs"],
    ["draws", "_observations"],
    ["posterior"],
    ["exact", "conjugate", "confidence"],
    ["intervals", "regions", "diagnostics"],
    ["joint"],
    ["report"],
    ["model", "io", "audit"],
    ["plot"],
    ["cli"],
    ["__init__", "__main__"],
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
PACKAGE = Path(credspan.__file__).parent


def imported(path):
    """The top-level modules of credspan that a file imports when it runs."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("credspan"):
            yield from node.module.split(".")[1:2] or (alias.name for alias in node.names)


def test_each_module_imports_only_from_lower_layers():
    upward = [
        (str(path.relative_to(PACKAGE)), name)
        for path in PACKAGE.rglob("*.py")
        for own in [path.relative_to(PACKAGE).parts[0].removesuffix(".py")]
        for name in imported(path)
        if name != own and DEPTH[name] >= DEPTH[own]
    ]
    assert upward == []
