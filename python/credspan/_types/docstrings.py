"""The description of each argument that several functions share, written once.

This file imports nothing from credspan, so that the manual can be built without compiling the core.
"""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Public = TypeVar("_Public", bound=Callable[..., Any])

_DRAWS = """\
An array, a `Draws`, a `Posterior`, a dict, a data frame, an xarray or ArviZ object, or a
sampler's result."""

SHARED = {
    "draws": _DRAWS,
    "posterior": f"""\
{_DRAWS} Or an exact posterior: a SciPy distribution, a `Grid` or a dict of them.""",
    "prob": """\
The credible level, in (0, 1]. A list of levels adds a leading axis to the result.""",
    "axis": """\
The axis, or the name of the dimension, along which the draws run. A tuple pools several.
A (draw,) or (draw, parameter) array needs neither this nor `chain_axis`.""",
    "chain_axis": """\
The axis or dimension along which the chains run: 0 for (chain, draw, ...) as in ArviZ and
NumPyro, or 1 for (draw, chain, ...) as in emcee. `axis` is then the first other axis.""",
    "weights": """\
A weight for each draw, on any scale, or the name of the column that holds the weights.
False says that there are none, even if a column is called "weight".""",
    "log_weights": """\
The logarithms of the weights, given in place of `weights`.""",
    "nan_policy": """\
``"propagate"`` gives NaN for a parameter that has a NaN draw, ``"omit"`` leaves such draws
out, and ``"raise"`` makes them an error. The default is the policy that a `Draws` or
`Posterior` was made with, or else ``"propagate"``. Masked entries are always left out.""",
    "period": """\
The period of an angle or phase, such as 360 or ``2 * np.pi``: one for all parameters, a
list with None for those on the line, or a dict by name.""",
    "bounds": """\
The known support, such as ``(0, None)``: one pair for all parameters, a list of pairs, or a
dict by name. A draw outside it is an error.""",
    "independent": """\
True if the order of the rows is not time, as in nested sampling, and False if it is. By
default it is judged from the draws.""",
    "group": """\
The group to read from a `DataTree` or `InferenceData`. The default is ``"posterior"``.""",
    "burn_in": """\
What to drop from the start of each chain: a count, a fraction, or ``"auto"`` to choose from
the draws. The default is ``"auto"`` for an emcee run, and otherwise nothing.""",
    "variables": """\
The only parameters to use, by name, such as ``["b_*", "theta[1]", "~z"]``. ``*`` and ``?``
are wildcards, and a leading ``~`` leaves out. A name that matches nothing is an error.""",
    # The arguments of a table's printed forms.
    "path": """\
A file to write the text to as well.""",
    "columns": """\
The columns to show, in this order. The mark of a doubtful row always shows.""",
    "digits": """\
The number of decimals: one for every column, or a dict by column. By default, a printed number
has the digits that its error supports.""",
    "labels": """\
A dict of what to show in place of names, such as ``{"tau": r"$\\tau$"}``. A label passes as
markup, whereas a name is always escaped. An array's label is followed by each index.""",
    "style": """\
``"brackets"`` writes each interval as one cell, such as ``0.31 [0.09, 0.59]``.""",
    "center": """\
With a `style`, the number that goes with the interval: ``"median"``, ``"mean"`` or ``"mode"``.
The default is the first of these in `columns`, or the median.""",
    "notes": """\
Whether to print the notes under the table.""",
    "max_rows": """\
The most rows to print. Scalars take precedence, and then the first rows of each array.""",
    "overlay": """\
Whether the input is a dict of up to 8 posteriors, exact ones too, to draw together. Each
gets a colour, and its key in the legend.""",
    "truths": """\
True values to mark: a dict by name, or a list in the order drawn, with None for none.""",
    "log": """\
The names of the parameters that get a log axis, or True for all. A highest-density region
on such an axis is that of the logarithm.""",
    "label": """\
What the legend calls this input. It is plain text.""",
    "color": """\
A Matplotlib colour; for a dict of inputs, also a list or a dict of colours. By default, the
next colour that the Axes has not had.""",
    "ax": """\
The Axes to draw on, if there is one panel. What is already there stays in view.""",
}

# The entries of a Parameters section run up to the next heading, or to the end.
_SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=\n\n\w[\w ]*\n-{3,}\n|\Z)", re.M | re.S)
_HEADING = re.compile(r"\n\n\w[\w ]*\n-{3,}\n|\Z")


def documented(public: _Public) -> _Public:
    """Complete the docstring of a function or class with `SHARED`, and return the same object.

    A final ``**unknown``, which is there only to explain a wrong keyword, is hidden from `help`.
    """
    function: Any = vars(public)["__init__"] if isinstance(public, type) else public
    signature = inspect.signature(function)
    shown = [each for each in signature.parameters.values() if each.name != "unknown"]
    function.__signature__ = signature.replace(parameters=shown)
    if public.__doc__:  # `python -OO` drops docstrings
        public.__doc__ = splice(inspect.cleandoc(public.__doc__), [each.name for each in shown])
    return public


def splice(docstring: str, parameters: Sequence[str]) -> str:
    """Give each of `parameters` that `docstring` does not describe its entry from `SHARED`."""
    if not (section := _SECTION.search(docstring)):
        with_section = _HEADING.sub(r"\n\nParameters\n----------\n\g<0>", docstring, count=1)
        return splice(with_section, parameters)
    own: dict[str, str] = {}
    for entry in re.findall(r"^\S.*(?:\n+ .*)*", section[1], re.M):
        names = entry.partition("\n")[0].partition(":")[0]
        own |= {name.strip(" *"): entry for name in names.split(",")}
    shared = {name: f"{name}\n{text}".replace("\n", "\n    ") for name, text in SHARED.items()}
    known = shared | own
    entries = dict.fromkeys(known[name] for name in [*parameters, *own] if name in known)
    return docstring[: section.start(1)] + "\n".join(entries) + docstring[section.end(1) :]
