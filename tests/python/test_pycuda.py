"""Kernels in PyCUDA's form, with C pointers indexed by hand."""

import numpy as np
import pytest

import kiln
from support import check, pair, values


def axpy():
    return kiln.ElementwiseKernel("float a, const float *x, float *y", "y[i] += a * x[i]", "axpy")


@pytest.mark.parametrize(("start", "size"), [(0, 4096), (1, 4099), (3, 1), (0, 0)])
def test_a_map_touches_only_its_arrays(start, size):
    (x, dx), (y, dy) = pair(4200), pair(4200, seed=1)
    assert axpy()(2, dx[:size], dy[start : start + size]) is None
    y[start : start + size] += 2 * x[:size]
    check(dy, y)


def test_the_constructor_takes_pycuda_s_keywords():
    kernel = kiln.ElementwiseKernel(
        arguments="const double* x, double* y, int* visits",
        operation="if (x[i] < LIMIT) continue; y[i] = twice(x[n - 1 - i]); ++mine",
        name="mirror",
        keep=False,
        options=["-DLIMIT=10"],
        preamble="__device__ double twice(double v) { return 2 * v; }",
        loop_prep="int mine = 0",
        after_loop="atomicAdd(visits, mine)",
    )
    (x, dx), y, visits = pair(3000, "float64"), kiln.zeros(3000), kiln.zeros(1, "int32")
    kernel(dx, y, visits)
    check(y, np.where(x < 10, 0, 2 * x[::-1]))
    check(visits, np.int32([(x >= 10).sum()]))


def test_types_are_c_s():
    kernel = kiln.ElementwiseKernel(
        "unsigned char *bytes, long step, pycuda::complex<float> *z, int *sizes",
        "z[i] = pycuda::complex<float>(bytes[i], step); sizes[i] = sizeof(i)",
    )
    (x, dx), z, sizes = pair((3, 5), "uint8"), kiln.empty(15, "complex64"), kiln.empty(15, "int32")
    kernel(dx, 2**40, z, sizes)
    check(z, (x.ravel() + 1j * 2**40).astype("complex64"))
    check(sizes, np.full(15, 8, "int32"))


@pytest.mark.parametrize("keyword", ["range", "slice"])
@pytest.mark.parametrize(
    "chosen", [slice(40), slice(5, 90, 7), slice(9, 3), slice(80, 10, -3)], ids=str
)
def test_a_range_limits_i(keyword, chosen):
    x = kiln.zeros(100, "int64")
    kiln.ElementwiseKernel("long *x", "x[i] += i - 200 < 0")(x, **{keyword: chosen})
    want = np.zeros(100, "int64")
    want[chosen] = 1
    check(x, want)


def test_a_slice_is_clamped_to_the_first_array_and_a_range_is_not():
    kernel = kiln.ElementwiseKernel("const int *table, int *y", "y[i] = table[i % 4]")
    (table, dtable), y = pair(4, "int32", low=1), kiln.zeros(10, "int32")
    kernel(dtable, y, slice=slice(-3, 99))
    check(y, np.pad(table[1:], (1, 6)))
    kernel(dtable, y, range=range(10))
    check(y, np.resize(table, 10))
    with pytest.raises(TypeError):
        kernel(dtable, y, range=slice(4), slice=slice(4))
    with pytest.raises(ValueError):
        kernel(dtable, y, range=range(-2, 4))


def test_what_would_be_misread_is_refused():
    x = kiln.zeros((4, 6), "float32")
    with pytest.raises(RuntimeError):
        axpy()(1, x[:, ::2], x[:, 1::2])
    with pytest.raises(TypeError):
        axpy()(1, kiln.zeros((4, 6), "float64"), x)
    with pytest.raises(TypeError):
        axpy()(x, x, x)
    with pytest.raises(ValueError):
        axpy()(1, x, x[:2])


def test_host_arrays():
    x, y = values(50), values(50, seed=1)
    want = y + 3 * x
    axpy()(3, x, y)
    np.testing.assert_array_equal(y, want)


def test_a_dot_product():
    dot = kiln.ReductionKernel(
        np.float64,
        neutral="0",
        reduce_expr="a+b",
        map_expr="x[i] * y[i]",
        arguments="const float *x, const float *y",
    )
    (x, dx), (y, dy) = pair((7, 9001)), pair((7, 9001), seed=1)
    want = np.vdot(x.astype("float64"), y)
    check(dot(dx, dy), want)
    out = kiln.zeros(3)[1]
    assert dot(dx, dy, out=out) is out
    check(out, want)
    check(dot(dx[:0], dy[:0]), np.float64(0))


@pytest.mark.parametrize("dtype", [np.int32, np.dtype("int32"), "int32"], ids=repr)
def test_the_map_defaults_to_the_array_named_in(dtype):
    host, x = pair(1000, "int32", high=10**6)
    check(kiln.ReductionKernel(dtype, "0", "max(a, b)", arguments="int *in")(x), host.max())
    check(kiln.ReductionKernel(dtype, 0, "max(a, b)")(x), host.max())


@pytest.mark.parametrize("map_expr", ["r[i] += 1", "++r[i]", "atomicAdd(r + i, 1) + 1"])
def test_a_map_that_writes_runs_once_for_each_element(map_expr):
    kernel = kiln.ReductionKernel(np.int32, "0", "a + b", map_expr, "int *r")
    for size in (1, 10, 3001, 100_001):
        host, r = pair(size, "int32")
        check(kernel(r), np.int32((host + 1).sum()))
        check(r, host + 1)
