"""`Model.map` is the mode on the user's scale."""

import numpy as np
import pytest
from scipy import stats

import credspan as cs
import known_posteriors as known


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (known.binomial(), {"p": 0.3}),
        (known.poisson(), {"rate": 2.001 / 20.001}),
        (known.cliff(), {"top": 7}),
        (known.banana(), {"x": 1, "y": 1}),
        (known.two_peaks(), {"x": -20}),
        (known.gaussian(6), {"x": 5 * np.geomspace(1e-9, 1e9, 6)}),
        (known.rates(4), {"rate": [0, 0.5, 1, 1.5]}),
    ],
)
def test_modes(case, expected):
    found = case.model.map()
    assert found.keys() == expected.keys()
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value, rtol=1e-4)


@pytest.mark.parametrize(("successes", "prior"), [(0, (1, 1)), (10, (1, 1)), (0, (0.5, 0.5))])
def test_a_mode_on_a_bound_is_the_bound(successes, prior):
    assert known.binomial(successes, 10, prior).model.map() == {"p": successes / 10}


def test_a_kink():
    y = np.array([1.0, 2, 4, 8, 9])
    found = cs.Model({"m": cs.flat()}, lambda m: -np.abs(y - m).sum()).map()["m"]
    assert type(found) is float
    assert found == pytest.approx(4, abs=1e-3)


def test_an_improper_posterior_has_no_mode():
    with pytest.raises(ValueError, match="'b' ran off"):
        cs.Model({"a": stats.norm(), "b": cs.flat()}, lambda a, b: b).map()
