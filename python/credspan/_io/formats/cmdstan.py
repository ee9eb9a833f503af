"""Stan's CSV files, as CmdStan and RStan write them."""

import math
import re
from collections.abc import Sequence

from credspan._adapters import named
from credspan._data.block import Source
from credspan._io.file import File
from credspan._io.request import Request, divergence_notes
from credspan._io.text import rows
from credspan._io.text.rows import Part
from credspan._words import listing

_SETTING = re.compile(r'\s*(\w+)\s*=\s*([^\s,;"]*)')
_APPROXIMATIONS = {"variational": "ADVI", "pathfinder": "Pathfinder", "laplace": "Laplace"}
_METHODS = ("sample", "generate_quantities", *_APPROXIMATIONS)


def recognises(file: File) -> bool:
    return any("stan_version_major" in comment.text.lower() for comment in file.head.comments)


def side_file(file: File) -> str | None:
    if recognises(file) and (names := [n for n in file.layout.names or () if n[-2:] != "__"]):
        third = len(names) // 3
        if names[third:] == [f"{kind}_{name}" for kind in "pg" for name in names[:third]]:
            return "Stan's diagnostic file, whose values are on the unconstrained scale"
    return None


def run(file: File) -> object:
    settings = _settings(file)
    return settings.get("model"), settings["method"]


def read(files: Sequence[File], request: Request) -> Source:
    method = _method(files)
    parts, notes = rows.scan(files, ends_lines=True)
    parts, marked = _draws(parts, method)
    parts, left_out = rows.with_draws(parts)
    notes += marked + left_out
    headers = {tuple(part.file.layout.names or ()) for part in parts}
    spelt = {header: [_indexed(name) for name in header] for header in headers}
    parts = [part._replace(names=spelt[tuple(part.file.layout.names or ())]) for part in parts]
    names = rows.column_names(parts)
    selection = request.selection
    wanted = selection.pick([n for n in names if n[-2:] != "__" or selection.names_exactly(n)])
    if not wanted:
        raise ValueError(f"{files[0]} has no parameters, only the sampler's own columns")
    divergent = [name for name in names if name.lower() == "divergent__"]
    table, unshared = rows.load(parts, list(dict.fromkeys(wanted + divergent)), request.progress)
    block = table.chains(len(wanted))
    if divergent:
        notes += divergence_notes(int((table.column(divergent[0]) == 1).sum()), len(table.values))
    if method in _APPROXIMATIONS:
        block = block._replace(independent=True)
        notes.append(
            f"These draws come from the {_APPROXIMATIONS[method]} approximation, not from a Markov "
            "chain. There is no R-hat, and ESS and Monte Carlo errors say nothing of how far the "
            "approximation is from the posterior; check it against method=sample."
        )
    if len(models := dict.fromkeys(_settings(part.file).get("model") for part in parts)) > 1:
        notes.append(f"The files come from different models: {listing(models)}.")
    blocks, tidied = table.tidy([block])
    return named.source(blocks, notes + unshared + tidied)


def _settings(file: File) -> dict[str, str]:
    """The ``key = value`` settings in the comments. Where a key repeats, the first counts."""
    matches = (_SETTING.match(comment.text) for comment in reversed(file.head.comments))
    return {"method": "sample"} | {match[1].lower(): match[2].lower() for match in matches if match}


def _method(files: Sequence[File]) -> str:
    methods = {_settings(file)["method"]: file for file in files}
    for method, file in methods.items():
        if method not in _METHODS:
            raise ValueError(
                f"{file} holds no draws: the rows of method = {method} are points, such as a mode "
                "or an optimiser's steps. Run Stan with method=sample"
            )
    if len(methods) > 1:
        found = listing(f"{method} in {file}" for method, file in methods.items())
        raise ValueError(f"cannot pool the draws of different methods: {found}")
    return next(iter(methods))


def _draws(parts: Sequence[Part], method: str) -> tuple[list[Part], list[str]]:
    """The parts without the rows that are not draws."""
    if method == "variational":
        note = "Dropped the first row, which is the mean of the approximation and not a draw."
        return [part._replace(span=part.span[1:]) for part in parts], [note]
    if method != "sample":
        return list(parts), []
    kept, notes, dropped = [], [], set()
    for part in parts:
        warm_up, promised = _counts(part) if part.span else (0, None)
        kept.append(part._replace(span=(draws := part.span[warm_up:])))
        dropped.add(len(part.span) - len(draws))
        if draws and promised not in (None, len(draws)):
            notes.append(f"{part.file} has {len(draws):,} draws; its header promises {promised:,}.")
    if dropped := dropped - {0}:
        if not any(part.span for part in kept):
            files = listing(part.file for part in parts)
            raise ValueError(f"there are no draws in {files}: every row is saved warm-up")
        amount = " or ".join(f"{count:,}" for count in sorted(dropped))
        notes.insert(0, f"Dropped the saved warm-up, which ends at row {amount}.")
    return kept, notes


def _counts(part: Part) -> tuple[int, int | None]:
    """The rows of warm-up that a sampling run has saved, and the draws that it set out to make."""
    settings, layout = _settings(part.file), part.file.layout

    def number(key: str) -> int | None:
        if key in settings and not settings[key].isdecimal():
            raise ValueError(f"{part.file}: {key} = {settings[key]} is not a whole number")
        return int(settings[key]) if key in settings else None

    thin = number("thin") or 1
    warm_up = number("num_warmup") or number("warmup") or 0
    total = number("iter")  # RStan's, which counts the warm-up too
    samples = number("num_samples") if total is None else total - warm_up
    promised = None if samples is None else math.ceil(samples / thin)
    # CmdStan turns to fixed_param by itself, whatever its header says, if nothing is to be sampled.
    fixed = "fixed_param" in (settings.get("algorithm"), settings.get("sampler_t")) or (
        "stepsize__" not in map(str.lower, layout.names or ()) and len(part.span) == promised
    )
    adapted_first = any(
        "adaptation terminated" in comment.text.lower() and comment.number < row.number
        for row in layout.sample[:1]
        for comment in part.file.head.comments
    )
    saved = settings.get("save_warmup") in ("1", "true") and not fixed and not adapted_first
    return math.ceil(warm_up / thin) if saved else 0, promised


def _indexed(name: str) -> str:
    """``B.1.2`` as ``B[1,2]``, and the tuple element ``pair:2.1`` as ``pair.2[1]``."""
    if "[" in name:
        return name
    parts = (part.partition(".") for part in name.split(":"))
    return ".".join(f"{stem}[{at.replace('.', ',')}]" if at else stem for stem, _, at in parts)
