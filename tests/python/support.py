"""Data and checks that the tests share."""

import numpy as np

import kiln

DTYPES = [
    *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
]

# Each gives a view with another relation between C order and memory, from three axes of 4 or more.
VIEWS = {
    "whole": lambda a: a,
    "offset": lambda a: a[1:, 1:, 1:],
    "stepped": lambda a: a[::2, :, ::3],
    "reversed": lambda a: a[::-1, :, ::-1],
    "transposed": lambda a: a.T,
    "rolled": lambda a: a.transpose(1, 2, 0),
    "column": lambda a: a[:, 2:3, 1],
}


def values(shape, dtype="float32", low=0, high=40, seed=0):
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.asarray(np.random.default_rng(seed).integers(low, high, shape)).astype(dtype)


def pair(*args, **kwargs):
    """The same `values` on the host and on the device."""
    host = values(*args, **kwargs)
    return host, kiln.asarray(host)


def check(got, want):
    """Compares a device array's shape, dtype and values."""
    assert isinstance(got, kiln.ndarray)
    np.testing.assert_array_equal(got.get(), np.asarray(want), strict=True)


def adder():
    return kiln.ElementwiseKernel("T x, T y", "T z", "z = x + y", "add")


def summer():
    return kiln.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")
