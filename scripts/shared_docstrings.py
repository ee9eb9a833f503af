"""A Griffe extension that gives the manual the same docstrings as `help` shows.

Griffe reads the source without running it, so it would miss the text that `documented` adds.
"""

import runpy
from pathlib import Path

import griffe

SOURCE = Path(__file__).parents[1] / "python" / "credspan" / "_types" / "docstrings.py"
splice = runpy.run_path(str(SOURCE))["splice"]


class SharedDocstrings(griffe.Extension):
    def on_function_instance(self, *, func, **_):
        if "unknown" in func.parameters:
            del func.parameters["unknown"]
        complete(func)

    def on_class_members(self, *, cls, **_):
        complete(cls)


def complete(member):
    if any(decorator.callable_path.endswith(".documented") for decorator in member.decorators):
        function = member.members["__init__"] if member.is_class else member
        if member.docstring:
            names = [parameter.name for parameter in function.parameters]
            member.docstring.value = splice(member.docstring.value, names)
