"""What the side files of a GetDist or Cobaya run say about it."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from credspan._data.block import Block
from credspan._extras import require
from credspan._io.file import File
from credspan._words import listing

# Limits and draws are printed to about eight digits, so a draw may seem to pass a limit by this.
_ROUNDING = 1e-6


class Limits(NamedTuple):
    """A parameter's hard prior limits."""

    lower: float
    upper: float
    periodic: bool = False


@dataclass
class Settings:
    """What is known of a run."""

    limits: dict[str, Limits] = field(default_factory=dict)
    temperature: float | None = None
    nested: bool = False
    is_chain: bool = False
    """Whether the rows are known to be a Markov chain."""
    burn_in_removed: bool = False
    notes: list[str] = field(default_factory=list)


def beside(root: str, suffix: str) -> File | None:
    """The run's side file that ends in `suffix`, if it has one."""
    # Without a prefix, Cobaya calls its files 1.txt and updated.yaml.
    path = root + (suffix.removeprefix(".") if root.endswith(os.sep) else suffix)
    return File(path) if os.path.isfile(path) else None


def read(root: str) -> Settings:
    """Gather the side files whose names start with `root`."""
    settings = Settings()
    readers = {".updated.yaml": _yaml, ".ranges": _ranges, ".properties.ini": _properties}
    for suffix, reader in readers.items():
        if file := beside(root, suffix):
            reader(file, settings)
    return settings


def _ranges(file: File, settings: Settings) -> None:
    for number, line in file.lines():
        try:
            name, lower, upper, *flags = line.split()
            limits = _limit(lower, -math.inf), _limit(upper, math.inf)
        except ValueError:
            raise ValueError(f"{file}, line {number}: expected a name and two limits") from None
        settings.limits[name] = Limits(*limits, any(map(_is_true, flags)))


def _properties(file: File, settings: Settings) -> None:
    pairs = (line.partition("=") for _, line in file.lines())
    values = {key.strip(): value.strip() for key, _, value in pairs}
    settings.burn_in_removed |= _is_true(values.get("burn_removed"))
    settings.nested |= values.get("sampler") in ("nested", "uncorrelated")
    if "temperature" in values:
        with file.damage("a run's properties"):
            settings.temperature = float(values["temperature"])


def _yaml(file: File, settings: Settings) -> None:
    try:
        yaml = require("yaml", "io")
    except ModuleNotFoundError as error:
        settings.notes.append(f"Did not read the prior limits in {file}: {error}.")
        return
    with file.damage("Cobaya's settings"), file.open() as stream:
        # This loader builds only strings, lists and dicts, whatever tags the file has.
        info = yaml.load(stream, yaml.BaseLoader)
        for name, parameter in _mapping(info.get("params")).items():
            settings.limits[name] = _prior_limits(_mapping(parameter))
        for name, sampler in _mapping(info.get("sampler")).items():
            options = _mapping(sampler)
            settings.nested = name == "polychord" or options.get("sampler_type") == "nested"
            settings.is_chain = name == "mcmc"
            settings.temperature = _limit(options.get("temperature"), 0) or None
        if post := _mapping(info.get("post")):
            settings.temperature = 1  # post-processing has cooled the chain already
            settings.burn_in_removed = _limit(post.get("skip"), 0) > 0


def _prior_limits(parameter: Mapping[str, Any]) -> Limits:
    prior = parameter.get("prior", parameter)  # a derived parameter has its limits at the top
    if isinstance(prior, list):
        prior = dict(zip(("min", "max"), prior, strict=True))
    prior = _mapping(prior)
    lower, upper = _limit(prior.get("min"), -math.inf), _limit(prior.get("max"), math.inf)
    if prior.keys().isdisjoint({"min", "max"}) and prior.get("dist", "uniform") != "norm":
        lower, upper = (
            _support(prior) if prior.keys() & {"dist", "loc", "scale"} else (lower, upper)
        )
    return Limits(lower, upper, _is_true(parameter.get("periodic", prior.get("periodic"))))


def _support(prior: Mapping[str, Any]) -> tuple[float, float]:
    """Cobaya's priors are SciPy's distributions."""
    from scipy import stats

    family = getattr(stats, prior.get("dist", "uniform"), None)
    if not isinstance(family, stats.rv_continuous):
        return -math.inf, math.inf
    arguments = {key: float(v) for key, v in prior.items() if key not in ("dist", "periodic")}
    lower, upper = family.support(**arguments)
    return lower, upper


def _mapping(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _limit(text: str | None, default: float) -> float:
    return default if text in (None, "", "N", "null") else float(str(text).replace(".inf", "inf"))


def _is_true(text: str | None) -> bool:
    return str(text).lower() in ("t", "true", "periodic")


def with_limits(blocks: Sequence[Block], settings: Settings) -> tuple[list[Block], list[str]]:
    """Tables with their bounds and periods, and a note on limits that the draws contradict."""
    limited, contradicted = [], []
    for block in blocks:
        bounds = np.full((block.size, 2), [-np.inf, np.inf])
        period = np.zeros(block.size)
        least, most = (extreme.reduce(block.values, (0, 1)) for extreme in (np.fmin, np.fmax))
        for at, name in enumerate(block.row_names()):
            lower, upper, periodic = settings.limits.get(name, Limits(0, 0))
            if not lower < upper:  # unlisted, or fixed
                continue
            if least[at] < lower - _ROUNDING * abs(lower) or most[at] > upper + _ROUNDING * abs(
                upper
            ):
                contradicted.append(name)
            elif periodic and lower in (0, -upper) and upper < math.inf:
                period[at] = upper - lower
            else:
                bounds[at] = min(lower, least[at]), max(upper, most[at])
        limited.append(
            block._replace(
                bounds=bounds if np.isfinite(bounds).any() else None,
                period=period if period.any() else None,
            )
        )
    note = f"Ignored the prior limits of {listing(contradicted)}: some draws lie outside them."
    return limited, [note] if contradicted else []
