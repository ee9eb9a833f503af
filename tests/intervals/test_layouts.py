"""Any array of real numbers gives the result of its plain float64 copy."""

import tracemalloc

import numpy as np
import pytest

import credspan as cs
from intervals import reference


def unaligned(x):
    memory = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    memory[...] = x
    return memory


def packed(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


def read_only(x):
    x.flags.writeable = False
    return x


LAYOUTS = {
    "C": lambda x: x,
    "Fortran": np.asfortranarray,
    "reversed draws": lambda x: x[::-1],
    "reversed parameters": lambda x: x[:, ::-1],
    "every other": lambda x: x[::2, ::3],
    "one parameter": lambda x: x[:, 4:5],
    "three parameters": lambda x: x[:, :3].copy(),
    "broadcast parameters": lambda x: np.broadcast_to(x[:, :1], x.shape),
    "broadcast draws": lambda x: np.broadcast_to(x[:1], x.shape),
    "unaligned": unaligned,
    "big-endian": lambda x: x.astype(x.dtype.newbyteorder(">")),
    "packed": packed,
    "read-only": read_only,
}


def by_reference(x, prob=0.9):
    return np.transpose([reference.hpd(column, prob) for column in np.asarray(x, float).T])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_layouts(layout, dtype, everywhere):
    rng = np.random.default_rng(0)
    for n in (37, 2501):
        x = LAYOUTS[layout]((100 * rng.gamma(2, size=(n, 75))).astype(dtype))
        counts = rng.integers(1, 3, len(x))
        expected, weighted = by_reference(x), by_reference(np.repeat(x, counts, axis=0))
        for _ in everywhere():
            assert np.array_equal(cs.hpd(x, 0.9, axis=0), expected)
            assert np.array_equal(cs.hpd(x.T, 0.9, axis=1), expected)
            assert np.array_equal(cs.hpd(x[:, 0], 0.9), expected[:, 0])
            assert np.array_equal(cs.hpd(x, 0.9, axis=0, weights=counts), weighted)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_few_parameters_with_many_draws(dtype, everywhere):
    x = np.random.default_rng(1).normal(size=(200_001, 9)).astype(dtype)
    expected = by_reference(x)
    for _ in everywhere():
        assert np.array_equal(cs.hpd(x, 0.9), expected)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"])
def test_integers_span_their_whole_range(dtype):
    info = np.iinfo(dtype)
    native = np.dtype(dtype).newbyteorder("=")
    x = (
        np.random.default_rng(2)
        .integers(info.min, info.max, 3000, native, endpoint=True)
        .astype(dtype)
    )
    assert cs.hpd(x, 0.8) == reference.hpd(x, 0.8)
    assert cs.eti(x, 0.8) == reference.eti(x, 0.8, "inverted_cdf")


@pytest.mark.parametrize(
    "convert", [list, tuple, np.float16, np.longdouble, lambda x: x.astype(object)]
)
def test_other_real_types(convert):
    lower, upper = cs.eti(convert(np.arange(11.0)), 0.9)
    assert (lower, upper, type(lower)) == (0.5, 9.5, float)


def test_booleans_are_not_interpolated():
    assert cs.eti(np.array([False, True]), 0.5) == (0, 1)


@pytest.mark.parametrize(
    ("options", "to_matrix"),
    [
        ({"chain_axis": 0}, (0, 1, 2, 3)),
        ({"chain_axis": 1}, (0, 1, 2, 3)),
        ({"axis": (1, 0)}, (0, 1, 2, 3)),
        ({"axis": (1, 3)}, (1, 3, 0, 2)),
        ({"chain_axis": -1, "axis": 1}, (3, 1, 0, 2)),
    ],
)
def test_axes_pool(options, to_matrix):
    x = np.random.default_rng(3).normal(size=(4, 700, 3, 5))
    moved = x.transpose(to_matrix)
    expected = by_reference(moved.reshape(-1, moved.shape[2] * moved.shape[3]))
    assert np.array_equal(cs.hpd(x, 0.9, **options), expected.reshape(2, *moved.shape[2:]))


def test_no_parameters_gives_empty_ends():
    assert cs.hpd(np.zeros((200, 0)), [0.5, 0.9]).lower.shape == (2, 0)


@pytest.mark.parametrize("layout", ["Fortran", "every other", "unaligned", "big-endian", "packed"])
def test_numpy_makes_no_copy(layout):
    x = LAYOUTS[layout](np.random.default_rng(4).random((20_000, 12), "f4"))
    cs.hpd(x)
    tracemalloc.start()
    cs.hpd(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10
