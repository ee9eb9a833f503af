"""One run: find the peaks, warm up, and go on until the goal is met."""

import logging
import math
from typing import Any

import numpy as np

from credspan._data.posterior import Posterior
from credspan._model import runaway
from credspan._model.goals import Goal
from credspan._model.modes import find_peaks
from credspan._model.target import Target
from credspan._model.walkers import Walkers
from credspan._types.coercion import Floats

_FIRST_ROUND = 24
# A round of warm-up this many autocorrelation times long has forgotten where it began.
_SETTLED_TAUS = 6
# The chain grows by a factor between these from one look at it to the next.
_GROWTH = (1.1, 1.4)
# With an autocorrelation time below this, better proposals could gain little.
_GOOD_TAU = 2.5


def run(
    target: Target, goal: Goal, max_steps: int, rng: np.random.Generator, bar: Any
) -> Posterior:
    """Draws that meet `goal`, or those so far with a note. `bar` is a tqdm bar, counting steps."""
    bar.set_description("finding peaks", refresh=False)
    peaks = find_peaks(target, rng)
    runaway.check_peak(target.parameters, peaks[0])
    walkers = Walkers(target, peaks, rng, bar.update)
    try:
        bar.set_description("warming up", refresh=False)
        _warm_up(walkers, max_steps // 2)
        bar.set_description("sampling", refresh=False)
        _sample(walkers, target, goal, max_steps, bar)
        stop = f"at max_steps={max_steps}", "Raise max_steps"
    except KeyboardInterrupt:
        if not walkers.steps:
            raise
        stop = "on Ctrl-C", "Run for longer"
    values, tau = _values(walkers, target), walkers.tau()
    progress, notes = goal.progress(values, tau), []
    if progress.growth > 1:
        notes.append(
            f"The precision asked for was not reached: sampling stopped {stop[0]}, when "
            f"{progress.missing}. {stop[1]}, or ask for less."
        )
        logging.getLogger("credspan").warning(notes[0])
    return Posterior.from_blocks(goal.result(values, tau), notes)


def _warm_up(walkers: Walkers, max_steps: int) -> None:
    """Run ever longer rounds, refitting after each, until they mix and refitting gains little."""
    length, best_rate = _FIRST_ROUND, 0.5
    while walkers.steps + length <= max_steps:
        walkers.run(length)
        tau, rate = walkers.tau(), walkers.jump_rate
        walkers.learn(tau)
        revived = walkers.revive()
        walkers.forget()
        if length >= _SETTLED_TAUS * tau and not revived and not (best_rate * 1.2 < rate < 0.6):
            return
        length, best_rate = math.ceil(1.3 * length), rate


def _sample(walkers: Walkers, target: Target, goal: Goal, max_steps: int, bar: Any) -> None:
    """Lengthen the chain until it meets the goal or the limit.

    Proposals are refitted only when the run has grown by half. That makes adaptation die away, so
    the chain keeps the posterior as its limit.
    """
    more, learnt = max(64, walkers.steps // 2), walkers.steps
    while True:
        walkers.run(min(more, max_steps - walkers.steps))
        walkers.check_overflows()
        tau = walkers.tau()
        growth = goal.progress(_values(walkers, target), tau).growth
        if growth <= 1 or walkers.steps == max_steps:
            return
        kept = walkers.steps - walkers.forgotten
        bar.total = min(max_steps, walkers.forgotten + math.ceil(kept * max(growth, _GROWTH[0])))
        more = math.ceil(kept * (np.clip(growth, *_GROWTH) - 1))
        if walkers.steps >= 1.5 * learnt and tau * walkers.stride > _GOOD_TAU:
            walkers.learn(tau)
            learnt = walkers.steps
        if max_steps - walkers.steps > kept and walkers.revive():
            walkers.forget()
            more = kept
        walkers.thin(tau)


def _values(walkers: Walkers, target: Target) -> Floats:
    """The chain on the user's scale, as (walker, row, column)."""
    return target.parameters.constrain(walkers.chain.transpose(1, 0, 2))
