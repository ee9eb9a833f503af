"""Tables of exact posteriors that are labelled, have several peaks, or stand among draws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import credspan as cs

DRAWS = np.random.default_rng(0).normal(1, 1, 4000)


def test_a_summary_of_both_kinds_has_the_rows_of_each_alone():
    entries = {"a": stats.beta(1, 9), "d": DRAWS, "z": stats.norm([0, 2]), "stuck": 0 * DRAWS}
    table = cs.summary(entries, [0.5, 0.9], ref=0.1)
    assert table.names == ["a", "d", "z[0]", "z[1]", "stuck"]
    assert table.doubtful.tolist() == [False] * 4 + [True]
    alone = [cs.summary({k: v}, [0.5, 0.9], ref=0.1).to_pandas() for k, v in entries.items()]
    pd.testing.assert_frame_equal(table.to_pandas(), pd.concat(alone), check_dtype=False)
    assert "nan" not in str(table).split("stuck")[0]


@pytest.mark.parametrize(
    ("groups", "better"),
    [
        ({"a": stats.norm(), "b": DRAWS}, stats.norm.cdf(0.5**0.5)),
        ({"a": stats.poisson(3), "b": stats.poisson(4)}, stats.skellam(4, 3).sf(0)),
        (cs.conjugate.multinomial({"a": 50, "b": 45, "c": 5}), stats.beta(46, 51).sf(0.5)),
    ],
)
def test_groups_that_cannot_be_integrated_are_sampled(groups, better):
    table = cs.compare_groups(groups, "a")
    assert table["b"]["p_better"] == pytest.approx(better, abs=4 * table["b"]["mcse_p_better"])
    assert "sampled" in table.notes[0]
    assert str(table) == str(cs.compare_groups(groups, "a"))


def test_an_exact_difference_with_two_peaks_has_two_pieces():
    def peaks(variance):
        sigmas = np.sqrt(np.array([1, 0.25]) + variance)
        return stats.Mixture(
            [stats.Normal(mu=mu, sigma=s) for mu, s in zip([-3, 5], sigmas, strict=True)]
        )

    groups = {"a": stats.norm(0, 0.1), "b": peaks(0)}
    table, true = cs.compare_groups(groups, "a"), cs.hpd_region(peaks(0.01)).pieces
    assert [table["b"]["lower"], table["b"]["upper"]] == pytest.approx(true.flat[[0, -1]], abs=1e-3)
    assert all(f"{end:.3f}" in str(table) for end in true.flat)
    window = cs.compare_groups(groups, "a", kind="hpd")["b"]
    assert (window["lower"], window["upper"]) == pytest.approx(tuple(cs.hpd(peaks(0.01))), abs=5e-3)


@pytest.mark.parametrize("group", [stats.cauchy(), stats.uniform(0, 100), stats.expon()])
def test_heavy_tails_and_flat_tops_are_one_piece(group):
    assert "piece" not in str(cs.compare_groups({"a": stats.norm(0, 0.1), "b": group}, "a"))


def test_counts_keep_their_labels():
    rates = cs.conjugate.binomial(pd.Series({"u": 5, "v": 9}), pd.Series({"v": 100, "u": 50}))
    assert cs.compare_groups(rates, "v")["u"]["difference"] == pytest.approx(6 / 52 - 10 / 102)
    assert cs.hpd(rates).contains({"v": 0.9, "u": 0.1}).tolist() == [True, False]
    assert cs.simulate(rates, draws=10, seed=1).labels == {0: ["u", "v"]}
    shares = cs.conjugate.multinomial({"red": 5, "blue": 1})
    assert cs.summary({"share": shares}).names == ["share[red]", "share[blue]"]


def test_few_digits_do_not_make_an_interval_look_like_a_constant():
    assert "1.0 [1.0, 1.0]" in cs.summary(1 + DRAWS / 1000).to_text(style="brackets", digits=1)


def test_a_clear_winner_prints_no_nan():
    assert "nan" not in str(cs.compare_groups({"a": DRAWS, "b": 20 + DRAWS[::-1]}, "a"))
