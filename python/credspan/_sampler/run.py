"""One run: find the peaks, warm up, and go on until the rule is met."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from credspan._data.posterior import Posterior
from credspan._progress import progress_bar
from credspan._sampler import improper
from credspan._sampler.search import find_peaks
from credspan._sampler.stopping import Count, Precision, StoppingRule, read_count
from credspan._sampler.target import Target
from credspan._sampler.unconstrained import Unconstrained
from credspan._sampler.walkers import Walkers
from credspan._stats.diagnostics import IntervalKind
from credspan._types.coercion import Floats

_MAX_STEPS = 50_000
_FIRST_ROUND = 24
# A round of warm-up this many autocorrelation times long no longer depends on where it began.
_SETTLED_TAUS = 6
# The chain grows by a factor between these from one look at it to the next.
_GROWTH = (1.1, 1.4)
# With an autocorrelation time below this, better proposals could gain little.
_GOOD_TAU = 2.5


def sample(
    target: Target,
    *,
    seed: int | np.random.Generator | None,
    prob: float,
    kind: IntervalKind,
    rtol: float | None,
    atol: float | Mapping[str, float] | None,
    draws: int | None,
    max_steps: int | None,
    progress: bool | None,
) -> Posterior:
    """Draws from `target`. `Model.sample` explains the arguments."""
    with np.errstate(all="ignore"):
        precision = Precision(target, prob, kind, rtol, atol)
        rule = precision if draws is None else Count(target, draws)
        if max_steps is None:
            max_steps = max(_MAX_STEPS, draws or 0)
        max_steps, rng = read_count("max_steps", max_steps), np.random.default_rng(seed)
        with progress_bar(show=progress, unit=" steps") as bar:
            return _run(Unconstrained(target), rule, max_steps, rng, bar)


def _run(
    target: Unconstrained, rule: StoppingRule, max_steps: int, rng: np.random.Generator, bar: Any
) -> Posterior:
    """Draws that meet `rule`, or those so far with a note. `bar` is a tqdm bar, counting steps."""
    bar.set_description("finding peaks", refresh=False)
    peaks = find_peaks(target, rng)
    improper.check_peak(target, peaks[0])
    walkers = Walkers(target, peaks, rng, bar.update)
    try:
        bar.set_description("warming up", refresh=False)
        _warm_up(walkers, max_steps // 2)
        bar.set_description("sampling", refresh=False)
        _sample(walkers, target, rule, max_steps, bar)
        stop = f"at max_steps={max_steps}", "Raise max_steps"
    except KeyboardInterrupt:
        if not walkers.steps:
            raise
        stop = "on Ctrl-C", "Run for longer"
    positions, tau = _positions(walkers, target), walkers.tau()
    progress, notes = rule.progress(positions, tau), []
    if progress.growth > 1:
        notes.append(
            f"The precision asked for was not reached: sampling stopped {stop[0]}, when "
            f"{progress.missing}. {stop[1]}, or ask for less."
        )
        logging.getLogger("credspan").warning(notes[0])
    return Posterior.from_blocks(rule.result(positions, tau), notes)


def _warm_up(walkers: Walkers, max_steps: int) -> None:
    """Run ever longer rounds, refitting after each, until they mix and refitting gains little."""
    length, best_rate = _FIRST_ROUND, 0.5
    while walkers.steps + length <= max_steps:
        walkers.run(length)
        tau, rate = walkers.tau(), walkers.acceptance
        walkers.adapt(tau)
        was_stuck = walkers.reset_stuck()
        walkers.discard_warmup()
        if length >= _SETTLED_TAUS * tau and not was_stuck and not (best_rate * 1.2 < rate < 0.6):
            return
        length, best_rate = math.ceil(1.3 * length), rate


def _sample(
    walkers: Walkers, target: Unconstrained, rule: StoppingRule, max_steps: int, bar: Any
) -> None:
    """Lengthen the chain until it meets the rule or the limit.

    Proposals are refitted only when the run has grown by half. That makes adaptation die away, so
    the chain keeps the posterior as its limit.
    """
    more, adapted_at = max(64, walkers.steps // 2), walkers.steps
    while True:
        walkers.run(min(more, max_steps - walkers.steps))
        walkers.check_overflows()
        tau = walkers.tau()
        growth = rule.progress(_positions(walkers, target), tau).growth
        if growth <= 1 or walkers.steps == max_steps:
            return
        kept = walkers.steps - walkers.discarded
        bar.total = min(max_steps, walkers.discarded + math.ceil(kept * max(growth, _GROWTH[0])))
        more = math.ceil(kept * (np.clip(growth, *_GROWTH) - 1))
        if walkers.steps >= 1.5 * adapted_at and tau * walkers.stride > _GOOD_TAU:
            walkers.adapt(tau)
            adapted_at = walkers.steps
        if max_steps - walkers.steps > kept and walkers.reset_stuck():
            walkers.discard_warmup()
            more = kept
        walkers.thin(tau)


def _positions(walkers: Walkers, target: Unconstrained) -> Floats:
    """The chain's positions, as (walker, row, coordinate)."""
    return target.constrain(walkers.chain.transpose(1, 0, 2))
