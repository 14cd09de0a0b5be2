"""Parameter lists, and how arguments bind their types."""

import numpy as np
import pytest

import kiln
from support import adder, check, pair

C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned",
    "uint64": "unsigned long long",
    "float16": "float16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "thrust::complex<double>",
}


def test_each_dtype_has_its_c_type():
    kernel = kiln.ElementwiseKernel(
        ", ".join(f"{dtype} v_{dtype}" for dtype in C_TYPES),
        "int32 matches",
        "matches = " + " + ".join(f"is<{c}>(&v_{dtype})" for dtype, c in C_TYPES.items()),
        preamble="""
        template <typename U> int is(const U*) { return 1; }
        template <typename U> int is(...) { return 0; }
        """,
    )
    check(kernel(*(kiln.zeros(1, dtype) for dtype in C_TYPES)), np.int32([len(C_TYPES)]))


def test_any_letter_is_a_placeholder_seen_by_preamble_and_loop_prep():
    kernel = kiln.ElementwiseKernel(
        "f x, d y",
        "int32 sizes",
        "sizes = 10 * size_of_f() + size_of_d",
        preamble="int size_of_f() { return sizeof(f); }",
        loop_prep="const int size_of_d = sizeof(d)",
    )
    check(kernel(kiln.zeros(2, "int8"), kiln.zeros((), "int16")), np.int32([12, 12]))


def test_many_parameters_and_none():
    names = [f"x{k}" for k in range(24)]
    kernel = kiln.ElementwiseKernel(
        ",".join(f"T {name}" for name in names), "T y", "y = " + " + ".join(names)
    )
    host, x = pair((24, 5), "int32")
    check(kernel(*x), host.sum(0, "int32"))
    np.testing.assert_array_equal(kernel(*host), host.sum(0))
    check(kiln.ElementwiseKernel(" ", "int8 y", "y = 5")(size=2), np.int8([5, 5]))
    assert kiln.ElementwiseKernel("T x", "", "")(x) == ()


def test_a_raw_array_binds_a_placeholder_before_any_scalar():
    kernel = kiln.ElementwiseKernel("T s, raw T x", "T y", "y = s * x[i]")
    host, x = pair(6, "int16")
    check(kernel(np.float64(3), x, size=6), 3 * host)


def test_an_output_placeholder_of_its_own_needs_its_array():
    kernel, x = kiln.ElementwiseKernel("T x", "U y", "y = x"), kiln.ones(3, "int8")
    check(kernel(x, kiln.empty(3, "float32")), np.ones(3, "float32"))
    with pytest.raises(TypeError):
        kernel(x)


@pytest.mark.parametrize(
    "scalar", [True, -3, 0.1, 1 - 2j, np.float16(1.5), np.uint8(200), np.complex64(1j), np.True_]
)
def test_a_scalar_alone_binds_its_own_dtype(scalar):
    check(kiln.ElementwiseKernel("T s", "T y", "y = s")(scalar, size=1), np.array([scalar]))


@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [("int8", -128), ("int8", 4.0), ("uint64", 2**64 - 1), ("float64", 10**30), ("complex64", 2)],
)
def test_scalars_that_fit(dtype, scalar):
    check(adder()(kiln.zeros(2, dtype), scalar), np.full(2, scalar, dtype))


@pytest.mark.parametrize(
    ("dtype", "scalar", "error"),
    [
        ("int8", 128, OverflowError),
        ("uint64", 2**64, OverflowError),
        ("int64", -(2**63) - 1, OverflowError),
        ("float64", 10**400, OverflowError),
        ("int32", np.float32(0.5), TypeError),
        ("int32", float("nan"), TypeError),
        ("float32", 1j, TypeError),
    ],
    ids=lambda value: str(value)[:20],
)
def test_scalars_that_do_not(dtype, scalar, error):
    with pytest.raises(error):
        adder()(kiln.zeros(2, dtype), scalar)


@pytest.mark.parametrize("argument", [[1.0], (1.0,), "1", None, np.datetime64(1, "s")], ids=repr)
def test_other_arguments_are_refused_by_name(argument):
    with pytest.raises(TypeError, match="add: argument 'y'"):
        adder()(kiln.zeros(1), argument)


@pytest.mark.parametrize("count", [0, 1, 4, 300])
def test_wrong_argument_counts(count):
    with pytest.raises(TypeError, match="add"):
        adder()(*[kiln.zeros(1)] * count)


@pytest.mark.parametrize(
    ("in_params", "name", "error"),
    [("T i", "k", ValueError), ("T x", "1st", ValueError), ("real x", "k", TypeError)],
)
def test_definitions_are_checked_at_once(in_params, name, error):
    with pytest.raises(error):
        kiln.ElementwiseKernel(in_params, "T y", "y = 0", name)


def test_kernels_describe_themselves():
    kernel = kiln.ElementwiseKernel("T x, raw int32 at", "T y", "y = x", name="pick")
    assert (kernel.name, kernel.nin, kernel.nout, kernel.nargs) == ("pick", 2, 1, 3)
    described = [(param.name, param.type, param.raw) for param in kernel.in_params]
    assert described == [("x", "T", False), ("at", "int32", True)]
    assert repr(kernel) == "<kiln.ElementwiseKernel 'pick'>"


def test_keywords():
    x = kiln.ones(2)
    check(adder()(x, x, **{"".join(["str", "eam"]): None}, size=-1), np.full(2, 2.0))
    with pytest.raises(TypeError, match="add: unexpected keyword argument 'axis'"):
        adder()(x, x, axis=0)


def test_subclasses():
    class Doubler(kiln.ElementwiseKernel):
        def __init__(self):
            super().__init__("T x, T y", "T z", "z = x + y", "add")

        def __call__(self, x):
            return super().__call__(x, x)

    class Forgetful(kiln.ElementwiseKernel):
        def __init__(self):
            pass

    check(Doubler()(kiln.ones(2)), np.full(2, 2.0))
    with pytest.raises(TypeError):
        Forgetful()(1)
