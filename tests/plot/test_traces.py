import io

import numpy as np
import pytest
from scipy import stats

import credspan as cs
from credspan._data.sample_stats import with_stats


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def shares(ax):
    """The heights of each chain's bars, over their mean."""
    heights = np.array([each.get_data().baseline - each.get_data().values for each in ax.patches])
    return heights / heights.mean(axis=1, keepdims=True)


def test_trace_shows_every_draw_burn_in_and_divergences(rng):
    chains, divergent = rng.normal(size=(2, 300)), np.zeros((2, 300), bool)
    divergent[1, [20, 150]] = True
    blocks = with_stats(cs.Posterior({"a": chains}, chain_axis=0).blocks, divergent=divergent)
    ax = cs.plot.trace(cs.Posterior.from_blocks(blocks), burn_in=50)
    whole = [line.get_ydata() for line in ax.lines if len(line.get_ydata()) == 300]
    np.testing.assert_array_equal(whole, chains)
    assert ax.patches[0].get_window_extent().x1 == pytest.approx(ax.transData.transform([50, 0])[0])
    assert list(ax.lines[-1].get_xdata()) == [150]
    assert legend(ax) == ["chain 0", "chain 1", "burn-in", "1 divergent"]


def test_far_burn_in_does_not_flatten_the_rest(rng):
    chain = np.r_[np.full(100, 1e6), rng.normal(size=1000)]
    assert cs.plot.trace(chain, burn_in=100).get_ylim()[1] < 10


def test_a_long_trace_keeps_its_extremes_in_a_small_file(rng):
    chain = rng.normal(size=1_000_000)
    chain[123_457] = 40
    ax, pdf = cs.plot.trace(chain), io.BytesIO()
    ax.figure.savefig(pdf, format="pdf")
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == 40
    assert len(pdf.getvalue()) < 200_000


@pytest.mark.parametrize("count", [4, 64])
def test_the_chains_that_the_notes_name_stand_out(rng, count):
    chains = rng.normal(size=(count, 500))
    chains[3] = 6 + chains[3] / 50
    assert [text for text in legend(cs.plot.trace(chains, chain_axis=0)) if "!" in text] == [
        "chain 3 !"
    ]
    ax = cs.plot.rank(chains, chain_axis=0)
    assert any("3 !" in text for text in legend(ax) + [t.get_text() for t in ax.get_yticklabels()])


def test_an_angle_does_not_jump_at_the_wrap(rng):
    low, high = cs.plot.trace(rng.normal(0, 5, 500) % 360, period=360).get_ylim()
    assert high - low < 60


def test_ranks_equal_those_of_a_plain_sort(rng):
    chains = rng.normal([[0], [0], [1]], 1, (3, 400))
    ranks = stats.rankdata(chains).reshape(3, 400) - 1
    expected = [np.bincount(row.astype(int) // 60, minlength=20) / 20 for row in ranks]
    np.testing.assert_allclose(shares(cs.plot.rank(chains, chain_axis=0)), expected, atol=1e-9)


def test_ties_and_weights_leave_mixed_chains_flat(rng):
    counts = [rng.poisson(1, 20_000), rng.poisson(1, 30_000)]
    assert np.abs(shares(cs.plot.rank(counts, chain_axis=0)) - 1).max() < 0.1
    chains = rng.normal([[0], [0.5]], 1, (2, 30_000))
    log_weights = [np.zeros(30_000), 0.125 - chains[1] / 2]
    ax = cs.plot.rank(chains, chain_axis=0, log_weights=np.array(log_weights))
    assert np.abs(shares(ax) - 1).max() < 0.1


def test_one_chain_is_compared_with_itself(rng):
    found = shares(cs.plot.rank(rng.normal(np.linspace(0, 50, 1000))))
    assert found.shape == (4, 20) and found[0, -1] == 0 and found[3, -1] > 3


@pytest.mark.parametrize("plot", [cs.plot.trace, cs.plot.rank])
def test_awkward_and_refused_input(rng, plot):
    x = rng.normal(size=(2, 50))
    draws = {"fixed": x * 0, "nan": x * np.nan, "inf": np.where(x > 1, np.inf, x), "$^$": x}
    figure = plot(draws, chain_axis=0)
    figure.canvas.draw()
    assert len(figure.axes) == 4
    with pytest.raises(ValueError, match="variables="):
        plot(rng.normal(size=(100, 49)))
    with pytest.raises(TypeError, match="no chains"):
        plot(stats.norm())


def test_a_single_chain_says_what_its_heavy_line_is(rng):
    title = cs.plot.trace(rng.normal(size=8000)).get_legend().get_title().get_text()
    assert "means of 32 draws" in title


def test_an_angles_truth_and_other_runs_are_in_the_turn_of_the_trace(rng):
    runs = {"a": rng.normal(3, 5, 500) % 360, "b": rng.normal(-3, 5, 500) % 360}
    ax = cs.plot.trace(runs, overlay=True, period=360, truths=358)
    assert np.ptp(ax.get_ylim()) < 60
    assert ax.lines[-1].get_ydata()[0] == pytest.approx(-2)


def test_overlaid_runs_keep_their_own_burn_in_and_named_chains(rng):
    long, short = rng.normal(size=(4, 700, 2)), rng.normal(size=(4, 500, 2))
    short[3] = 6 + short[3] / 50
    runs = {
        "long": cs.Posterior(long, ["a", "b"], chain_axis=0, burn_in=100),
        "short": cs.Posterior(short, ["b", "c"], chain_axis=0, burn_in=30),
    }
    ax = cs.plot.trace(runs, overlay=True, variables="b")
    assert legend(ax) == ["long", "short", "short, chain 3 !", "long, burn-in", "short, burn-in"]
    whole = [line.get_ydata() for line in ax.lines if len(line.get_ydata()) == 500]
    np.testing.assert_array_equal(whole, short[..., 0])
    a, _, c = cs.plot.trace(runs, overlay=True).axes
    assert c.get_xlim() == (0, 699)
    assert c.lines[0].get_color() == ax.lines[-1].get_color() != a.lines[0].get_color()
    titles = [each.get_title() for each in cs.plot.rank(runs, overlay=True).axes]
    assert titles == ["a (long)", "b (long)", "b (short)", "c (short)"]


def test_names_for_an_overlay_keep_its_burn_in(rng):
    runs = {"a": rng.normal(size=(300, 2)), "b": rng.normal(size=(300, 2))}
    ax = cs.plot.trace(runs, overlay=True, names=["u", "v"], variables="v", burn_in=50)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), runs["a"][:, 1])
