"""Reductions mean the same at every size and layout."""

import itertools

import numpy as np
import pytest

import kiln
from support import VIEWS, check, pair, summer

SHAPE = (6, 35, 131)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def every_choice_of_axes(rank):
    for count in range(rank + 1):
        yield from itertools.combinations(range(rank), count)


@each_view
def test_every_choice_of_axes(view):
    host, x = pair(SHAPE, "int32")
    kernel = summer()
    for axes in every_choice_of_axes(view(x).ndim):
        check(kernel(view(x), axis=axes[::-1]), view(host).sum(axes, "int32"))


@each_view
def test_positions_are_in_logical_order(view):
    kernel = kiln.ReductionKernel(
        "T x",
        "T y",
        "x * _J + (_j != _J * _out_ind.size() + _i)",
        "a + b",
        "y = a + _i + _in_ind.size()",
        "0",
    )
    host, x = map(view, pair(SHAPE, "int64"))
    for axes in [(0,), (host.ndim - 1,), (0, host.ndim - 1), tuple(range(host.ndim))]:
        moved = np.moveaxis(host, axes, range(-len(axes), 0))
        rows = moved.reshape(*moved.shape[: host.ndim - len(axes)], -1)
        want = rows @ np.arange(rows.shape[-1])
        want = want + np.arange(want.size).reshape(want.shape) + host.size
        check(kernel(x, axis=axes), want)


@pytest.mark.parametrize("shape", [(3, 70001), (70001, 3), (300, 2), (1, 1)], ids=str)
def test_the_post_map_runs_once_into_a_strided_output(shape):
    kernel = kiln.ReductionKernel("T x", "T y", "x", "a + b", "y += a + 1", "0")
    host, x = pair(shape, "int32")
    for axis in (0, 1):
        start, out = pair(2 * shape[1 - axis], "int32", seed=1)
        kernel(x, axis=axis, out=out[::-2])
        start[::-2] += host.sum(axis, "int32") + 1
        check(out, start)


def test_outputs_by_keyword():
    kernel = kiln.ReductionKernel("T x", "T s, T t", "x", "a + b", "s = a; t = -a;", "0")
    host, x = pair((4, 9))
    s, t = kiln.empty((4, 1), "float32"), kiln.empty((4, 1), "float32")
    result = kernel(x, axis=np.int64(-1), keepdims=True, out=(s, t))
    assert result[0] is s
    assert result[1] is t
    check(t, -host.sum(1, keepdims=True))
    with pytest.raises(TypeError):
        kernel(x, axis=1, keepdims=True, out=s)
    with pytest.raises(TypeError):
        summer()(out=s)
    with pytest.raises(ValueError):
        summer()(x, axis=1, out=s)


def test_an_output_inside_the_input():
    host, x = pair((300, 300), "int32")
    summer()(x, axis=1, out=x[0])
    check(x[0], host.sum(1, "int32"))


def test_a_plain_array_is_needed():
    with pytest.raises((TypeError, ValueError)):
        summer()(3.0)


@pytest.mark.parametrize(
    ("reduce_expr", "identity", "dtype", "want"),
    [
        ("a + b", 0, "int32", 0),
        ("a * b", 1.0, "float32", 1),
        ("a && b", True, "bool", True),
        ("max(a, b)", float("-inf"), "float64", -np.inf),
        ("min(a, b)", np.float32("inf"), "float32", np.inf),
        ("max(a, b)", -(2**63), "int64", -(2**63)),
        ("a & b", "-1", "uint8", 255),
        ("a * b", 1 + 0j, "complex64", 1),
    ],
)
def test_identities(reduce_expr, identity, dtype, want):
    kernel = kiln.ReductionKernel("T x", "T y", "x", reduce_expr, "y = a", identity)
    check(kernel(kiln.empty((2, 0), dtype), axis=1), np.full(2, want, dtype))


@pytest.mark.parametrize("length", [1, 33, 70001])
def test_without_an_identity_only_data_is_combined(length):
    kernel = kiln.ReductionKernel("T x", "T y", "x", "max(a,\n b)", "y = a", "")
    host, x = pair((3, length), low=-999, high=-5)
    for axis in (0, 1, None):
        check(kernel(x, axis=axis), host.max(axis))


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "float16"])
def test_narrow_accumulators_widen(dtype):
    kernel = kiln.ReductionKernel("T x", "T y", "x", "a + b", "y = a / _in_ind.size()", "0")
    check(kernel(kiln.full(9000, 120, dtype)), np.array(120, dtype))


def test_reduce_type_may_be_a_dtype_s_name():
    kernel = kiln.ReductionKernel("T x", "int32 y", "x", "a + b", "y = a", 0, reduce_type="float32")
    check(kernel(kiln.full(10, 0.5)), np.int32(5))


def test_sums_are_accurate_and_repeatable():
    host = np.random.default_rng(0).random(400_003, "float32")
    x, kernel = kiln.asarray(host), summer()
    results = {kernel(x).item() for _ in range(5)}
    assert len(results) == 1
    assert results.pop() == pytest.approx(host.sum(dtype="float64"), rel=1e-5)


def test_a_large_accumulator_and_options():
    kernel = kiln.ReductionKernel(
        "uint8 x", "int32 mode", "Counts(x)", "a + b", "mode = a.fullest()", "-1",
        reduce_type="Counts", options=("-DBINS=40",),
        preamble="""
        struct Counts {
            int bins[BINS];
            Counts(int value) { for (int k = 0; k < BINS; ++k) bins[k] = k == value; }
            Counts operator+(const Counts& other) const {
                Counts sum = other;
                for (int k = 0; k < BINS; ++k) sum.bins[k] += bins[k];
                return sum;
            }
            int fullest() const {
                int best = 0;
                for (int k = 1; k < BINS; ++k) if (bins[k] > bins[best]) best = k;
                return best;
            }
        };
        """,
    )  # fmt: skip
    host, x = pair((3, 20_000), "uint8")
    check(kernel(x, axis=1), np.int32([np.bincount(row).argmax() for row in host]))
    check(kernel(x[:, :50], axis=0), np.int32([np.bincount(c).argmax() for c in host.T[:50]]))


def test_raw_arrays_are_visible_in_every_expression():
    kernel = kiln.ReductionKernel(
        "T x, raw T c", "T y", "x + c[0] + _raw_x.shape()[0]", "min(min(a, b), c[1])",
        "y = a * c[2]", "c[1]",
    )  # fmt: skip
    host, x = pair((7, 4), "int64")
    check(kernel(x, kiln.asarray([3, 20, 2]), axis=1), 2 * np.minimum(host.min(1) + 10, 20))


def test_the_array_behind_an_output_has_only_its_own_elements():
    kernel = kiln.ReductionKernel("T x", "T y", "x", "a + b", "_raw_y[_i] = a * _raw_y.size()", "0")
    host, x = pair((3, 5))
    check(kernel(x, axis=1), host.sum(axis=1) * 3)
