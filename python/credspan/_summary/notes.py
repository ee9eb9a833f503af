"""What makes a row untrustworthy, in plain words and with a remedy."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from credspan._summary.findings import Findings
from credspan._types.coercion import Floats
from credspan._types.levels import percent
from credspan._words import listing

Rows = NDArray[np.bool_]

# The limits of Vehtari et al. (2021).
_ENOUGH = 400
_RHAT = 1.01
# The effective draws needed outside the interval, since those are what place its ends.
_ENOUGH_OUTSIDE = 10
# In a chain shorter than this many autocorrelation times, the time is badly underestimated.
_TIMES_PER_CHAIN = 20
# Slow but steady chains seldom show a trend of this many standard errors.
_TREND = 6
# The share of the weight from which one draw can move an end by itself.
_HEAVY = 0.02
_NAMED = 5


class _Problem(NamedTuple):
    rows: Rows
    text: str
    """A template that the worst row's fields fill."""
    severity: Floats | None = None


def describe(findings: Findings) -> Iterator[str]:
    """What is worth saying about the input, though nothing is wrong with it."""
    if len(set(findings.lengths)) > 1 and not findings.fields["independent"].all():
        yield (
            f"The chains differ in length, from {min(findings.lengths):,} to "
            f"{max(findings.lengths):,} draws. All the draws were used, also for ESS and R-hat."
        )


def judge(findings: Findings) -> tuple[list[str], Rows]:
    """One note for each kind of problem, and the rows that have any."""
    # A divergence is a failure of the whole draw, so it casts doubt on every row.
    notes = list(findings.divergences)
    doubtful = np.full(len(findings.names), bool(notes))
    with np.errstate(all="ignore"):
        for problem in (*_of_values(findings), *_of_mixing(findings)):
            if problem.rows.any():
                notes.append(_note(problem, findings))
                doubtful |= problem.rows
    return notes, doubtful


def _note(problem: _Problem, findings: Findings) -> str:
    rows = np.flatnonzero(problem.rows)
    if problem.severity is not None:
        rows = rows[np.argsort(-problem.severity[rows], kind="stable")]
    names = listing((findings.names[row] for row in rows), _NAMED)
    worst = {name: values[rows[0]] for name, values in findings.fields.items()}
    worst["ess"] = np.fmin(worst["ess_bulk"], worst["ess_tail"])
    worst["times"] = worst["ess_bulk"] / worst["chains"]
    up, down = ("up to ", "as few as ") if len(rows) > 1 else ("", "")
    return f"{names}: {problem.text.format(up=up, down=down, **worst)}"


def _of_values(findings: Findings) -> Iterator[_Problem]:
    f = findings.fields
    varies = f["constant"] == 0
    yield _Problem(
        np.isnan(f["draws"]),
        "the draws contain NaN or are all missing, so there is no result. Find where the NaNs "
        'come from, or pass nan_policy="omit" to use the other draws.',
    )
    yield _Problem(
        f["omitted"] > 0,
        "left out {up}{omitted:,.0f} of the draws for being NaN. The result is biased if NaN goes "
        "with certain values, so find where they come from.",
        f["omitted"],
    )
    yield _Problem(
        (f["constant"] == 1) & (f["draws"] > 1),
        "the draws never change, so the parameter is fixed or the sampler is stuck. If it should "
        "vary, check the starting point and the step size.",
    )
    yield _Problem(
        varies & np.isinf(f["sd"]),
        "some draws are infinite, which spoils the mean and sd. Report the median and the "
        "interval, and check the model for overflow.",
    )
    yield _Problem(
        varies & (f["independent"] > f["declared_independent"] + f["weighted"]),
        "the draws are sorted, so they were taken as independent and the errors may be too small. "
        "Pass them in the order they were drawn, or confirm with independent=True.",
    )
    yield _Problem(
        f["interleaved"] == 1,
        "this one chain looks like interleaved walkers, as from emcee's flat=True, so its ESS "
        "comes from batch means. Pass the sampler itself, or get_chain() with chain_axis=1.",
    )
    yield _Problem(
        f["flat"] == 1,
        "intervals far apart are equally short, as on a flat posterior, so more draws will not "
        'settle the ends. Report kind="eti" or the pieces of hpd_region.',
    )


def _of_mixing(findings: Findings) -> Iterator[_Problem]:
    f, prob = findings.fields, findings.prob
    size = np.fmin(f["ess_bulk"], f["ess_tail"])
    enough = max(_ENOUGH, round(_ENOUGH_OUTSIDE / (1 - prob)) if prob < 1 else 0)
    walkers = f["ensemble"] == 1
    short = (f["ess_bulk"] < _TIMES_PER_CHAIN * f["chains"]) & (f["independent"] == 0)
    # A z-score so large that fewer than 1% of healthy tables, however long, have a row beyond it.
    chance = math.sqrt(2 * math.log(20 * len(size)))
    apart = (f["rhat"] > _RHAT) & (f["rhat"] > _chance_rhat(size, f["chains"], chance))
    unsettled = (size < _ENOUGH) | short | (apart & ~walkers)
    # Each row's shift is the largest of several, hence the margin.
    drifting = (f["shift"] * np.sqrt(size) > chance + 1.5) | (unsettled & (f["trend"] > _TREND))
    uneven = f["kish"] < f["draws"] / np.where(f["heaviest"] > _HEAVY, 2, 10)
    lopsided = uneven & (f["kish"] < _ENOUGH) & (f["constant"] == 0)
    unmixed = unsettled & ~walkers & (f["rhat"] > _RHAT)
    yield _Problem(
        unmixed & (f["chains"] > 1),
        "the chains have not mixed (R-hat {up}{rhat:.3f}, where 1.01 is the limit). Run them "
        "longer; if they stay apart, look for separate modes or reparameterise.",
        f["rhat"],
    )
    yield _Problem(
        unmixed & (f["chains"] == 1),
        "the chain has not mixed: its two halves disagree (R-hat {up}{rhat:.3f}, where 1.01 is "
        "the limit). Run it longer, and run several chains.",
        f["rhat"],
    )
    yield _Problem(
        drifting,
        "the draws drift: early ones differ from late ones, so the sampler had not converged. Drop "
        "more of the start with burn_in, and run longer if the drift remains.",
        f["trend"],
    )
    yield _Problem(
        walkers & short,
        "the run is too short ({down}{times:.0f} autocorrelation times, where 50 are advised). Run "
        "it longer; if that time keeps growing, some walkers are stuck or in another mode.",
        -f["ess_bulk"],
    )
    yield _Problem(
        lopsided,
        "a few weights dominate: the heaviest draw holds {heaviest:.1%} of the total, and "
        "{draws:,.0f} draws are worth {kish:,.0f} effective ones. Draw more, or from a proposal "
        "closer to the posterior.",
        -f["kish"],
    )
    yield _Problem(
        (size < enough) & ~lopsided,
        f"too few effective draws (ESS {{down}}{{ess:,.0f}}, where a {percent(prob)} interval "
        f"needs {enough:,}). Draw more; draws_needed says how many.",
        -size,
    )
    yield _Problem(
        np.isnan(size) & ((f["constant"] == 0) | (f["draws"] == 1)),
        "too few draws to estimate any error. Draw more, or check axis and chain_axis.",
    )


def _chance_rhat(size: Floats, chains: Floats, chance: float) -> Floats:
    """The R-hat that well-mixed chains reach by luck, at `chance` standard errors.

    R-hat² − 1 is about χ²/df times the half-chains over the effective size. The χ² quantile is
    Wilson and Hilferty's.
    """
    variance = 2 / (9 * (2 * chains - 1))
    ratio = (1 - variance + chance * np.sqrt(variance)) ** 3
    limit: Floats = np.sqrt(1 + ratio * 2 * chains / size)
    return limit
