"""An expression that is too large for one kernel becomes several."""

import numpy as np
import pytest

import kiln
from support import check, pair, values


def run(function, *hosts):
    """Checks integer results against NumPy's."""
    arguments = [kiln.asarray(a) if isinstance(a, np.ndarray) else a for a in hosts]
    for got, want in zip(kiln.fuse(function)(*arguments), function(*hosts), strict=True):
        check(got, want)


def test_many_arguments():
    arrays = [values(5, "int32", seed=seed) for seed in range(100)]
    run(lambda *xs: (sum(xs[:60]), sum(xs[60:]), xs[0] + 1), *arrays)
    with pytest.raises(TypeError, match="limit of 100"):
        kiln.fuse(lambda *xs: xs[0])(*map(kiln.asarray, arrays), 1)


def test_many_numbers_beside_a_host_array():
    total = kiln.fuse(lambda x, *numbers: x + sum(numbers))(np.arange(3), *range(60))
    np.testing.assert_array_equal(total, np.arange(3) + 1770, strict=True)


def test_each_view_of_an_argument_is_a_parameter():
    arrays = [values(3, "int32", seed=seed) for seed in range(30)]
    run(lambda *xs: (sum(x[:, None] * x for x in xs),), *arrays)


def test_many_reductions():
    run(lambda x: (sum(x - (x ^ k).max(0) for k in range(50)),), values((4, 3), "int32"))


def test_a_deep_expression():
    """The parts of a loop repeat, and so share their kernels."""

    def iterate(x):
        for _ in range(10000):
            x = x * 5 + 1
        return (x,)

    before = kiln.stats().compiles
    run(iterate, values(7, "uint32"))
    assert kiln.stats().compiles - before <= 4


def test_a_runaway_trace_is_refused():
    def endless(x):
        while True:
            x = x + 1

    for function in (endless, lambda x: [x] * 70_000):
        with pytest.raises(ValueError, match="limit of 65536 values"):
            kiln.fuse(function)(kiln.ones(1))


def test_a_long_series_of_reductions():
    def iterate(x):
        for _ in range(500):
            x = x * 3 + x.sum() + 1
        return x

    host, x = pair(4, "uint64")
    check(kiln.fuse(iterate)(x), iterate(host))
