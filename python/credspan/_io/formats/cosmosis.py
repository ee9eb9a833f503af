"""CosmoSIS's text output: names in the first comment, then ``#key=value`` lines, then rows."""

import contextlib
import re
from collections.abc import Sequence

import numpy as np

from credspan._adapters import named
from credspan._adapters.nested import NESTED_NOTE
from credspan._adapters.tabular.row_order import group_rows
from credspan._data.block import Source
from credspan._data.sample_stats import with_stats
from credspan._data.weights import flatten, read_weights
from credspan._io.file import File
from credspan._io.formats import run_settings
from credspan._io.matrix import Table
from credspan._io.request import Request
from credspan._io.text import rows
from credspan._io.text.rows import Part
from credspan._types.coercion import Floats

DENSITIES = "(old_)?(prior|like|post)"
_ENSEMBLES = ("emcee", "zeus", "kombine")
_CHAINS = ("metropolis", "pymc", *_ENSEMBLES)
# These may write all their points again as they go. The last line says how many count.
_REWRITING = ("multinest", "polychord", "pmc")
_WEIGHTS = ("weight", "log_weight", "old_weight", "old_log_weight")


def recognises(file: File) -> bool:
    settings = file.settings
    return "sampler" in settings and ("n_varied" in settings or "--" in file.head.comments[0].text)


def identity(file: File) -> dict[str, str | None]:
    return {"samplers": file.settings.get("sampler"), "columns": " ".join(sorted(_names(file)))}


def run(file: File) -> object:
    return file.run_name, *identity(file).values()


def _names(file: File) -> list[str]:
    return re.findall(r'[^\s,;|"]+', file.head.comments[0].text) if file.head.comments else []


def read(files: Sequence[File], request: Request) -> Source:
    settings = files[0].settings
    sampler = settings.get("sampler", "unknown")
    parts, notes = rows.scan(files, ends_lines=True)
    parts, left_out = rows.with_draws(parts)
    walkers = _walkers(files[0], settings) if sampler in _ENSEMBLES else 1
    parts, _ = rows.with_draws([_draws(part, sampler, walkers, notes) for part in parts])
    names = rows.column_names(parts)
    weights = [name for name in names if name.lower() in _WEIGHTS]
    if not weights and sampler not in _CHAINS:
        raise ValueError(
            f"{files[0]} holds no posterior draws: CosmoSIS's {sampler} sampler writes points "
            "such as a best fit, a grid or draws from the prior. Run one such as emcee or nautilus"
        )
    if len(parts) > 1 and sampler not in (*_CHAINS, "importance"):
        raise ValueError(f"{parts[0].file} has weights on a scale of its own, so read it by itself")
    records = [*weights, *(name for name in names if name.lower() == "component")]
    wanted = request.selection.pick([name for name in names if name not in records])
    density = [name for name in names if name.lower() == "post"]
    loaded = list(dict.fromkeys(wanted + weights + density))
    table, unshared = rows.load(parts, loaded, request.progress)

    # Each step of an ensemble has one row for each walker.
    chain = [walkers * at + np.arange(n) % walkers for at, n in enumerate(table.lengths)]
    order = group_rows(len(table.values), np.concatenate(chain))
    # Importance sampling keeps the order of the run that it reweights.
    is_chain = sampler in _CHAINS or (sampler == "importance" and len(weights) == 1)
    blocks, tidied = table.blocks(
        len(wanted),
        order,
        weights=flatten(order.arrange(_weights(table, weights))) if weights else None,
        independent=False if sampler in _CHAINS else None if is_chain else True,
        ensemble=walkers > 1,
    )
    if density:
        blocks = with_stats(blocks, log_density=order.arrange(table.column(density[0])))
    blocks, contradicted = run_settings.with_limits(blocks, _limits(files[0], wanted))
    notes += left_out + unshared + [NESTED_NOTE] * (not is_chain) + tidied + contradicted
    return named.source(blocks, notes, "auto" if is_chain else 0)


def _walkers(file: File, settings: dict[str, str]) -> int:
    if not (count := settings.get("walkers", "")).isdecimal() or not int(count):
        raise ValueError(f"{file} is from an ensemble, but has no #walkers= line to divide it by")
    return int(count)


def _draws(part: Part, sampler: str, walkers: int, notes: list[str]) -> Part:
    """The part with its names, and only the rows that are draws."""
    file, span = part.file, part.span
    names = _names(file)
    if len(names) != file.layout.width:
        raise ValueError(f"{file} has {len(names)} names above rows of {file.layout.width} cells")
    if extra := len(span) % walkers:
        span = span[:-extra]
        notes.append(f"Dropped the last step of {file}, which only {extra} walkers had finished.")
    final = re.findall(
        r"#nsample=(\d+)", (sampler in _REWRITING and file.around_last(b"#nsample=")) or ""
    )
    if final and 0 < int(final[-1]) < len(span):
        span = span[-int(final[-1]) :]
        notes.append(f"Kept the last {len(span):,} rows of {file}, which replace the earlier ones.")
    elif sampler in _REWRITING and not final:
        notes.append(f"{file} has no #nsample= line at its end, so the run did not finish.")
    return part._replace(span=span, names=names)


def _weights(table: Table, names: Sequence[str]) -> Floats | None:
    """The product of the columns of weights. A point that could not be evaluated has none."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = [table.column(n) if "log" in n.lower() else np.log(table.column(n)) for n in names]
        total = np.sum(logs, axis=0)
        # Scripts that reweight a run add the finished product as a last column called weight.
        if len(names) > 1 and names[-1].lower() == "weight":
            total = logs[-1]
    return read_weights(None, np.where(np.isnan(total), -np.inf, total), total.shape)


def _limits(file: File, names: Sequence[str]) -> run_settings.Settings:
    """The prior limits, from the copy of the values file: ``name = lower start upper``."""
    settings, section, inside = run_settings.Settings(), "", False
    spelt = {name.lower(): name for name in names}
    for comment in file.head.comments:
        line = comment.text.strip('# \t,;"').lower()
        inside = line == "start_of_values_ini" or (inside and line != "end_of_values_ini")
        key, _, values = line.partition("=")
        if inside and line.startswith("["):
            section = line.strip("[]")
        elif inside and (name := spelt.get(f"{section}--{key.strip()}")):
            with contextlib.suppress(ValueError):  # a fixed value, or one that is not a number
                lower, _, upper = map(float, values.split())
                settings.limits[name] = run_settings.Limits(lower, upper)
    return settings
