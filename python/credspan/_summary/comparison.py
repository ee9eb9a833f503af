"""`compare_groups` and its result."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Never

import numpy as np

from credspan import _adapters, _exact
from credspan._data.block import Block, Source
from credspan._data.names import check_distinct
from credspan._data.selection import with_selection
from credspan._stats.diagnostics import IntervalKind, read_kind
from credspan._summary import mixed
from credspan._summary.contents import Contents, Level, Verdict, level_name, without_draws
from credspan._summary.drawn_groups import DrawnGroups
from credspan._summary.drawn_rows import describe_draws, verdict_on
from credspan._summary.findings import find
from credspan._summary.forms import Table
from credspan._summary.thresholds import describe_range, read_rope
from credspan._types.coercion import Floats
from credspan._types.docstrings import documented
from credspan._types.inputs import PosteriorLike
from credspan._types.labels import label_texts
from credspan._types.levels import read_prob
from credspan._types.options import (
    Axis,
    Bounds,
    BurnIn,
    ChainAxis,
    NanPolicy,
    Options,
    Period,
    Variables,
    Weights,
    options_from,
)
from credspan._words import suggest

_RANKING = ("p_best", "expected_loss")
_CONTRAST = ("difference", "lower", "upper", "p_better")
_PRINTED_ERRORS = ("mcse_p_best", "mcse_expected_loss", "mcse_lower", "mcse_upper")


@documented
def compare_groups(
    groups: PosteriorLike,
    baseline: Hashable | None = None,
    prob: float = 0.95,
    rope: tuple[float | None, float | None] | None = None,
    best: Literal["max", "min"] = "max",
    *,
    relative: bool = False,
    kind: IntervalKind = "region",
    names: Sequence[str] | None = None,
    axis: Axis = None,
    chain_axis: ChainAxis = None,
    weights: Weights = None,
    log_weights: Weights = None,
    nan_policy: NanPolicy = None,
    period: Period = None,
    bounds: Bounds = None,
    independent: bool | None = None,
    group: str | None = None,
    burn_in: BurnIn = None,
    variables: Variables = None,
    **unknown: Never,
) -> Comparison:
    """Which group is best, what choosing each would cost, and how each differs from a baseline.

    ``p_best`` is the probability that a group is the best. ``expected_loss`` is the mean of the
    amount by which it falls short of the best, in the groups' own units. Against a baseline,
    ``difference`` is the posterior mean of group − baseline, ``lower`` and ``upper`` are the ends
    of its interval, and ``p_better`` is the probability that the group beats the baseline.

    Parameters
    ----------
    groups
        A dict of exact posteriors, which are taken to be independent, or a dict, vector or table
        of draws, which are paired draw by draw. Exact posteriors are sampled if they stand among
        draws, or are discrete or multivariate.
    baseline
        The name of the group to compare the others with; for an unlabelled vector, its position.
    prob
        The credible level, in (0, 1).
    rope
        A range of differences that count as no difference. It adds ``p_rope``, their probability.
    best
        ``"max"`` if higher is better, and ``"min"`` if lower is.
    relative
        If true, ``difference``, its interval and `rope` are a lift: group / baseline − 1.
    kind
        The interval, as in `summary`.
    names
        A name for each group.

    Returns
    -------
    Comparison
        A table with a row for each group, which prints and exports as a `Summary` does. For draws,
        each column has a Monte Carlo error, such as ``mcse_p_best``.

    See Also
    --------
    summary : Each group's own interval.
    conjugate.binomial, conjugate.poisson : Exact posteriors from counts.

    Examples
    --------
    >>> from credspan import conjugate
    >>> arms = {"A": conjugate.binomial(120, 2400), "B": conjugate.binomial(141, 2380)}
    >>> table = compare_groups(arms, baseline="A", relative=True)
    >>> table["p_best"].round(4).tolist(), round(table["B"]["difference"], 3)
    ([0.0801, 0.9199], 0.193)
    """
    selection, options = with_selection(options_from(locals()))
    if best not in ("max", "min"):
        raise ValueError(f'best must be "max" or "min", not {best!r}')
    if baseline is None and (relative or rope is not None):
        what = "relative=True" if relative else "rope"
        raise ValueError(f"{what} is about differences from a baseline; name one with baseline=")
    if (level := read_prob(prob)) == 1:
        raise ValueError("prob must be under 1 here")
    limits = None if rope is None else read_rope(rope)
    task = _Task(baseline, level, limits, 1 if best == "max" else -1, relative, read_kind(kind))
    with np.errstate(all="ignore"):
        if mixed.needs_sampling(groups):
            contents = _of_draws(mixed.sampled(groups, options, names), task)
        elif _exact.recognises(groups):
            contents = _of_exact(groups, task, names, options)
        else:
            contents = _of_draws(_adapters.adapt(groups, options, names), task)
    return Comparison(contents._replace(selection=selection))


class Comparison(Table):
    """One row per group, as `compare_groups` returns it.

    ``c["p_best"]`` is a column at full precision, and ``c["B"]`` a dict of one row. The baseline
    has NaN in the columns that compare with it. Each ``to_`` method but `to_pandas` returns text,
    and also writes it to `path` if one is given.

    See Also
    --------
    compare_groups : The function that makes one.
    """

    _LATEX_STYLE = "brackets"


class _Task(NamedTuple):
    """The arguments of `compare_groups`, checked."""

    baseline: Any
    prob: float
    rope: Floats | None
    sign: int
    relative: bool
    kind: Any


class _Rows(NamedTuple):
    """The groups' names, and which is the baseline."""

    block: Block
    names: list[str]
    baseline: int | None


def _of_exact(groups: Any, task: _Task, names: Any, options: Options) -> Contents:
    from credspan._exact.contrast import Question
    from credspan._exact.decision import Groups

    collection = _exact.collect(groups, options, names)
    rows = _rows(collection.blocks, task.baseline)
    solver = Groups(collection, rows.names, task.sign)
    fields = solver.ranking() | {"exact": np.ones(len(rows.names))}
    reports, regions = [], dict[int, Any]()
    if not np.isfinite(fields["expected_loss"]).all():
        reports.append("A group's posterior has no finite mean, so there is no expected loss.")
    if rows.baseline is not None:
        thresholds = (0.0, *(() if task.rope is None else task.rope.tolist()))
        question = Question(task.relative, task.prob, task.kind, thresholds)
        contrasts, regions = solver.contrasts(rows.baseline, question)
        fields |= contrasts
        if task.relative and np.isinf(fields["difference"]).any() and not reports:
            reports.append(
                "The baseline may be so near 0 that the lift has no finite mean. Its interval and "
                "probabilities still hold."
            )
    verdict = Verdict(reports, [], np.zeros(len(rows.names), bool))
    level = Level(task.prob, fields, regions, {})
    return _contents(rows, task, level, verdict, "exact posteriors", ())


def _of_draws(source: Source, task: _Task) -> Contents:
    rows = _rows(source.blocks, task.baseline)
    draws = DrawnGroups(source.blocks, rows.names, task.sign)
    ranking = draws.ranking()
    if (at := rows.baseline) is None:
        # The groups are summarised only to check their draws, and equal tails are the quickest.
        (found,) = find([draws.block()], "eti", (task.prob,))
        verdict = verdict_on([found], source.notes)
        level = Level(task.prob, ranking | {"ess_bulk": found.fields["ess_bulk"]}, {}, {})
    else:
        differences, chances = draws.contrasts(at, task.relative, task.rope)
        (found,) = find([differences], task.kind, (task.prob,))
        verdict = verdict_on([found], source.notes)
        # The baseline's chance of being best rests on all the differences.
        verdict = verdict._replace(doubtful=np.insert(verdict.doubtful, at, verdict.doubtful.any()))
        means = {"difference": found.fields["mean"], "mcse_difference": found.fields["mcse_mean"]}
        of_others = found.fields | chances | means
        with_baseline = np.insert(np.array([*of_others.values()], float), at, np.nan, axis=1)
        fields = dict(zip(of_others, with_baseline, strict=True))
        fields["ess_bulk"][at] = np.fmin.reduce(found.fields["ess_bulk"])
        regions, errors = _skipping(found.regions, at), _skipping(found.piece_errors, at)
        level = Level(task.prob, fields | ranking, regions, errors)
    return _contents(rows, task, level, verdict, describe_draws(found), found.lengths)


def _skipping(by_row: Mapping[int, Any], baseline: int) -> dict[int, Any]:
    return {row + (row >= baseline): value for row, value in by_row.items()}


def _rows(blocks: Sequence[Block], baseline: Any) -> _Rows:
    """The groups of one labelled vector go by their labels alone: ``ANOKA``, not ``a[ANOKA]``."""
    (block, *others), full = without_draws(blocks), [n for b in blocks for n in b.row_names()]
    if len(full) < 2:
        raise ValueError(f"there must be at least two groups to compare, not {len(full)}")
    if not others and len(block.shape) == 1 and block._replace(name=None).is_table:
        block = block._replace(name=None)
    elif others:
        block = Block(np.empty((1, 0, len(full))), coords=(full,))
    names = block.row_names()
    check_distinct(names)
    if baseline is None:
        return _Rows(block, names, None)
    (text,) = label_texts([baseline])
    for known in (names, full):
        if text in known:
            return _Rows(block, names, known.index(text))
    is_position = isinstance(baseline, int | np.integer) and not isinstance(baseline, bool)
    if is_position and 0 <= baseline < len(names) and not any(map(str.isdecimal, names)):
        return _Rows(block, names, int(baseline))
    raise ValueError(f"the baseline {baseline!r} is not a group; {suggest(text, names, 'they')}")


def _contents(
    rows: _Rows, task: _Task, level: Level, verdict: Verdict, origin: str, lengths: tuple[int, ...]
) -> Contents:
    figures: tuple[str, ...] = _RANKING
    best = "highest" if task.sign > 0 else "lowest"
    heading = f"{len(rows.names):,} groups from {origin}; the {best} is best"
    legend, titles = {}, {"difference": "lift"} if task.relative else {}
    is_baseline = np.array([at == rows.baseline for at in range(len(rows.names))], float)
    if rows.baseline is not None:
        figures += _CONTRAST if task.rope is None else (*_CONTRAST, "p_rope")
        name, interval = rows.names[rows.baseline], level_name([task.prob], task.kind)
        lift = f"the lift: the mean of group / {name} - 1"
        what = lift if task.relative else f"the mean of group - {name}"
        legend["difference"] = f"difference is {what}, with its {interval} interval."
    if task.rope is not None:
        what = "lift" if task.relative else "difference"
        legend["p_rope"] = (
            f"p_rope is the probability of a {what} {describe_range(task.rope.tolist())}."
        )
    errors = tuple(f"mcse_{column}" for column in figures if lengths)
    return Contents(
        subject="group",
        blocks=[rows.block],
        names=rows.names,
        kind=task.kind,
        levels=[level._replace(fields={**level.fields, "baseline": is_baseline})],
        listed=False,
        columns=figures + errors,
        printed=figures + tuple(column for column in errors if column in _PRINTED_ERRORS),
        brief=figures,
        heading=heading,
        legend=legend,
        titles=titles,
        lengths=lengths,
        verdict=verdict,
    )
