import math

import numpy as np
import pytest

import kiln
from kiln import blas

DTYPES = ["f2", "f4", "f8", "c8", "c16"]


def vector(dtype, seed, count=5003):
    real, imag = np.random.default_rng(seed).standard_normal((2, count))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def check(result, expected, dtype):
    result = kiln.asnumpy(result)
    assert result.dtype == dtype
    tolerance = 20 * np.finfo(dtype).eps
    np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("place", [kiln.asarray, np.array], ids=["device", "host"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_routines_match_numpy(dtype, place):
    x = vector(dtype, 0)
    y = (x + vector(dtype, 1) + x.conj()).astype(dtype)
    wide = x.astype(np.promote_types(dtype, "f8"))
    sizes = abs(wide.real) + abs(wide.imag)
    a = 2 - 3j if x.dtype.kind == "c" else 0.5

    check(blas.dot(place(x), place(y)), wide @ y, dtype)
    check(blas.dotc(place(x), place(y)), np.vdot(wide, y), dtype)
    check(blas.nrm2(place(x)), np.linalg.norm(wide), x.real.dtype)
    check(blas.asum(place(x)), sizes.sum(), x.real.dtype)
    assert type(blas.iamax(place(x))) is type(place(x))
    assert int(blas.iamax(place(x))) == sizes.argmax()

    updated = place(y)
    blas.axpy(a, place(x), updated)
    check(updated, a * wide + y, dtype)
    blas.scal(-2, updated)
    check(updated, -2 * (a * wide + y), dtype)


@pytest.mark.parametrize(
    ("dtype", "exponents"),
    [
        ("f4", [-149, -140, -70, 0, 70, 124]),
        ("f8", [-1074, -1030, -600, -514, -513, -512, -452, 0, 484, 485, 600, 1020]),
    ],
)
def test_nrm2_neither_overflows_nor_underflows(dtype, exponents):
    for exponent in exponents:
        x = np.ldexp(np.array([3, 0, -4, 0], dtype), exponent)
        assert float(blas.nrm2(x)) == math.ldexp(5, exponent)
        assert float(blas.nrm2(x.view(np.promote_types(dtype, "c8")))) == math.ldexp(5, exponent)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_nrm2_of_special_values(dtype):
    info = np.finfo(dtype)
    for values, expected in [
        ([], 0),
        ([info.tiny, 1, info.max], info.max),
        ([info.tiny, 1], 1),
        ([info.max, info.max], np.inf),
        ([1, -np.inf], np.inf),
        ([np.inf, np.nan], np.nan),
        ([info.tiny, np.nan], np.nan),
    ]:
        np.testing.assert_equal(blas.nrm2(np.array(values, dtype)), expected)


def test_iamax_takes_the_first_of_equals_and_of_nans():
    x = np.zeros(100_000, "f4")
    assert int(blas.iamax(x)) == 0
    x[[70_001, 33_333, 99_999]] = [7, -7, 7]
    assert int(blas.iamax(x)) == 33_333
    x[[5, 60_000, 80_000]] = [np.inf, np.nan, -np.nan]
    assert int(blas.iamax(x)) == 60_000


def test_views_and_factors_on_the_device():
    x = kiln.asarray([1.0, 2.0, 3.0, 4.0])
    blas.axpy(blas.asum(x), x[1::2], x[::2])
    assert x.get().tolist() == [21, 2, 43, 4]
    z = np.array([complex(np.inf, 1)])
    blas.scal(2, z)
    assert z[0] == complex(np.inf, 2)


def test_norm():
    check(kiln.linalg.norm(kiln.array([1, 2, 3])), math.sqrt(14), "f8")
    check(kiln.linalg.norm(kiln.array([2**62, -(2**63)]), 2), math.hypot(2**62, 2**63), "f8")
    matrix = vector("f4", 2, 35).reshape(5, 7)
    for options in [{}, {"ord": "fro"}, {"axis": 1, "ord": 2}, {"axis": 0, "keepdims": True}]:
        expected = np.linalg.norm(matrix, **options)
        result = kiln.linalg.norm(kiln.asarray(matrix), **options)
        assert result.shape == expected.shape
        check(result, expected, "f4")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: blas.axpy(1, np.ones(1), np.ones(3)), ValueError, "shape"),
        (lambda: blas.dot(np.ones(3), np.ones(3, "f4")), TypeError, "float32"),
        (lambda: blas.dot(np.ones(3), kiln.ones(3)), TypeError, "host memory"),
        (lambda: blas.scal(1j, np.ones(3)), TypeError, "imaginary"),
        (lambda: blas.scal(np.ones(3), np.ones(3)), TypeError, "no axes"),
        (lambda: blas.scal(2, np.ones(3, int)), TypeError, "int64"),
        (lambda: blas.iamax(np.ones(0)), ValueError, "empty"),
        (lambda: blas.asum([1.0]), TypeError, "list"),
        (lambda: kiln.linalg.norm(kiln.ones((2, 2)), 2), NotImplementedError, "order 2"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_benchmark():
    x = kiln.ones(1000)
    timing = kiln.benchmark(lambda: blas.asum(x), samples=3)
    assert 0 < timing.min <= timing.median <= timing.max
    with pytest.raises(ZeroDivisionError):
        kiln.benchmark(lambda: 1 / 0)
