"""The `Region` result."""

import copy
import pickle

import numpy as np
import pytest

import credspan as cs

TWO = cs.Region([[0, 1], [4, 6]], [0.25, 0.65], [0.5, 5], 0.1)
ARC = cs.Region([[90, 100], [350, 10]], [0.4, 0.5], [95, 0], 0.01, period=360)


def test_totals():
    assert (len(TWO), TWO.length, TWO.mass, TWO.level) == (2, 3, 0.9, 0.1)
    assert list(TWO) == [cs.Interval(0, 1), cs.Interval(4, 6)]


def test_contains_is_closed_and_keeps_the_shape():
    x = np.array([[0, 1, 2], [4, 6.5, np.nan]])
    assert TWO.contains(x).tolist() == [[True, True, False], [True, False, False]]
    assert TWO.contains(5) is True
    assert 5 in TWO
    assert 2 not in TWO


def test_a_piece_goes_round_the_wrap():
    assert ARC.length == 30
    assert ARC.contains([0, 355, -5, 455, 180]).tolist() == [True, True, True, True, False]


def test_it_cannot_be_changed():
    pieces = np.array([[0.0, 1.0]])
    region = cs.Region(pieces, [1], [0], 1)
    pieces[0, 0] = -1
    assert region.pieces[0, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        region.pieces[0, 0] = -1
    with pytest.raises(AttributeError):
        region.level = 2


@pytest.mark.parametrize("region", [TWO, ARC, cs.Region.undefined()], ids=repr)
def test_copies_are_equal(region):
    for other in (pickle.loads(pickle.dumps(region)), copy.deepcopy(region)):
        assert other == region
        assert hash(other) == hash(region)
        assert not other.masses.flags.writeable
    assert region != cs.Region([[0, 1]], [1], [0], 1)


def test_numpy_stores_it_whole():
    assert np.array([TWO, ARC]).shape == (2,)


def test_repr_tells_close_ends_apart():
    assert repr(ARC) == "<Region [90, 100] ∪ [350, 10], mass 0.9, period 360>"
    narrow = cs.Region([[1e6 + 0.001, 1e6 + 0.002]], [0.9], [1e6], 1)
    assert "[1000000.001, 1000000.002]" in repr(narrow)


def test_the_undefined_region_says_so():
    region = cs.Region.undefined()
    assert "NaN" in repr(region)
    assert np.isnan([region.mass, region.length, region.level, *region.pieces[0]]).all()
    assert 0 not in region


def test_parts_must_agree():
    with pytest.raises(ValueError, match="shapes"):
        cs.Region([[0, 1]], [0.5, 0.5], [0], 1)
