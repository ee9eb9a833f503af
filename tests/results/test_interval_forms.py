"""An interval as text and as a frame, and what it contains by label."""

import pickle

import numpy as np
import pytest
from scipy import stats

import credspan as cs

pd, xr = pytest.importorskip("pandas"), pytest.importorskip("xarray")

VALUES = np.random.default_rng(0).normal([40, 6], 0.1, (2, 200, 2))
ARRAY = xr.DataArray(VALUES, {"region": ["N", "<E>"]}, ("chain", "draw", "region"), "units")
FRAME = pd.DataFrame(VALUES[0], columns=["N", "<E>"])
LABELLED = {
    "DataArray": ARRAY,
    "Dataset": ARRAY.to_dataset(),
    "Draws": cs.Draws(ARRAY),
    "Posterior": cs.Posterior(ARRAY.to_dataset()),
}
NAMED = {"frame": FRAME, "dict": dict(FRAME), "exact": {"N": stats.norm(40), "<E>": stats.norm(6)}}


def test_text():
    coin = cs.hpd(stats.beta(4, 8))
    assert f"{coin:.2f} {coin:.0%}" == "[0.09, 0.59] [9%, 59%]"
    assert f"{coin}" == repr(coin) == "Interval(lower=0.0934, upper=0.588)"
    assert repr(cs.Interval(2459000.50011, 2459000.50032)).endswith("upper=2459000.50032)")
    assert f"{cs.hpd(FRAME):.0f}" == "{N: [40, 40], <E>: [6, 6]}"
    assert f"{cs.hpd(ARRAY):.0f}" == "[[40, 40], [6, 6]]"


@pytest.mark.parametrize("prob", [0.9, [0.5, 0.9]])
@pytest.mark.parametrize("name", LABELLED | NAMED)
def test_long_frames(name, prob):
    interval = pickle.loads(pickle.dumps(cs.hpd((LABELLED | NAMED)[name], prob)))
    frame, label = interval.to_pandas(), ["region"] if name in LABELLED else []
    assert list(frame.columns) == ["variable", *label, "prob", "lower", "upper"]
    last = frame.iloc[-1]
    assert (last.iloc[len(label)], last["prob"]) == ("<E>", 0.9)
    assert last["lower"] < 6 < last["upper"] < 8 and len(frame) == 2 * np.size(prob)
    assert "&lt;E&gt;" in interval._repr_html_() and "<E>" not in interval._repr_html_()


def test_frames_of_plain_and_selected_intervals():
    assert cs.hpd(np.arange(5.0), 1.0).to_pandas().values.tolist() == [["x", 1, 0, 4]]
    assert cs.confidence.wilson([1, 2, 3], 10, [0.5, 0.9]).to_pandas()["dim_0"].tolist()[-1] == 2
    assert cs.hpd(LABELLED["Posterior"])["units"].to_pandas()["region"].tolist() == ["N", "<E>"]
    stan = cs.hpd(FRAME.set_axis(["B[1,2]", "mu"], axis=1)).to_pandas()
    assert stan.iloc[0, :3].tolist() == ["B", 1, 2]
    assert cs.Interval(0, 1).to_pandas()["prob"].isna().all()


def answers(found):
    return np.ravel(
        [*map(np.asarray, found.values())]
        if hasattr(found, "items") and not hasattr(found, "index")
        else found
    ).tolist()


@pytest.mark.parametrize("name", LABELLED | NAMED)
def test_contains_matches_labels(name):
    interval = cs.hpd((LABELLED | NAMED)[name])
    truths = pd.Series({"<E>": 6.0, "N": 0.0})
    assert answers(interval.contains(truths)) == [False, True]
    if name in LABELLED:
        assert answers(interval.contains(truths.rename_axis("region").to_xarray())) == [False, True]
    if name not in ("Dataset", "Posterior"):
        assert answers(interval.contains(truths.to_dict())) == [False, True]
    for wrong in (truths.rename({"N": "S"}), truths[:1], truths.set_axis(["a", "b"])):
        with pytest.raises(ValueError, match="'N'"):
            interval.contains(wrong)


def test_labelled_values_to_test_keep_their_own_axes():
    assert cs.hpd(FRAME).contains(FRAME.iloc[:, ::-1]).mean().tolist() == [0.95, 0.95]
    assert (
        cs.hpd(ARRAY).contains(ARRAY[..., ::-1]).mean(["chain", "draw"]).values.tolist()
        == [0.95] * 2
    )
    assert cs.Interval(0, 1).contains(pd.Series({"a": 0.5, "b": 2})).tolist() == [True, False]
    with pytest.raises(ValueError, match="labels do not match"):
        cs.hpd(ARRAY).contains(ARRAY[0, 0, :1])
