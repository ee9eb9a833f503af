"""Ends are right to 1e-9 of the width, by arithmetic that shares nothing with SciPy."""

import runpy

import pytest

from support import ROOT

pytest.importorskip("mpmath")
oracle = runpy.run_path(str(ROOT / "benchmarks" / "distribution_accuracy.py"))


@pytest.mark.parametrize("truth", oracle["truths"](), ids=lambda truth: truth.name)
@pytest.mark.parametrize("prob", [0.01, 0.95])
def test_ends(truth, prob):
    assert max(oracle["errors"](truth, prob)) < 1e-9


def test_the_oracle_sees_an_error():
    assert 1e-3 < oracle["level_set_error"](oracle["beta"](4, 8), [(0.094, 0.586)], 0.95) < 1e-2
