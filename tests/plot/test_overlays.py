"""Several posteriors in one plot, by `overlay=True` or by a second call on the same Axes."""

import pickle

import numpy as np
import pytest
from matplotlib import colors, pyplot
from scipy import stats

import credspan as cs


def legend(drawn):
    found = drawn.legends[0] if drawn is drawn.figure else drawn.get_legend()
    return [text.get_text() for text in found.get_texts()]


def colours(ax):
    return {colors.to_hex(line.get_color()) for line in ax.lines}


def rows(collection):
    return [segment[0, 1] for segment in collection.get_segments()]


@pytest.mark.parametrize("plot", ["density", "forest", "joint", "corner", "band"])
def test_each_posterior_has_one_entry(rng, plot):
    fits = {"_a $x^$": rng.normal(size=(1000, 2)), "b": rng.normal(3, 1, (1500, 2))}
    drawn = getattr(cs.plot, plot)(fits, overlay=True, color={"b": "red"}, labels={"b": "$B$"})
    assert legend(drawn) == ["_a $x^$", "$B$"]
    assert {"#0072b2", "#ff0000"} <= {c for ax in drawn.figure.axes for c in colours(ax)}
    drawn.figure.canvas.draw()


@pytest.mark.parametrize(
    ("plot", "shape", "axis"),
    [("density", (), "x"), ("forest", (3,), "x"), ("joint", (2,), "y"), ("band", (5,), "y")],
)
def test_a_second_call_joins_the_first(rng, plot, shape, axis):
    draw = getattr(cs.plot, plot)
    ax = draw(rng.normal(0, 3, (2000, *shape)), label="wide")
    low, _ = getattr(ax, f"get_{axis}lim")()
    draw(rng.normal(30, 1, (2000, *shape)), label="far", ax=ax)
    limits = getattr(ax, f"get_{axis}lim")()
    assert limits[0] <= low and limits[1] > 32
    assert {"#0072b2", "#d55e00"} <= colours(ax) and legend(ax) == ["wide", "far"]
    assert ax.get_legend_handles_labels()[1] == ["wide", "far"]
    assert legend(pickle.loads(pickle.dumps(ax))) == ["wide", "far"]
    ax.clear()
    assert "#d55e00" not in colours(draw(rng.normal(size=(2000, *shape)), ax=ax))


def test_what_the_user_drew_stays_in_view(rng):
    ax = pyplot.figure().add_subplot()
    ax.plot([-50, 50], [0, 3])
    cs.plot.density(rng.normal(size=500), ax=ax)
    assert ax.get_xlim()[0] <= -50 and ax.get_ylim()[1] >= 3


def test_a_low_prior_does_not_crop_its_posterior(rng):
    ax = cs.plot.density(rng.normal(0, 0.1, 2000))
    assert cs.plot.density(stats.cauchy(), ax=ax).get_ylim()[1] > 3.9


@pytest.mark.parametrize("at_once", [True, False])
def test_forests_dodge_and_match_rows_by_name(rng, at_once):
    first = {"a": rng.normal(size=1000), "b": rng.normal(size=1000)}
    second = {"c": rng.normal(size=1000), "a": rng.normal(size=1000)}
    if at_once:
        ax = cs.plot.forest({"1": first, "2": second}, 0.9, overlay=True)
    else:
        ax = cs.plot.forest(second, 0.9, ax=cs.plot.forest(first, 0.9))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert rows(ax.collections[0]) == pytest.approx([-0.16, 0.84])
    assert rows(ax.collections[1]) == pytest.approx([2.16, 0.16])


def test_a_second_joint_plot_follows_the_names_of_the_first(rng):
    a, b = rng.normal(0, 1, 1000), rng.normal(50, 1, 1000)
    ax = cs.plot.joint({"b": b, "a": a}, ax=cs.plot.joint({"a": a, "b": b}))
    assert ax.get_xlim()[1] < 10 and ax.get_ylim()[0] > 40


def test_options_by_name_need_fit_only_one_posterior(rng):
    fit = {"mu": rng.normal(size=1000), "tau": rng.exponential(size=1000), "z": np.ones(1000)}
    both = {"prior": {"mu": stats.norm(0, 3)}, "fit": fit}
    figure = cs.plot.density(
        both, overlay=True, variables=["tau", "mu"], bounds={"tau": (0, None)}, truths={"z": 1}
    )
    assert [ax.get_xlabel() for ax in figure.axes] == ["tau", "mu"]
    assert figure.axes[0].collections[0].get_paths()[0].vertices[:, 0].min() == 0
    for keyword, value in {"bounds": (0, 1), "truths": 1, "labels": "a"}.items():
        with pytest.raises(ValueError, match=f"{keyword} names 'taw'"):
            cs.plot.density(both, overlay=True, **{keyword: {"taw": value}})


def test_an_unnamed_prior_stands_for_one_variable_only(rng):
    fit = {"theta": rng.normal(size=(1000, 3)), "tau": rng.normal(size=1000)}
    both = {"prior": stats.norm(0, 5), "fit": fit}
    ax = cs.plot.forest(both, 0.9, overlay=True, variables="theta")
    assert [len(rows(each)) for each in ax.collections] == [3, 3]
    with pytest.raises(ValueError, match="has no names"):
        cs.plot.forest(both, overlay=True)


def test_truths_follow_a_selection(rng):
    fit = {"theta": rng.normal(size=(1000, 3)), "tau": rng.normal(size=1000)}
    ax = cs.plot.density(fit, variables="theta[2]", truths={"theta": [0, 1, 7], "tau": 3})
    assert list(ax.lines[-1].get_xdata()) == [7, 7] and ax.get_xlim()[1] > 7


def test_angles_share_one_turn(rng):
    angles = rng.normal(-20, 5, 1000)
    both = {"signed": angles, "positive": angles % 360}
    low, high = cs.plot.density(both, overlay=True, period=360, truths=340).get_xlim()
    assert -50 < low < -20 < high < 10


@pytest.mark.parametrize(
    "exact",
    [
        stats.multivariate_normal([1, 2], [[1, 0.8], [0.8, 2]]),
        stats.multivariate_t([1, 2], [[1, 0.8], [0.8, 2]], df=4),
        stats.gamma([1, 3]),
    ],
)
def test_exact_contours_hold_their_level(rng, exact):
    (patch,) = cs.plot.joint({"exact": exact}, 0.8, overlay=True).patches
    fresh = exact.rvs((20_000, 2) if hasattr(exact, "ppf") else 20_000, random_state=rng)
    assert patch.get_path().contains_points(fresh).mean() == pytest.approx(0.8, abs=0.012)


def test_too_many_posteriors_are_refused(rng):
    with pytest.raises(ValueError, match="limit of 8"):
        cs.plot.density({n: stats.norm(n) for n in range(9)}, overlay=True)
    with pytest.raises(TypeError, match="dict of posteriors"):
        cs.plot.density(rng.normal(size=100), overlay=True)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("kind", ["region", "ellipse"])
def test_a_wide_prior_lies_under_its_posterior(rng, kind):
    both = {"fit": rng.normal(size=(1000, 2)), "prior": stats.norm([0, 0], 9)}
    fit, prior = cs.plot.joint(both, 0.9, overlay=True, kind=kind).patches
    assert prior.zorder < fit.zorder


def test_a_vague_prior_does_not_make_a_spike_of_the_posterior(rng):
    fit = rng.normal(1, 0.2, 2000)
    ax = cs.plot.density({"prior": stats.norm(0, 100), "fit": fit}, overlay=True)
    left, right = ax.get_xlim()
    assert -3 < left < 0.4
    assert 1.6 < right < 5
    assert "runs off" in ax.get_legend().get_title().get_text()
    beneath = [line.get_xdata() for line in ax.lines if line.get_marker() == "|"]
    np.testing.assert_allclose(beneath[0], [-196, 196], atol=0.01)
    apart = cs.plot.density({"prior": stats.norm(500, 100), "fit": fit}, overlay=True)
    assert apart.get_xlim()[1] > 696


def test_a_forests_legend_fits_beside_long_names(rng):
    fit = {"a long name for a parameter": rng.normal(size=100)}
    ax = cs.plot.forest({"m1": fit, "m2": fit}, overlay=True, rope=(-0.1, 0.1), truths=[0])
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_window_extent().x1 <= ax.figure.bbox.x1


def test_a_fixed_or_undefined_parameter_leaves_the_other_fit_whole(rng):
    free = rng.normal(2, 10, 1000)
    fits = {"free": free, "fixed": np.full(1000, 2.0), "broken": np.r_[np.nan, free]}
    ax = cs.plot.density(fits, overlay=True)
    assert np.ptp(ax.get_xlim()) > 40
    assert "undefined" in [text.get_text() for text in ax.texts]


def test_exact_posteriors_keep_their_labels(rng):
    ax = cs.plot.forest(cs.conjugate.multinomial({"red": 3, "blue": 9}))
    assert [label.get_text() for label in ax.get_yticklabels()] == ["x[red]", "x[blue]"]


def test_a_runs_name_stays_text_in_a_note(rng):
    ax = cs.plot.trace({"$a^$": rng.normal(size=100)}, overlay=True)
    ax.figure.draw_without_rendering()
    assert ax.get_legend().get_title().get_text().startswith(r"\$a^\$: ")
