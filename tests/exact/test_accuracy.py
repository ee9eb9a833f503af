"""Ends are right to 1e-9 of the width, by arithmetic that shares nothing with SciPy."""

import runpy

import pytest
from scipy import stats

from support import ROOT

pytest.importorskip("mpmath")
oracle = runpy.run_path(str(ROOT / "benchmarks" / "distribution_accuracy.py"))
HUGE = stats.beta(3e8, 7e8)


@pytest.mark.parametrize("truth", oracle["truths"](), ids=lambda truth: truth.name)
@pytest.mark.parametrize("prob", [0.01, 0.95])
def test_ends(truth, prob):
    if truth.name == "Beta(3e+08, 7e+08)" and abs(HUGE.cdf(HUGE.ppf(0.495)) - 0.495) > 1e-10:
        pytest.skip("this SciPy's own quantiles are too rough there, as they are in 1.15")
    assert max(oracle["errors"](truth, prob)) < 1e-9


def test_the_oracle_sees_an_error():
    assert 1e-3 < oracle["level_set_error"](oracle["beta"](4, 8), [(0.094, 0.586)], 0.95) < 1e-2
