"""Kernels in the manner of those that libraries ship: generated, templated, full of macros."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import kiln
from support import check, pair, values

rng = np.random.default_rng(1)


def test_a_generated_filter_that_walks_bytes():
    """As in ndimage: coordinates peeled off a copy of `i`, and taps reached by byte strides."""
    lines = ["const unsigned char* data = (const unsigned char*)&x[0];", "int _i = i;"]
    for d in (1, 0):
        lines += [
            f"int xsize_{d} = x.shape()[{d}], ysize_{d} = _raw_y.shape()[{d}];",
            f"int xstride_{d} = x.strides()[{d}], ind_{d} = _i % ysize_{d} - 1; _i /= ysize_{d};",
        ]
    lines += ["W sum = (W)0; int iws = 0;"]
    for d in (0, 1):
        lines += [
            f"for (int iw_{d} = 0; iw_{d} < 3; iw_{d}++) {{",
            f"int ix_{d} = min(max(ind_{d} + iw_{d}, 0), xsize_{d} - 1) * xstride_{d};",
        ]
    lines += ["sum += cast<W>(*(X*)&data[ix_0 + ix_1]) * w[iws++]; }}", "y = cast<Y>(sum);"]
    kernel = kiln.ElementwiseKernel(
        "raw X x, raw W w",
        "Y y",
        "\n".join(lines),
        "correlate_2d_nearest_w3_3",
        reduce_dims=False,
        options=("--std=c++11",),
        preamble="""
        #include <cupy/cuda_workaround.h>
        template <class B, class A>
        __device__ __forceinline__
        typename std::enable_if<!std::is_floating_point<A>::value
                                || std::is_signed<B>::value, B>::type
        cast(A a) { return (B)a; }
        template <class B, class A>
        __device__ __forceinline__
        typename std::enable_if<std::is_floating_point<A>::value
                                && !std::is_signed<B>::value, B>::type
        cast(A a) { return a >= 0 ? (B)a : -(B)(-a); }
        """,
    )
    (x, dx), (w, dw) = pair((23, 40), "uint8"), pair((3, 3), "float64", high=4)
    y = kernel(dx[:, ::-2], dw, kiln.empty((23, 20), "uint16"))
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x[:, ::-2], 1, "edge"), (3, 3))
    check(y, (windows * w).sum((2, 3)).astype("uint16"))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_an_lstm_cell_built_from_macros(dtype):
    kernel = kiln.ElementwiseKernel(
        "T c_prev, T a, T i_, T f, T o",
        "T c, T h",
        "COMMON_ROUTINE; c = aa * ai + af * c_prev; h = ao * tanh(c);",
        "lstm_fwd",
        preamble="""
        template <typename T> __device__ T sigmoid(T x) {
            const T half = 0.5;
            return tanh(x * half) * half + half;
        }
        #define COMMON_ROUTINE \\
            T aa = tanh(a); T ai = sigmoid(i_); \\
            T af = sigmoid(f); T ao = sigmoid(o);
        """,
    )
    prev, gates = rng.normal(size=(7, 33)).astype(dtype), rng.normal(size=(7, 33, 4)).astype(dtype)
    c, h = kernel(kiln.asarray(prev), *kiln.asarray(gates).transpose(2, 0, 1))
    a, i, f, o = gates.transpose(2, 0, 1).astype(float)
    want = np.tanh(a) / (1 + np.exp(-i)) + prev / (1 + np.exp(-f))
    assert_allclose(c.get(), want, atol=5e-3)
    assert_allclose(h.get(), np.tanh(want) / (1 + np.exp(-o)), atol=5e-3)


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_a_loss_that_reduces_with_raw_arrays(dtype):
    kernel = kiln.ReductionKernel(
        "S t, raw T log_y, int32 n_channel, raw T coeff, S ignore_label",
        "T out",
        "t == ignore_label ? T(0) : log_y[_j * n_channel + t]",
        "a + b",
        "out = static_cast<T>(a * -coeff[0])",
        "0",
        "crossent_fwd",
    )
    (t, dt), (log_y, dlog_y) = pair(50, "int32", low=-1, high=6), pair((50, 6), dtype, high=9)
    got = kernel(dt, dlog_y, 6, kiln.full((), 0.5, dtype), -1)
    check(got, (-log_y[np.arange(50), t][t >= 0].sum() / 2).astype(dtype))


@pytest.mark.parametrize("dtype", ["float16", "int8", "float64"])
def test_a_templated_accumulator_with_a_flag(dtype):
    kernel = kiln.ReductionKernel(
        "T x", "int64 at", "Best<T>(x, _J)", "larger(a, b)", "at = a.index", None, "argmax",
        reduce_type="Best<T>",
        preamble="""
        template <typename U> struct Best {
            U value;
            int index;
            __device__ Best() : index(-1) {}
            __device__ Best(U v, int j) : value(v), index(j) {}
        };
        template <typename U> __device__ Best<U> larger(const Best<U>& p, const Best<U>& q) {
            if (p.index == -1) return q;
            if (q.index == -1) return p;
            if (p.value == q.value) return Best<U>(p.value, min(p.index, q.index));
            return p.value >= q.value ? p : q;
        }
        """,
    )  # fmt: skip
    host, x = pair((150, 9), dtype)
    for axis in (0, 1, None):
        check(kernel(x, axis=axis), host.argmax(axis))


def test_im2col_and_its_adjoint():
    geometry = "int32 h, int32 w, int32 out_h, int32 out_w, int32 kh, int32 kw, int32 ph, int32 pw"
    locate = """
        int c0 = i / (kh * kw * out_h * out_w), ky = i / (kw * out_h * out_w) % kh;
        int kx = i / (out_h * out_w) % kw, in_y = ky + i / out_w % out_h - ph;
        int in_x = kx + i % out_w - pw;
        const bool inside = in_y >= 0 and in_y < h and in_x >= 0 and in_x < w;
    """
    im2col = kiln.ElementwiseKernel(
        f"raw T img, {geometry}",
        "T col",
        locate + "col = inside ? img[in_x + w * (in_y + h * c0)] : 0",
    )
    col2im = kiln.ElementwiseKernel(
        f"T col, {geometry}",
        "raw T img",
        locate + "if (inside) atomicAdd(&img[in_x + w * (in_y + h * c0)], col);",
    )
    host, img = pair((2, 5, 6), "float16", high=9)
    sizes = (5, 6, 5, 6, 3, 3, 1, 1)
    col = im2col(img, *sizes, kiln.empty((2, 3, 3, 5, 6), "float16"))
    padded = np.pad(host, ((0, 0), (1, 1), (1, 1)))
    check(col, np.lib.stride_tricks.sliding_window_view(padded, (5, 6), (1, 2)))
    uses = np.outer([2, 3, 3, 3, 2], [2, 3, 3, 3, 3, 2]).astype("float16")
    check(col2im(col, *sizes, kiln.zeros_like(img)), host * uses)


def test_union_find_with_compare_and_swap():
    connect = kiln.ElementwiseKernel(
        "raw int32 shape",
        "raw Y y",
        """
        if (y[i] < 0) continue;
        if (i % shape[1] == 0 || y[i - 1] < 0) continue;
        int j = i, k = i - 1;
        while (1) {
            while (j != y[j]) j = y[j];
            while (k != y[k]) k = y[k];
            if (j == k) break;
            if (j < k) { int old = atomicCAS(&y[k], (Y)k, (Y)j); if (old == k) break; k = old; }
            else { int old = atomicCAS(&y[j], (Y)j, (Y)k); if (old == j) break; j = old; }
        }
        """,
    )
    flatten = kiln.ElementwiseKernel(
        "", "raw Y y", "if (y[i] < 0) continue; int j = i; while (j != y[j]) j = y[j]; y[i] = j;"
    )
    mask = rng.random((20, 31)) < 0.7
    index = np.arange(mask.size, dtype="int32").reshape(mask.shape)
    y = kiln.asarray(np.where(mask, index, -1))
    connect(kiln.asarray(mask.shape, "int32"), y, size=y.size)
    starts = mask & ~np.pad(mask, ((0, 0), (1, 0)))[:, :-1]
    want = np.where(mask, np.maximum.accumulate(np.where(starts, index, 0), axis=1), -1)
    check(flatten(y, size=y.size), want)


def test_special_functions_with_tables_and_limits():
    kernel = kiln.ElementwiseKernel(
        "T x",
        "T y",
        "y = x <= 0 ? cuda::std::numeric_limits<T>::quiet_NaN() : T(log_gamma(x) + normcdf(x))",
        preamble="""
        #include <cuda/std/limits>
        #include <cupy/math_constants.h>
        __constant__ double SERIES[] = {1.0 / 1260, -1.0 / 360, 1.0 / 12};
        template <int N> static __device__ inline double horner(double x, double* c) {
            double sum = c[0];
            #pragma unroll
            for (int i = 1; i <= N; ++i) sum = fma(sum, x, c[i]);
            return sum;
        }
        __noinline__ __device__ double log_gamma(double x) {
            if (isinf(x)) return CUDART_INF;
            if (x < 20) return lgamma(x);
            const double tail = horner<2>(1 / (x * x), SERIES) / x;
            return (x - 0.5) * log(x) - x + 0.5 * log(2 * CUDART_PI) + tail;
        }
        """,
    )
    x = np.linspace(-1, 60, 200)
    want = [math.lgamma(v) + math.erfc(-v / 2**0.5) / 2 if v > 0 else np.nan for v in x]
    assert_allclose(kernel(kiln.asarray(x)).get(), want, rtol=1e-11)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_soft_thresholding_of_complex_values(dtype):
    kernel = kiln.ElementwiseKernel(
        "S lamda, T input",
        "T output",
        """
        S abs_input = abs(input);
        T sign;
        if (abs_input == 0) sign = 0;
        else sign = input / (T) abs_input;
        S mag = abs_input - lamda;
        mag = (abs(mag) + mag) / 2;
        output = (T) mag * sign;
        """,
        name="soft_thresh",
    )
    z = (values(99, low=-3, high=4) + 1j * values(99, low=-3, high=4, seed=1)).astype(dtype)
    want = z * np.maximum(1 - 1.5 / np.maximum(abs(z), 1e-9), 0)
    got = kernel(kiln.full((), 1.5, z.real.dtype), kiln.asarray(z))
    assert_allclose(got.get(), want, atol=1e-5)


def test_packing_bits_and_names_that_are_also_functions():
    kernel = kiln.ElementwiseKernel(
        "raw T a, int64 size, T min, T max",
        "uint8 packed",
        """
        packed = 0;
        for (int j = 0; j < 8; ++j) {
            const ptrdiff_t k = i * 8 + j;
            packed |= (k < size && a[k] >= min && a[k] <= max) << (7 - j);
        }
        """,
    )
    host, a = pair(77, "int16")
    check(kernel(a, 77, 5, 25, size=10), np.packbits((host >= 5) & (host <= 25)))


def test_pycuda_s_own_operations():
    take = kiln.ElementwiseKernel(
        "unsigned int *idx, float *dest, float *src, unsigned offset",
        "unsigned src_idx = idx[i]; dest[i] = src[src_idx - offset];",
        "take",
    )
    combine = kiln.ElementwiseKernel(
        "pycuda::complex<double> a, pycuda::complex<double> *x, double *y, double *z",
        "z[i] = real(a * conj(x[i])) + (y[i] > 0 ? fma(y[i], y[i], 0.0) : x[i].imag())",
        "combine",
        preamble="#include <pycuda-complex.hpp>",
    )
    (idx, didx), (src, dsrc) = pair(300, "uint32", low=2), pair(38)
    dest = kiln.empty(300, "float32")
    take(didx, dest, dsrc, 2)
    check(dest, src[idx - 2])
    x, y, z = values(50) + 2j, values(50, "float64", low=-9), kiln.empty(50)
    combine(1 + 1j, kiln.asarray(x, "complex128"), kiln.asarray(y), z)
    check(z, x.real + 2 + np.where(y > 0, y * y, 2))
