"""NumPy arrays as arguments: the call is staged through the device."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kiln
from support import VIEWS, adder, check, summer, values


def misaligned(host):
    result = np.zeros(host.nbytes + 1, "uint8")[1:].view(host.dtype).reshape(host.shape)
    result[...] = host
    return result


def in_packed_records(host):
    records = np.zeros(host.shape, [("tag", "u1"), ("value", host.dtype)])
    records["value"] = host
    return records["value"]


def byte_swapped(host):
    return host.astype(host.dtype.newbyteorder())


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_results_come_back_as_numpy_arrays(view):
    x = view(values((5, 6, 7)))
    for got, want in [(adder()(x, 2), x + 2), (summer()(x, axis=0), x.sum(0))]:
        assert type(got) is np.ndarray
        assert_array_equal(got, want, strict=True)


def test_an_output_is_updated_in_place_and_nothing_beside_it():
    x, y = values(6), values((6, 3), seed=1)
    want = y.copy()
    want[:, 1] += x
    column = y[:, 1]
    assert kiln.ElementwiseKernel("T x", "T y", "y += x")(x, column) is column
    assert_array_equal(y, want)


@pytest.mark.parametrize("disguise", [misaligned, in_packed_records, byte_swapped])
def test_unusual_memory_is_read_and_written_rightly(disguise):
    x = values((3, 11), "float64")
    check(kiln.asarray(disguise(x)), x)
    out = disguise(np.zeros_like(x))
    assert adder()(disguise(x), x, out) is out
    assert_array_equal(out, 2 * x)
    kiln.ElementwiseKernel("double *x, double *y", "y[i] = x[i] + 1")(out, out)
    assert_array_equal(out, 2 * x + 1)


@pytest.mark.parametrize("disguise", [np.asarray, byte_swapped])
def test_a_read_only_array_is_only_read(disguise):
    x = disguise(values(9))
    x.flags.writeable = False
    assert_array_equal(adder()(x, np.broadcast_to(np.float32(1), (2, 9))), [x + 1] * 2)
    with pytest.raises(ValueError, match="read-only"):
        adder()(x, x, x)
    assert_array_equal(x, values(9))


def test_overlapping_views_that_may_both_be_written_are_refused():
    memory = np.zeros(6)
    with pytest.raises(ValueError, match="'y' and 'x' overlap"):
        kiln.ElementwiseKernel("double *y, double *x", "y[i] = x[i] + 7")(memory[1:], memory[:-1])
    assert_array_equal(memory, np.zeros(6))
    halves = kiln.ElementwiseKernel("", "T even, T odd", "even = 1; odd = 2")
    halves(memory[::2], memory[1::2])
    assert_array_equal(memory, [1, 2, 1, 2, 1, 2])


def test_host_and_device_arrays_do_not_mix():
    x = values(4)
    for arguments in [(x, kiln.asarray(x)), (x, x, kiln.asarray(x)), (kiln.asarray(x), x[0, ...])]:
        with pytest.raises(TypeError):
            adder()(*arguments)


def test_calls_keep_no_reference_to_their_arguments():
    x, out, kernel = values(4), values(4), adder()
    before = sys.getrefcount(x), sys.getrefcount(out)
    kernel(x, x, out)
    kiln.asarray(x)
    with pytest.raises(TypeError):
        kernel(x, "text", out)
    assert (sys.getrefcount(x), sys.getrefcount(out)) == before


@pytest.mark.parametrize("count", [42, 43, 48])
def test_large_arrays_work_with_as_many_parameters_as_small_ones(count):
    """The kernels that run on chunks have parameters of their own."""
    x, numbers = values(1_000_000, "int64"), range(count - 2)
    inputs = "T x, " + ", ".join(f"T s{at}" for at in numbers)
    total = kiln.ReductionKernel(inputs, "T y", "x * s2", "a + b", "y = a", "0")
    assert total(x, *numbers) == 2 * x.sum()
    shift = kiln.ElementwiseKernel(inputs, "T y", "y = x + i * s3")
    assert_array_equal(shift(x, *numbers), x + 3 * np.arange(x.size))
