"""The package's layout: what is public, and which way imports point (see docs/architecture.md)."""

import ast
import subprocess
import sys
from pathlib import Path

import credspan
from credspan import _sampler

LAYERS = [
    ["__version__", "_core", "_extras", "_progress", "_words"],
    ["_config", "_types"],
    ["_results"],
    ["_data"],
    ["_adapters"],
    ["_data.draws"],
    ["_data.combination"],
    ["_data.posterior"],
    ["_data.fit"],
    ["_exact", "conjugate", "confidence"],
    ["_stats"],
    ["_summary"],
    ["_io"],
    ["_sampler"],
    ["_model", "_audit"],
    ["plot"],
    ["_cli"],
    ["__init__", "__main__"],
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
PACKAGE = Path(credspan.__file__).parent
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
}


def layer_of(module):
    """The longest entry of LAYERS that the module belongs to."""
    return max((name for name in DEPTH if f"{module}.".startswith(f"{name}.")), key=len)


def imported(path):
    """What a file imports from credspan when it runs, as dotted names below the package."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body = []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("credspan"):
            for alias in node.names:
                yield f"{node.module}.{alias.name}".removeprefix("credspan.")


def test_each_module_imports_only_from_lower_layers():
    upward = [
        (module, name)
        for module, path in MODULES.items()
        for name in imported(path)
        if layer_of(name) != layer_of(module) and DEPTH[layer_of(name)] >= DEPTH[layer_of(module)]
    ]
    assert upward == []


def test_the_sampler_is_used_only_through_its_front():
    """That the sampler knows nothing of models follows from its lower layer."""
    front = {f"_sampler.{name}" for name in _sampler.__all__}
    used = {
        name
        for module, path in MODULES.items()
        for name in imported(path)
        if layer_of(name) == "_sampler" != layer_of(module)
    }
    assert used
    assert used <= front


def test_only_the_documented_modules_have_public_paths():
    paths = {module.removesuffix(".__init__") for module in MODULES}
    public = {path for path in paths if not any(part[0] == "_" for part in path.split("."))}
    assert public == {"confidence", "conjugate", "plot"}


def test_no_two_modules_share_a_name_or_differ_by_a_plural():
    seen = {}
    for module in MODULES:
        name = module.removesuffix(".__init__").rpartition(".")[2].strip("_")
        stem = name.replace("ies", "y").removesuffix("s")
        assert seen.setdefault(stem, module) == module


def modules_loaded_by(code):
    script = f"import sys, credspan; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_importing_loads_only_the_core_and_its_settings():
    own = {name.split(".")[1] for name in modules_loaded_by("pass") if name.startswith("credspan.")}
    assert own == {"_config", "_core"}


def test_an_array_does_not_load_the_adapters_of_tables():
    loaded = modules_loaded_by("import numpy; credspan.hpd(numpy.arange(9), [0.5, 0.9])")
    assert "credspan._adapters.arrays" in loaded
    assert "credspan._adapters.tabular" not in loaded
