"""Compares many built-in functions at once with NumPy's."""

import numpy as np
import pytest

import kiln

EXACT = {"add", "subtract", "negative", "floor", "ceil", "rint", "nextafter", "fmod", "copysign"}
EXACT_IF_REAL = {"multiply", "divide", "floor_divide", "remainder", "divmod", "sqrt", "absolute"}


def agree(got, want, name, exact=False):
    got, want = got.get(), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    if exact or want.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, want, err_msg=name)
    else:
        limits = np.finfo(want.dtype)
        rtol = limits.eps * (2 if want.dtype == "float16" else 16)
        np.testing.assert_allclose(got, want, rtol, limits.smallest_subnormal, err_msg=name)
    if want.dtype.kind == "f" and not name.endswith(("max", "min", "imum", "clip")):
        zeros = (want == 0) & (got == 0)
        np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(want[zeros]), name)


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def check_all(cases, *arrays):
    """Fuses the cases, which take a module and the arrays, so that they share a few compiles."""
    expected = {}
    for name, case in cases.items():
        try:
            expected[name] = as_tuple(case(np, *arrays))
        except TypeError:
            with pytest.raises(TypeError):
                case(kiln, *map(kiln.asarray, arrays))

    def every_case(*xs):
        return [result for name in expected for result in as_tuple(cases[name](kiln, *xs))]

    results = iter(kiln.fuse(every_case)(*map(kiln.asarray, arrays)))
    for name, wanted in expected.items():
        for want in wanted:
            is_real = arrays[0].dtype.kind != "c"
            agree(next(results), want, name, name in EXACT or (is_real and name in EXACT_IF_REAL))
