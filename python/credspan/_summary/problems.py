"""The rules by which a row is doubtful, each with its cause and its remedy in plain words."""

import math
from collections.abc import Iterator, Sequence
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
# From this many chains, each may be short: together they show whether they agree.
_MANY_CHAINS = 8
# Even so, chance takes R-hat over 1.1 if each is under the first of these many autocorrelation
# times long. Under the second, the ESS is unreliable too.
_TIMES_FOR_RHAT, _TIMES_AMONG_MANY = 10, 5
# With uneven weights, one heavy draw in a tail often cuts the tail ESS by up to this factor.
_TAIL_NOISE = 3
# Short chains that agree have a separation under this.
_SEPARATED = 4
# The standard errors from which a stray chain is a problem, whatever R-hat says.
_STRAY = 8
# Copied rows are reported if they take away more than this share of the draws' worth.
_REPEATED = 0.02
_LISTED_CHAINS = 12


class Problem(NamedTuple):
    """Something that is true of some rows."""

    rows: Rows
    text: str
    """A template that the worst row's fields fill."""
    severity: Floats | None = None
    chains: Sequence[int] = ()
    """The chains that it blames."""


def find_problems(findings: Findings) -> list[Problem]:
    """The problems that any row has."""
    with np.errstate(all="ignore"):
        mixing = _Mixing.of(findings)
        problems = (
            *_of_values(findings),
            *_of_mixing(findings, mixing),
            *_of_chains(findings, mixing),
            *_of_size(findings, mixing),
        )
    return [problem for problem in problems if np.count_nonzero(problem.rows)]


def remarks(findings: Findings) -> Iterator[Problem]:
    """What was inferred about how the draws were made. The errors allow for it."""
    f = findings.fields
    if np.count_nonzero(rows := f["independent"] * f["weighted"] > f["declared_independent"]):
        yield Problem(
            rows,
            "the rows are sorted or in order of likelihood, as a nested sampler's are, so they "
            "have no R-hat and their ESS is that of the weights. If they are a Markov chain, pass "
            "independent=False.",
        )
    repeated, joined = f["distinct"] < (1 - _REPEATED) * f["kish"], f["joined"] > 0
    short = (f["rhat"] > _RHAT) & (f["ess_bulk"] < _TIMES_FOR_RHAT * f["chains"])
    if not np.count_nonzero(repeated | joined | short):
        return
    with np.errstate(all="ignore"):
        mixing = _Mixing.of(findings)
    # Each is left to the problem that explains it better, if there is one.
    found = (
        Problem(
            repeated & (f["interleaved"] == 0) & ~_blamed(findings, "copies")[0],
            "rows repeat, as after resampling or shuffling, so {draws:,.0f} draws are worth at "
            "most {distinct:,.0f}. The errors allow for that.",
            -f["distinct"],
        ),
        Problem(
            short & ~mixing.unsettled,
            "the chains are so short ({down}{times:.0f} autocorrelation times each) that R-hat is "
            "high by chance. They agree as well as such chains can.",
            -f["ess_bulk"],
        ),
        Problem(
            joined & ~mixing.drifting & ~mixing.unsettled,
            "this one chain looks like {joined:.0f} laid end to end. Pass them with chain_axis, "
            "so that R-hat can compare them.",
        ),
    )
    yield from (remark for remark in found if remark.rows.any())


def _of_values(findings: Findings) -> Iterator[Problem]:
    f = findings.fields
    varies = f["constant"] == 0
    yield Problem(
        np.isnan(f["draws"]),
        "the draws contain NaN or are all missing, so there is no result. Find where the NaNs "
        'come from, or pass nan_policy="omit" to use the other draws.',
    )
    yield Problem(
        f["omitted"] > 0,
        "left out {up}{omitted:,.0f} of the draws for being NaN. The result is biased if NaN goes "
        "with certain values, so find where they come from.",
        f["omitted"],
    )
    yield Problem(
        (f["constant"] == 1) & (f["draws"] > 1),
        "the draws never change, so the parameter is fixed or the sampler is stuck. If it should "
        "vary, check the starting point and the step size.",
    )
    yield Problem(
        varies & np.isinf(f["sd"]),
        "some draws are infinite, which spoils the mean and sd. Report the median and the "
        "interval, and check the model for overflow.",
    )
    yield Problem(
        f["wild"] > 0,
        "{wild:,.0f} of the draws (the furthest is {wildest:.3g}) lie so far from the rest that "
        "they swamp the mean and sd. Report the median and the interval, and look for a numerical "
        "fault or for a start that needs burn_in.",
    )
    yield Problem(
        varies & (f["independent"] > f["declared_independent"] + f["weighted"]),
        "the draws are sorted, so they were taken as independent and the errors may be too small. "
        "Pass them in the order they were drawn, or confirm with independent=True.",
    )
    yield Problem(
        f["interleaved"] == 1,
        "this one chain looks like interleaved walkers or chains, as from emcee's flat=True, so "
        "R-hat cannot compare them and the ESS is rough. Pass the sampler itself, or an array of "
        "(step, chain, ...) with chain_axis=1.",
    )
    yield Problem(
        f["flat"] == 1,
        "intervals far apart are equally short, as on a flat posterior, so more draws will not "
        'settle the ends. Report kind="eti"'
        + (" or the pieces of hpd_region." if findings.kind == "hpd" else "."),
    )


class _Mixing(NamedTuple):
    """The verdicts on each row that several notes share."""

    size: Floats
    short: Rows
    """Each chain has few autocorrelation times."""
    unsettled: Rows
    """These include the rows that are `short` or `unmixed`."""
    unmixed: Rows
    drifting: Rows

    @classmethod
    def of(cls, findings: Findings) -> "_Mixing":
        f = findings.fields
        bulk, tail, chains = f["ess_bulk"], f["ess_tail"], f["chains"]
        size = np.fmin(bulk, tail)
        # R-hat and drift also compare spreads, so their noise follows the least of the sizes.
        least = np.fmin(size, f["ess_spread"])
        if np.count_nonzero(f["weighted"]):
            size = np.fmin(bulk, tail * np.where(f["kish"] < f["draws"] / 2, _TAIL_NOISE, 1))
        # Standard errors that chance exceeds somewhere in under one table in a hundred.
        chance = math.sqrt(2 * math.log(20 * len(size))) + 0.25
        # Each row's shift is the largest of several, hence the margin.
        shifted = (f["shift"] * np.sqrt(least) > chance + 1.25) | (f["restarts"] > 0)
        times, is_chain = bulk / chains, f["independent"] == 0
        few_times, small = is_chain & (times < _TIMES_PER_CHAIN), size < _ENOUGH
        high = f["rhat"] > _RHAT
        if not np.count_nonzero(suspect := few_times | small | high):
            # The rest only excuses some of these rows, and takes longer than a small summary.
            return cls(size, suspect, suspect, suspect, shifted)
        walkers = f["ensemble"] == 1
        many = (chains >= _MANY_CHAINS) & ~walkers
        # R-hat² − 1 is about χ²/df times the half-chains over the effective size.
        by_chance = np.sqrt(1 + _chance_ratio(2 * chains - 1, chance) * 2 * chains / least)
        disagree = (high & ~walkers & (f["rhat"] > by_chance)) | few_times | small
        short = few_times
        if np.count_nonzero(many_short := many & few_times):
            separated = f["separation"] > np.maximum(_SEPARATED, _chance_ratio(chains / 2, chance))
            disagree = np.where(many_short, separated, disagree)
            short = np.where(many_short, times < _TIMES_AMONG_MANY, few_times)
        unsettled = disagree | short | small
        drifting = shifted | (unsettled & (f["trend"] > _TREND))
        return cls(size, short, unsettled, disagree & ~walkers & high, drifting)


def _chance_ratio(freedom: Floats, chance: float) -> Floats:
    """χ² over its degrees of freedom, at `chance` standard errors, by Wilson and Hilferty."""
    variance = 2 / (9 * freedom)
    ratio: Floats = (1 - variance + chance * np.sqrt(variance)) ** 3
    return ratio


def _of_mixing(findings: Findings, mixing: _Mixing) -> Iterator[Problem]:
    if not np.count_nonzero(troubled := mixing.drifting | mixing.unsettled):
        return
    f = findings.fields
    walkers, joined = f["ensemble"] == 1, f["joined"] > 0
    yield Problem(
        joined & troubled,
        "this one chain looks like {joined:.0f} laid end to end, which disagree or each have their "
        "own burn-in. Pass them with chain_axis, so that burn_in and R-hat apply to each.",
    )
    yield Problem(
        mixing.unmixed & (f["chains"] > 1),
        "the chains have not mixed (R-hat {up}{rhat:.3f}, where 1.01 is the limit). Run them "
        "longer; if they stay apart, look for separate modes or reparameterise.",
        f["rhat"],
    )
    yield Problem(
        mixing.unmixed & (f["chains"] == 1),
        "the chain has not mixed: its two halves disagree (R-hat {up}{rhat:.3f}, where 1.01 is "
        "the limit). Run it longer, and run several chains.",
        f["rhat"],
    )
    yield Problem(
        mixing.drifting & ~joined,
        "the draws drift: early ones differ from late ones, so the sampler had not converged. Drop "
        "more of the start with burn_in, unless it lies in another mode, and run longer if the "
        "drift remains.",
        f["trend"],
    )
    yield Problem(
        mixing.short & walkers,
        "the run is too short ({down}{times:.0f} autocorrelation times, where 50 are advised). Run "
        "it longer; if that time keeps growing, some walkers are stuck or in another mode.",
        -f["ess_bulk"],
    )
    yield Problem(
        mixing.short & ~walkers & ~mixing.unmixed & (f["chains"] >= _MANY_CHAINS),
        "the chains are too short for R-hat to judge ({down}{times:.0f} autocorrelation times "
        "each), so the results hold only if they had converged beforehand. Run them longer.",
        -f["ess_bulk"],
    )


def _of_chains(findings: Findings, mixing: _Mixing) -> Iterator[Problem]:
    """The problems that particular chains are to blame for."""
    if not findings.suspects:
        return
    f = findings.fields
    noun = "walker" if f["ensemble"].any() else "chain"

    def name(chains: Sequence[int]) -> str:
        return f"{noun}{'s' * (len(chains) > 1)} {listing(map(str, chains), _LISTED_CHAINS)}"

    def problem(rows: Rows, chains: list[int], text: str) -> Problem:
        be, them = ("are", "them") if len(chains) > 1 else ("is", "it")
        listed = chains if len(chains) <= _LISTED_CHAINS else "summary.suspect_chains"
        remedy = f"Posterior.drop_chains({listed}) leaves {them} out"
        text = text.format(be=be, them=them, remedy=remedy)
        return Problem(rows, f"{name(chains)} (counting from 0) {text}", f["rhat"], chains)

    yield problem(
        *_blamed(findings, "frozen"),
        "{be} frozen for half the run or more, while the others move. Check the start and the step "
        "size, and run again; {remedy}.",
    )
    yield problem(
        *_blamed(findings, "stray", (f["stray"] > _STRAY) | mixing.unmixed),
        "{be} apart from the others, in location or in spread: stuck, or in another mode. Compare "
        "log densities before you trust either side; {remedy}.",
    )
    originals = {pair[1] for each in findings.suspects.values() for pair in each.copies}
    rows, copies = _blamed(findings, "copies")
    yield problem(
        rows,
        copies,
        f"{{be}} {'copies' if len(copies) > 1 else 'a copy'} of {name(sorted(originals))}, as when "
        "one seed is run twice. The errors count the draws once, but R-hat is falsely reassuring. "
        "Run again with different seeds; {remedy}.",
    )


def _blamed(findings: Findings, fault: str, among: Rows | None = None) -> tuple[Rows, list[int]]:
    """The rows in which some chains have `fault`, a field of `Suspects`, and those chains."""
    rows, chains = np.zeros(len(findings.names), bool), set[int]()
    for row, suspects in findings.suspects.items():
        if (found := getattr(suspects, fault)) and (among is None or among[row]):
            rows[row] = True
            chains.update(dict(found) if fault == "copies" else found)
    return rows, sorted(chains)


def _of_size(findings: Findings, mixing: _Mixing) -> Iterator[Problem]:
    f, prob, size = findings.fields, findings.prob, mixing.size
    enough = max(_ENOUGH, round(_ENOUGH_OUTSIDE / (1 - prob)) if prob < 1 else 0)
    few = size < enough
    if np.count_nonzero(f["weighted"]):
        uneven = f["kish"] < f["draws"] / np.where(f["heaviest"] > _HEAVY, 2, 10)
        lopsided = uneven & (f["kish"] < _ENOUGH) & (f["constant"] == 0)
        few &= ~lopsided
        yield Problem(
            lopsided,
            "a few weights dominate: the heaviest draw holds {heaviest:.1%} of the total, and "
            "{draws:,.0f} draws are worth {kish:,.0f} effective ones. Draw more, or from a "
            "proposal closer to the posterior.",
            -f["kish"],
        )
    yield Problem(
        few,
        f"too few effective draws (ESS {{down}}{{ess:,.0f}}, where a {percent(prob)} interval "
        f'needs {enough:,}). Draw more; draws_needed with kind="{findings.kind}" says how many.'
        + (' The ends of kind="region" settle sooner.' if findings.kind == "hpd" else ""),
        -size,
    )
    if np.count_nonzero(unknown := np.isnan(size)):
        yield Problem(
            unknown & ((f["constant"] == 0) | (f["draws"] == 1)),
            "too few draws to estimate any error. Draw more, or check axis and chain_axis.",
        )
