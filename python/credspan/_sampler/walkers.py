"""An emcee ensemble that starts on the peaks and adapts its proposals to its own draws."""

from collections.abc import Callable

import emcee
import numpy as np

from credspan._sampler import flow, improper, proposal
from credspan._sampler.moves import GuidedMove
from credspan._sampler.newton import Peak
from credspan._sampler.proposal import Mixture
from credspan._sampler.target import OnFailure
from credspan._sampler.unconstrained import Unconstrained
from credspan._stats.diagnostics import ess
from credspan._types.coercion import Floats

_MIN_WALKERS = 64
_CANDIDATES_PER_WALKER = 8
# Proposals are fitted to at most about this many draws per coordinate, plus a base.
_TRAINING = (4000, 300)
# Proposals resemble the posterior, so no more than about this share of it is lost to overflow.
_MAX_OVERFLOWS = 0.002
# A walker is stuck if it has refused this many times the usual number of independence proposals in
# a row, and this share of all there have been. The share means that a long run resets no walker.
_STUCK_WAITS, _STUCK_SHARE = 40, 0.2
# Once there are this many rows, and neighbours are nearly alike, every other one is dropped.
_THIN_FROM_ROWS, _THIN_FROM_TAU = 1024, 8


class Walkers:
    """The ensemble, and the positions it has held since warm-up was last discarded."""

    def __init__(
        self,
        target: Unconstrained,
        peaks: list[Peak],
        rng: np.random.Generator,
        on_step: Callable[[], object],
    ) -> None:
        self._target, self._rng, self._on_step = target, rng, on_step
        size = target.size
        self.count = max(_MIN_WALKERS, 2 * size)
        self._first, self._state = _start(target, peaks, self.count, rng)
        self._began = self._state.coords.copy()
        self._move = GuidedMove(self._first, self.count)
        self._sampler = emcee.EnsembleSampler(
            self.count, size, self._log_density, moves=self._move, vectorize=True
        )
        # emcee's own wrapper prints a traceback on any exception, Ctrl-C included.
        self._sampler.log_prob_fn = self._log_density
        self._sampler.random_state = np.random.RandomState(rng.integers(2**32, size=4)).get_state()
        self._rows: list[Floats] = []
        self._dropped: list[Floats] = []
        self._overflows: list[Floats] = []
        self.stride = 1
        """The number of steps from one row of `chain` to the next."""
        self.steps = self.discarded = 0

    @property
    def chain(self) -> Floats:
        """(row, walker, coordinate) positions: the latest dropped ones if there are no others."""
        return np.array(self._rows or self._dropped)

    @property
    def acceptance(self) -> float:
        """The share of independent proposals accepted since they were last fitted."""
        return self._move.acceptance

    def run(self, steps: int) -> None:
        """Take `steps` steps."""
        states = self._sampler.sample(
            self._state, iterations=steps, store=False, skip_initial_state_check=True
        )
        for self._state in states:
            if (self.steps - self.discarded) % self.stride == 0:
                self._rows.append(self._state.coords.copy())
            self.steps += 1
            if self.steps % 16 == 0:
                improper.check_walkers(self._target, self._began, self._state.coords)
            self._on_step()

    def tau(self) -> float:
        """Rows per independent draw, for the slowest coordinate in its bulk or its tails."""
        chain = self.chain
        if len(chain) < 8:
            return float(len(chain))
        least = np.min([ess(chain, kind=kind, chain_axis=1) for kind in ("bulk", "tail")])
        return float(np.clip(np.fmin(len(chain) * self.count / least, len(chain)), 1, None))

    def adapt(self, tau: float) -> None:
        """Fit the proposals to the later part of the chain."""
        chain = self.chain[len(self._rows) // 4 :]
        rows = (_TRAINING[0] + _TRAINING[1] * chain.shape[2]) / self.count
        every = max(1, int(len(chain) / rows))
        chain, rate = chain[::every], self.acceptance
        # A few slow walkers or coordinates should not hold up the adaptation that would free them.
        usual = np.fmin(chain[..., 0].size / np.median(ess(chain, chain_axis=1)), len(chain))
        fitted = proposal.refit(
            self._first, self._move.mixture, chain, max(1, usual), hard=rate < 0.5
        )
        self._move.use(fitted, rate, tau * self.stride)

    def reset_stuck(self) -> bool:
        """Put stuck walkers where others are. True if any were, which spoils the chain so far."""
        waits = self._move.waits
        stuck = waits > max(
            _STUCK_WAITS * (1 + np.median(waits)), _STUCK_SHARE * self._move.independence_steps
        )
        donors = self._rng.choice(np.flatnonzero(~stuck), stuck.sum(), replace=False)
        waits[stuck] = 0
        self._state.coords[stuck] = self._state.coords[donors]
        self._state.log_prob[stuck] = self._state.log_prob[donors]
        return bool(stuck.any())

    def discard_warmup(self) -> None:
        """Drop the chain so far as burn-in."""
        self._dropped = self._rows
        self._rows, self._overflows, self.stride, self.discarded = [], [], 1, self.steps

    def thin(self, tau: float) -> None:
        """Keep memory in step with what a slow chain is worth."""
        if len(self._rows) >= _THIN_FROM_ROWS and tau >= _THIN_FROM_TAU:
            self._rows, self.stride = self._rows[::2], 2 * self.stride

    def check_overflows(self) -> None:
        """Report the log-likelihood's overflows unless they are too rare to matter."""
        if len(self._overflows) > 10 + _MAX_OVERFLOWS * self.count * (self.steps - self.discarded):
            self._target(np.array(self._overflows), OnFailure.RAISE)

    def _log_density(self, points: Floats) -> list[float]:
        log_density = self._target.evaluate(points, OnFailure.ALLOW_OVERFLOW)
        if (failed := ~(log_density < np.inf)).any():
            self._overflows.extend(points[failed])
            log_density[failed] = -np.inf
        return list(log_density.tolist())


def _start(
    target: Unconstrained, peaks: list[Peak], count: int, rng: np.random.Generator
) -> tuple[Mixture, emcee.State]:
    """A mixture over the peaks and a first state, both by importance sampling."""
    flows = [flow.from_gaussian(peak.point, peak.axes) for peak in peaks]
    even = Mixture(flows, np.full(len(flows), 1 / len(flows)))
    drawn = even.draw(count * max(_CANDIDATES_PER_WALKER, len(flows)), rng)
    # The peaks themselves are possible even if no draw around them is.
    points = np.vstack([drawn, *(peak.point for peak in peaks)])
    heights, terms = target(points), even.log_terms(points)
    log_weights = np.nan_to_num(
        heights - np.logaddexp.reduce(terms), nan=-np.inf, posinf=-np.inf, neginf=-np.inf
    )
    masses = np.bincount(terms.argmax(axis=0), np.exp(log_weights - log_weights.max()), len(flows))
    weights = 0.8 * masses / masses.sum() + 0.2 * even.weights
    # The largest weights after Gumbel noise are a weighted sample without replacement.
    order = np.argsort(-(log_weights + rng.gumbel(size=len(points))))
    chosen = np.resize(order[: np.isfinite(log_weights).sum()], count)
    return Mixture(flows, weights), emcee.State(points[chosen], heights[chosen])
