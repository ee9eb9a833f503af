"""An estimate behaves as its value, and still carries its error."""

import math
import operator
import pickle

import numpy as np
import pytest

import credspan as cs

P = cs.Estimate(0.25, 0.01)
OPERATORS = "add sub mul truediv floordiv mod pow lt le gt ge eq ne"


@pytest.mark.parametrize("name", OPERATORS.split())
@pytest.mark.parametrize(
    "other", [2, 0.25, np.float64(3), np.array([0.25, 2]), cs.Estimate(2.0, 1)]
)
def test_operators_act_on_the_value(name, other):
    operation, plain = getattr(operator, name), getattr(other, "value", other)
    np.testing.assert_array_equal(operation(P, other), operation(0.25, plain), strict=True)
    np.testing.assert_array_equal(operation(other, P), operation(plain, 0.25), strict=True)


def test_functions_see_the_value():
    assert (-P, abs(P), round(P, 1), int(P), math.sqrt(P)) == (-0.25, 0.25, 0.2, 0, 0.5)
    assert np.log2(P) == -2 and np.array([P, P]).tolist() == [0.25, 0.25]
    assert sum([P, P]) == 0.5 and max(0.1, P) is P and hash(P) == hash(0.25)
    assert not cs.probability(np.zeros(100, bool))


def test_it_unpacks_and_pickles():
    value, mcse = pickle.loads(pickle.dumps(P))
    assert (value, mcse) == (P[0], P[1]) == (0.25, 0.01)


def test_formats():
    assert f"{P:.1%} {P:>6.2f} {P}" == "25.0%   0.25 Estimate(value=0.25, mcse=0.01)"
    named = cs.Estimate({"a": 1.23456, "b": np.array([1, 2.0])}, {"a": 0.011, "b": np.ones(2)})
    assert f"{named:.1f}" == "{a: 1.2, b: [1.0, 2.0]}"
    assert repr(named["a"]) == "Estimate(value=1.235, mcse=0.011)"
    assert repr(cs.Estimate(3.2, 900.0)) == "Estimate(value=3.0, mcse=900.0)"


def test_named_values_are_combined_by_name():
    means = cs.mean({"a": [1.0, 3.0], "b": [5.0, 7.0]})
    assert 10 * means == {"a": 20, "b": 60}
    assert means - {"b": 6, "a": 1} == {"a": 1, "b": 0}
    assert (means > 3) == {"a": False, "b": True}
    with pytest.raises(ValueError, match="different parameters"):
        means - {"a": 1}


def test_pandas_labels_are_kept():
    pd = pytest.importorskip("pandas")
    means = cs.mean(pd.DataFrame({"a": [1.0, 3.0], "b": [5.0, 7.0]}))
    assert (pd.Series({"b": 10, "a": 1}) * means).to_dict() == {"a": 2, "b": 60}
    assert (pd.Series([4, 8]) * P).tolist() == [1, 2]
    assert f"{means:.0f}" == "{a: 2, b: 6}"
