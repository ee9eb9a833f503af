"""bilby's results, in JSON or HDF5, read without importing bilby."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from credspan._adapters import named
from credspan._data.block import Block, Source
from credspan._data.sample_stats import with_stats
from credspan._io.file import HDF5, File
from credspan._io.formats import run_settings
from credspan._io.request import Request
from credspan._io.variables import read_each
from credspan._words import listing

DENSITIES = ("log_likelihood", "log_prior")
# These leave their chains in the result in order, one after another. The rest resample.
_MARKOV = re.compile(r"mcmc|emcee|zeus|kombine|pymc", re.IGNORECASE)


def recognises(file: File) -> bool:
    if file.is_json:
        return all(file.around_last(key) for key in (b'"posterior"', b'"search_parameter_keys"'))
    if file.magic != HDF5:
        return False
    with file.hdf5() as root:
        return "posterior" in root and "search_parameter_keys" in root


def side_file(file: File) -> str | None:
    if file.is_json and not recognises(file):
        return "JSON, and the only JSON that credspan reads is bilby's result"
    return None


def read(files: Sequence[File], request: Request) -> Source:
    return read_each(files, request, _read)


def _read(file: File, request: Request) -> Source:
    columns, priors, sampler = _from_json(file) if file.is_json else _from_hdf5(file)
    real = {name: c for name, c in columns.items() if c.dtype.kind in "fiub" and c.ndim == 1}
    if len({len(column) for column in real.values()}) != 1 or not len(next(iter(real.values()))):
        raise ValueError(f"there are no draws in {file}: its posterior is empty or is not a table")
    wanted = request.selection.pick(real)
    values = np.array([real[name] for name in wanted], float).T[None]
    blocks = [
        Block(values, coords=(wanted,), independent=None if _MARKOV.search(sampler) else True)
    ]
    if all(name in real and np.isfinite(real[name]).all() for name in DENSITIES):
        blocks = with_stats(blocks, log_density=sum(real[name] for name in DENSITIES))
    settings = run_settings.Settings({name: _limits(prior) for name, prior in priors.items()})
    blocks, notes = run_settings.with_limits(blocks, settings)
    if others := [name for name in columns if name not in real]:
        notes.append(f"Left out {listing(others)}: not real numbers.")
    return named.source(blocks, notes)


def _from_json(file: File) -> tuple[dict[str, Any], Mapping[str, Any], str]:
    with file.damage("bilby's JSON"), file.open() as stream:
        result = json.load(stream)
        table = _content(result["posterior"] or {})
        columns = {name: _column(cells) for name, cells in table.items()}
        return columns, _content(result.get("priors") or {}), str(result.get("sampler"))


def _content(node: Any) -> Any:
    """bilby wraps a data frame or an array in an object that says which it is."""
    is_wrapped = isinstance(node, dict) and "content" in node and any(k[:2] == "__" for k in node)
    return node["content"] if is_wrapped else node


def _column(cells: Any) -> Any:
    cells = _content(cells)
    try:
        column = np.array(cells)
        return column.astype(float) if column.dtype == object else column
    except (TypeError, ValueError):  # complex numbers, which are objects in JSON
        return np.array([], object)


def _from_hdf5(file: File) -> tuple[dict[str, Any], Mapping[str, Any], str]:
    with file.hdf5() as root:
        group = root["posterior"]
        stored = group.items() if hasattr(group, "items") else ()
        columns = {name: np.asarray(node[()]) for name, node in stored if hasattr(node, "dtype")}
        text = {
            key: root[key][()] for key in ("priors", "sampler") if hasattr(root.get(key), "dtype")
        }
        priors = json.loads(text["priors"]) if b"{" in text.get("priors", b"") else {}
    return columns, priors, str(text.get("sampler"))


def _limits(prior: Any) -> run_settings.Limits:
    """A prior's limits, from its arguments or, in older files, from how it prints."""
    arguments = prior.get("kwargs", {}) if isinstance(prior, dict) else {}
    if isinstance(prior, str):
        arguments = dict(re.findall(r"\b(minimum|maximum|boundary)='?([-+.\w]+)", prior))
    try:
        lower, upper = (
            float(arguments.get("minimum", -math.inf)),
            float(arguments.get("maximum", math.inf)),
        )
    except (TypeError, ValueError):
        return run_settings.Limits(-math.inf, math.inf)
    return run_settings.Limits(lower, upper, arguments.get("boundary") == "periodic")
