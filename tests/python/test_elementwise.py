"""What the body of an elementwise kernel sees, on every kind of layout."""

import numpy as np
import pytest

import kiln
from support import VIEWS, adder, check, pair, values

SHAPE = (9, 34, 37)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def positions(shape):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape)


@each_view
def test_operands_of_mixed_width_and_layout(view):
    kernel = kiln.ElementwiseKernel("uint8 x, float64 y, int16 z", "float32 w", "w = x * y - z")
    (x, dx), (w, dw) = pair(SHAPE, "uint8"), pair(SHAPE)
    (y, dy), (z, dz) = pair(view(x).shape, "float64", seed=1), pair(view(x).shape[-1], "int16")
    check(kernel(view(dx), dy, dz), (view(x) * y - z).astype("float32"))
    kernel(view(dx), dy, dz, view(dw))
    view(w)[...] = view(x) * y - z
    check(dw, w)


@each_view
def test_position_and_coordinates_follow_the_caller_s_axes(view):
    kernel = kiln.ElementwiseKernel(
        "T x",
        "int64 flat, int64 rebuilt",
        """
        flat = i + _ind.size();
        rebuilt = 0;
        for (int d = 0; d < _ind.ndim; ++d) rebuilt = rebuilt * _raw_x.shape()[d] + _ind.get()[d];
        """,
    )
    x = view(kiln.zeros(SHAPE, "int8"))
    flat, rebuilt = kernel(x)
    check(flat, positions(x.shape) + x.size)
    check(rebuilt, positions(x.shape))


@each_view
def test_raw_arrays_are_indexed_as_the_view(view):
    kernel = kiln.ElementwiseKernel("raw T x", "raw T y", "y[i] = x[x.size() - 1 - i]")
    (x, dx), (y, dy) = pair(SHAPE), pair(SHAPE, seed=1)
    kernel(view(dx), view(dy), size=view(x).size)
    view(y)[...] = view(x).ravel()[::-1].reshape(view(x).shape)
    check(dy, y)


@each_view
def test_every_element_runs_exactly_once(view):
    kernel = kiln.ElementwiseKernel("T x", "raw int32 visits", "atomicAdd(&visits[i], 1)")
    x = view(kiln.zeros(SHAPE, "int8"))
    visits = kernel(x, kiln.zeros(x.size + 64, "int32"))
    check(visits, np.pad(np.ones(x.size, "int32"), (0, 64)))


def test_multi_indices():
    kernel = kiln.ElementwiseKernel(
        "raw T m, raw T one",
        "T y",
        """
        static_assert(decltype(_ind)::ndim == 1, "");
        const unsigned char at[] = {(unsigned char)i, 1};
        y = m[at] + 100 * m[{0, (int)i}] + one[i] + m.ndim;
        """,
    )
    m, dm = pair((5, 6), "int32")
    check(kernel(dm, kiln.full((), 7, "int32"), size=5), m[:, 1] + 100 * m[0, :5] + 9)


def test_loop_shapes():
    check(adder()(1, 2, kiln.empty((2, 3), "int8")), np.full((2, 3), 3, "int8"))
    check(adder()(kiln.ones(()), 2), np.float64(3))
    check(adder()(kiln.ones((0, 1)), kiln.ones(4)), np.ones((0, 4)))
    with pytest.raises(ValueError, match="add"):
        adder()(kiln.ones(3), kiln.ones(4))
    with pytest.raises(ValueError):
        adder()(1, 2)
    with pytest.raises(ValueError):
        adder()(1, 2, size=-2)


def test_compiling_waits_for_the_first_call_with_elements():
    kernel = kiln.ElementwiseKernel("T x", "T y", "y = x;\ny = misspelt", "late")
    assert kernel(kiln.zeros(0)).shape == (0,)
    with pytest.raises(kiln.CompileError, match="misspelt"):
        kernel(kiln.zeros(1))


@pytest.mark.parametrize("body", ["x = 1", "table[0] = 1", "s = 1"])
def test_inputs_are_constant(body):
    x = kiln.zeros(3)
    with pytest.raises(kiln.CompileError):
        kiln.ElementwiseKernel("T x, raw T table, T s", "T y", body)(x, x, 1)


def test_a_new_size_compiles_nothing():
    kernel = kiln.ElementwiseKernel("T x", "T y", "y = x + 41")
    kernel(kiln.zeros(4096))
    compiles = kiln.stats().compiles
    check(kernel(kiln.zeros(8192)), np.full(8192, 41.0))
    check(kiln.ElementwiseKernel("T x", "T y", "y = x + 41")(kiln.zeros(4096)), np.full(4096, 41.0))
    assert kiln.stats().compiles == compiles


@pytest.mark.parametrize(
    "body",
    [
        "y += 1; if (x % 2) return; y += x",
        "y += 1; if (x % 2) continue; y += x",
        "y += 1; if (x % 2) break; y += x",
        "for (int k = 0;; ++k) { if (k) break; y += 1; } SKIP_ODD(x); y += x",
        "auto f = [&](T v) { y += v; return; }; f(1); switch (x % 2) { case 0: f(x); break; }",
        "T* at = &y; *at += 1 + (x % 2 ? 0 : x)",
    ],
)
def test_leaving_an_element_keeps_what_it_assigned(body):
    preamble = "#define SKIP_ODD(v) if (v % 2) return"
    (x, dx), (y, dy) = pair(5003, "int32"), pair(5003, "int32", seed=1)
    kiln.ElementwiseKernel("T x", "T y", body, preamble=preamble)(dx, dy)
    check(dy, y + 1 + np.where(x % 2, 0, x))


def test_assigning_to_i_moves_nothing():
    host, x = pair(3001, "int64")
    kernel = kiln.ElementwiseKernel("T x", "T y", "i /= 2; y = x + i")
    check(kernel(x), host + np.arange(3001) // 2)


@pytest.mark.parametrize("read", ["(&x)[1]", "NEXT(x)", "_raw_x[i + 1]"])
def test_neighbours_are_reached_through_a_plain_operand(read):
    kernel = kiln.ElementwiseKernel(
        "T x", "T y", f"y = i + 1 < _ind.size() ? {read} : 0", preamble="#define NEXT(v) *(&v + 1)"
    )
    host, x = pair(2050)
    check(kernel(x), np.append(host[1:], np.float32(0)))


def test_each_element_sees_fresh_loop_prep_state():
    kernel = kiln.ElementwiseKernel(
        "int32 x, int32 start",
        "int32 y, raw int32 finished",
        "y = ++count; if (x == 0) return; if (x == 1) continue; ++count",
        loop_prep="int count = start + _ind.size()",
        after_loop="atomicAdd(&finished[0], count - start - (int)_ind.size())",
    )
    host, x = pair(4099, "int32", high=3)
    y, finished = kernel(x, 10, kiln.empty(4099, "int32"), kiln.zeros(1, "int32"))
    check(y, np.full(4099, 4110, "int32"))
    check(finished, np.int32([(host == 1).sum() + 2 * (host == 2).sum()]))


def test_element_i_runs_on_thread_i_when_the_body_names_threads():
    kernel = kiln.ElementwiseKernel(
        "T x",
        "T y, int32 thread",
        """
        __shared__ T tile[64];
        tile[threadIdx.x] = x;
        __syncthreads();
        y = tile[63 - threadIdx.x];
        thread = blockIdx.x * blockDim.x + threadIdx.x;
        """,
    )
    host, x = pair((64, 6))
    y, thread = kernel(x.T, block_size=64)
    check(y, host.T[:, ::-1])
    check(thread, positions((6, 64)).astype("int32"))


def test_a_plain_output_is_seen_through_a_raw_alias():
    kernel = kiln.ElementwiseKernel("T x", "T y, raw T same", "y = x; same[i] += 1")
    host, x = pair(2048)
    y = kiln.zeros(2048, "float32")
    kernel(x, y, y)
    check(y, host + 1)


@pytest.mark.parametrize(
    "views",
    [
        lambda a: (a[:-1], a[1:]),
        lambda a: (a[::-1, ::-1], a),
        lambda a: (a.T, a),
        lambda a: (a[3], a),
        lambda a: (a[5, 5, ...], a),
    ],
    ids=["shifted", "reversed", "transposed", "row", "element"],
)
def test_inputs_are_read_as_they_were_before_the_call(views):
    host, x = pair((130, 130), "int32")
    source, target = views(x)
    adder()(source, target, target)
    source, target = views(host)
    target += source.copy()
    check(x, host)


def test_a_butterfly_in_place():
    (p, dp), (q, dq) = pair(1000), pair(1000, seed=1)
    kiln.ElementwiseKernel("T p, T q", "T s, T d", "s = p + q; d = p - q")(dp, dq, dp, dq)
    check(dp, p + q)
    check(dq, p - q)


def test_what_cupy_refuses_to_compile():
    kernel = kiln.ElementwiseKernel(
        "complex64 z, float32 x, float16 h",
        "complex64 doubled, float32 y",
        """
        doubled = z * 2.0;
        const int32_t one = 1;
        y = max(x, 0) + float16(x > 0 ? h : 0) + (x < INFINITY) * one;
        """,
    )
    x = values(50, low=-9)
    doubled, y = kernel(*map(kiln.asarray, (x.astype("complex64"), x, x.astype("float16"))))
    check(doubled, (2 * x).astype("complex64"))
    check(y, 2 * np.maximum(x, 0) + 1)


def test_subnormals_survive():
    host = np.float32([1e-39, 3e-42])
    check(kiln.ElementwiseKernel("T x", "T y", "y = x + x")(kiln.asarray(host)), 2 * host)


def test_atomic_extremes_of_doubles_keep_every_bit():
    kernel = kiln.ElementwiseKernel(
        "T x", "raw T ends", "atomicMin(&ends[0], x); atomicMax(&ends[1], x)"
    )
    host = 1 + values(500, "float64", low=-999, high=999) * 2.0**-45
    check(kernel(kiln.asarray(host), kiln.asarray([9.0, -9.0])), [host.min(), host.max()])


@pytest.mark.parametrize(
    ("header", "want"),
    [
        ("#define OF(v) (&v)[1]", np.arange(1, 1001)),
        ("inline __device__ int OF(int) { return threadIdx.x; }", np.arange(1000) % 128),
    ],
    ids=["address", "thread"],
)
def test_a_header_means_what_it_would_in_the_preamble(tmp_path, header, want):
    (tmp_path / "mine.h").write_text(header)
    kernel = kiln.ElementwiseKernel(
        "T x", "T y", "y = OF(x)", preamble='#include "mine.h"', options=(f"-I{tmp_path}",)
    )
    check(kernel(kiln.asarray(np.arange(1001))[:1000]), want)


@pytest.mark.parametrize("size", [3, 300])
def test_idle_threads_do_their_share_of_a_block_s_work(size):
    kernel = kiln.ElementwiseKernel(
        "int32 x, raw int32 table",
        "int32 y, raw int32 total",
        "mine = y = cached[x]",
        loop_prep="""__shared__ int cached[128], terms[128]; int mine = 0;
            cached[threadIdx.x] = table[threadIdx.x]; __syncthreads()""",
        after_loop="""terms[threadIdx.x] = mine; __syncthreads();
            if (threadIdx.x == 127) for (int term : terms) atomicAdd(&total[0], term)""",
    )
    (x, dx), (table, dtable) = pair(size, "int32", high=128), pair(128, "int32", low=1)
    y, total = kernel(dx, dtable, kiln.empty(size, "int32"), kiln.zeros(1, "int32"))
    check(y, table[x])
    check(total, np.int32([table[x].sum()]))


def test_return_skips_after_loop_in_code_that_sees_its_thread():
    kernel = kiln.ElementwiseKernel(
        "", "raw int32 done", "if (i == 1) return", after_loop="done[threadIdx.x] = 1"
    )
    check(kernel(kiln.zeros(4, "int32"), size=3, block_size=4), np.int32([1, 0, 1, 1]))


@pytest.mark.parametrize("pair_of_scalars", [(True, 5), (0, 0.5)])
def test_scalars_that_share_a_placeholder_give_it_the_highest_kind(pair_of_scalars):
    kernel = kiln.ElementwiseKernel("bool c, T p, T q", "T y", "y = c ? p : q")
    check(kernel(kiln.asarray([True, False]), *pair_of_scalars), np.array(pair_of_scalars))
