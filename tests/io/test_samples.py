"""Real output of each sampler, against the values that its own ecosystem reads from it."""

import json
import zipfile

import numpy as np
import pytest

import credspan as cs
from support import SHARED, needs_shared

pytestmark = needs_shared

SAMPLES = SHARED / "samples"
CASES = json.loads((SAMPLES / "expected.json").read_text())["cases"] if SAMPLES.is_dir() else []
REFUSALS = {
    "cmdstan/optimize/mode": "method = optimize",
    "cmdstan/optimize/iterations": "method = optimize",
    "cmdstan/no_draws": "warm-up",
    "emcee/named_groups": "burnin, production",
    "arviz/prior_only": "no 'posterior' group",
}


def cases(wanted):
    chosen = [case for case in CASES if wanted(case)]
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def read(case, **options):
    return cs.read([SAMPLES / path for path in case["read"]], **options)


def check_values(post, parameters):
    for name, expected in parameters.items():
        draws = post[list(post)[expected["position"]] if "position" in expected else name]
        mean = np.average(draws.values.astype(float), weights=draws.weights)
        assert mean == pytest.approx(expected["mean"], rel=1e-9)
        if "eti95" in expected:
            assert tuple(cs.eti(draws)) == pytest.approx(expected["eti95"], rel=1e-7)


def check(post, case):
    assert post.n_chains == case["chains"]
    assert np.array_equal(post.n_draws, case["draws"])
    check_values(post, case["parameters"] | case.get("blobs", {}))
    names = [name for block in post.blocks for name in block.row_names()]
    if "shapes" in case:
        assert {name: list(post[name].values.shape) for name in post} == case["shapes"]
    elif case.get("names_in_file") is False:
        assert len(names) == len(case["names"]) + len(case.get("blobs", ()))
    elif "names" in case:
        assert sorted(names) == sorted(name.replace(", ", ",") for name in case["names"])
    assert (post.blocks[0].weights is not None) == case.get("weighted", False)
    if "sum_of_weights" in case and "temperature" not in case:
        assert post.blocks[0].weights.sum() == pytest.approx(case["sum_of_weights"])
    for name, counts in case.get("non_finite", {}).items():
        values = post[name].values
        found = [np.isnan(values), np.isposinf(values), np.isneginf(values)]
        assert [flags.sum() for flags in found] == [counts[key] for key in ("nan", "inf", "-inf")]
    for name, mean in case.get("first_chain_mean", {}).items():
        assert post[name].values[0].mean() == pytest.approx(mean)
    for name, count in case.get("draws_by_parameter", {}).items():
        assert post[name].n_draws == count


@cases(lambda case: "refuse" not in case)
def test_values(case):
    check(read(case, burn_in=0), case)


@cases(lambda case: "refuse" in case)
def test_refusal(case):
    with pytest.raises(ValueError, match=REFUSALS[case["name"]]):
        read(case)


@cases(lambda case: "refuse" not in case and "equal_weights" not in case["name"])
def test_the_folder_gives_the_same(case):
    check(cs.read((SAMPLES / case["read"][0]).parent, burn_in=0), case)


@cases(lambda case: "after_customary_burn_in" in case)
def test_customary_burn_in(case):
    post, expected = read(case), case["after_customary_burn_in"]
    assert post.n_draws == case["draws"] - expected["rows_dropped_per_chain"]
    assert f"first {expected['rows_dropped_per_chain']} of" in post.notes[-1]
    check_values(post, expected["parameters"])


@cases(lambda case: "if_group_is_production" in case)
def test_named_group(case):
    check(read(case, burn_in=0, group="production"), case["if_group_is_production"])


@cases(lambda case: case["format"] == "arviz-zarr")
def test_unzipped_zarr(case, tmp_path):
    with zipfile.ZipFile(SAMPLES / case["read"][0]) as archive:
        archive.extractall(tmp_path / "fit.zarr")
    check(cs.read(tmp_path / "fit.zarr"), case)
