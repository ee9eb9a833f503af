"""What `help`, completion and an editor show of the public names."""

import inspect
import re
import subprocess
import sys

import numpy as np
import pytest

import credspan as cs
from credspan._types.docstrings import SHARED, splice
from credspan._types.options import Options

MODULES = [cs, cs.plot, cs.conjugate, cs.confidence]
# Users get these from a function, and never call the class.
RETURNED = {cs.Comparison, cs.Ellipsoid, cs.JointRegion, cs.Summary}

PUBLIC = {
    f"{module.__name__}.{name}".removeprefix("credspan."): member
    for module in MODULES
    for name in module.__all__
    if callable(member := getattr(module, name))
}
METHODS = {
    f"{owner}.{name}": method
    for owner, cls in PUBLIC.items()
    if inspect.isclass(cls)
    for name, method in inspect.getmembers(cls, inspect.isroutine)
    if name[0] != "_" and (getattr(method, "__module__", None) or "").startswith("credspan")
}
CALLABLES = PUBLIC | METHODS


def parameters(member):
    found = {} if member in RETURNED else inspect.signature(member).parameters
    return {name: each for name, each in found.items() if name != "self"}


def sections(member):
    parts = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", inspect.getdoc(member))
    return dict(zip(parts[1::2], parts[2::2], strict=True))


ON_DRAWS = [name for name, member in PUBLIC.items() if "chain_axis" in parameters(member)]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_completion_shows_only_public_names(module):
    assert dir(module) == sorted(module.__all__)


@pytest.mark.parametrize("name", CALLABLES)
def test_each_parameter_is_explained(name):
    found = sections(CALLABLES[name])
    text = found.get("Parameters") or found.get("Attributes", "")
    headings = re.findall(r"^(\S[^:\n]*).*\n +\S", text, re.M)
    explained = {each.strip(" *") for heading in headings for each in heading.split(",")}
    assert explained == set(parameters(CALLABLES[name]))
    assert not re.search(r"^ *As for `", text, re.M)


@pytest.mark.parametrize("name", CALLABLES)
def test_returns_and_see_also(name):
    member, found = CALLABLES[name], sections(CALLABLES[name])
    if not parameters(member) and not inspect.isclass(member):
        return  # its first line says what it returns
    if not inspect.isclass(member) and inspect.signature(member).return_annotation != "None":
        assert "Returns" in found
    if name in PUBLIC:
        assert "See Also" in found


@pytest.mark.parametrize("name", CALLABLES)
def test_signatures_have_real_types(name):
    member = CALLABLES[name]
    types = [each.annotation for each in parameters(member).values()]
    if not inspect.isclass(member):
        types.append(inspect.signature(member).return_annotation)
    assert not {"Any", "typing.Any", str(inspect.Parameter.empty)} & set(map(str, types))
    assert not {"options", "unknown"} & set(parameters(member))


@pytest.mark.parametrize("name", ON_DRAWS)
def test_every_option_is_listed_and_none_is_ignored(name, tmp_path):
    assert set(Options.__annotations__) <= set(parameters(PUBLIC[name])) & set(SHARED)
    draws = np.random.default_rng(0).uniform(size=(200, 2))
    if name == "read":
        np.save(tmp_path / "draws.npy", draws)
        draws = tmp_path / "draws.npy"
    required = {"quantile": [0.5], "draws_needed": [0.1]}.get(name, [])
    for option in Options.__annotations__:
        with pytest.raises((TypeError, ValueError, KeyError), match=f"{option}|nonsense|weights"):
            PUBLIC[name](draws, *required, **{option: "nonsense"})
    with pytest.raises(TypeError, match="'hdi_prob'; pass prob"):
        PUBLIC[name](draws, *required, hdi_prob=0.9)


def test_own_text_wins_and_entries_follow_the_signature():
    own = "Title.\n\nParameters\n----------\nb, axis : int\n    Own.\n\nReturns\n-------\nint"
    spliced = splice(own, ["prob", "b", "axis"])
    assert spliced == own.replace("b, axis", f"prob\n    {SHARED['prob']}\nb, axis")


def test_it_works_without_docstrings():
    code = "import credspan as cs; assert cs.hpd.__doc__ is None; print(cs.hpd([1.0, 2.0]).upper)"
    assert subprocess.check_output([sys.executable, "-OO", "-c", code], text=True) == "2.0\n"
