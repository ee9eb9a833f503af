"""Notes find what is wrong with a run, name the chains to blame, and spare healthy runs."""

import numpy as np
import pytest

import credspan as cs
from chains import HEALTHY, SICK, autoregressive, false_alarms, misses, nested_run


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def notes(draws, **options):
    return " ".join(cs.summary(draws, **options).notes)


def test_healthy_runs_are_seldom_doubted():
    rates = [false_alarms(make, 20) for make in HEALTHY.values()]
    assert np.mean(rates) < 0.02 and max(rates) <= 0.1


@pytest.mark.parametrize("kind", SICK)
def test_sick_runs_are_doubted_and_the_right_chain_is_named(kind):
    missed, misnamed = misses(SICK[kind], 3)
    assert not missed and not misnamed


def test_each_chain_is_named_for_its_own_fault(rng):
    draws = rng.normal(size=(10, 500))
    draws[1, 100:], draws[4], draws[8] = 0.4, draws[4] + 3, draws[6]
    s = cs.summary(draws, chain_axis=0)
    assert s.suspect_chains == [1, 4, 8]
    for said in (
        "chain 1 (counting from 0) is frozen",
        "chain 4 (counting from 0) is apart",
        "chain 8 (counting from 0) is a copy of chain 6",
    ):
        assert said in " ".join(s.notes)


def test_chains_keep_their_numbers_when_one_is_masked(rng):
    draws = np.ma.array(rng.normal(size=(5, 500)))
    draws[1], draws[3] = np.ma.masked, 0.2
    assert cs.summary(draws, chain_axis=0).suspect_chains == [3]


def test_no_chain_is_blamed_when_half_disagree(rng):
    s = cs.summary(rng.normal([[0], [0], [4], [4]], 1, (4, 500)), chain_axis=0)
    assert s.doubtful.all() and s.suspect_chains == []


def test_a_rare_event_is_not_a_frozen_chain(rng):
    assert notes(rng.random((4, 1000, 20)) < 0.003, chain_axis=0) == ""


@pytest.mark.parametrize("lengths", [[900] * 12, [2000, 2000], [700, 1300, 1100, 900]])
@pytest.mark.parametrize("burn_in", [0, "auto"])
def test_joined_chains_with_burn_in(rng, lengths, burn_in):
    parts = [autoregressive(rng, 0.5, n) + 25 * 0.85 ** np.arange(n) for n in lengths]
    s = cs.summary(np.concatenate(parts), burn_in=burn_in)
    assert s.doubtful.all() and f"like {len(lengths)} laid end to end" in " ".join(s.notes)


def test_healthy_joined_chains_are_noticed_without_doubt(rng):
    s = cs.summary(autoregressive(rng, 0.99, (20, 10_000)).ravel())
    assert not s.doubtful.any() and "laid end to end" in " ".join(s.notes)


@pytest.mark.parametrize("chains", [2, 3, 10, 100])
def test_interleaved_chains(rng, chains):
    offsets = 2 * rng.permutation(np.arange(chains) % 2)
    assert "interleaved" in notes(rng.normal(offsets, 1, (4000 // chains, chains)).ravel())


def test_short_chains_that_agree_are_told_from_those_that_do_not(rng):
    draws = autoregressive(rng, 0.75, (500, 20))
    found = notes(draws, chain_axis=0)
    assert "too short for R-hat" in found and "not mixed" not in found
    assert "not mixed" in notes(draws + rng.normal(0, 2, (500, 1)), chain_axis=0)


@pytest.mark.parametrize("wild", [[-300], [1e12, 1e12, -1e11]])
def test_wild_draws(rng, wild):
    draws = rng.normal(size=4000)
    draws[1000 * np.arange(1, len(wild) + 1)] = wild
    assert f"{len(wild)} of the draws (the furthest is {wild[0]:.3g})" in notes(draws)


def test_what_is_inferred_is_reported_without_doubt(rng):
    points, weights = nested_run(rng, live=500)
    resampled = points[rng.choice(len(points), 4000, p=weights / weights.sum())]
    for s, said in [
        (cs.summary(points, weights=weights), "order of likelihood"),
        (cs.summary(resampled), "rows repeat"),
    ]:
        assert len(s.notes) == 1 and said in s.notes[0] and not s.doubtful.any()
    assert notes(points, weights=weights, independent=True) == ""
