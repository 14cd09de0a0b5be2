"""Complex functions at infinities, NaNs, signed zeros and the ends of the range."""

import numpy as np
import pytest

import kiln
from support import check

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.parametrize("dtype", ["complex64", "complex128"]),
]

# NumPy's own expm1, log1p and square overflow or lose digits at these values.
UNARY = [
    *("sqrt", "exp", "log", "log2", "log10", "rint", "negative", "conjugate", "absolute"),
    *("sin", "cos", "tan", "sinh", "cosh", "tanh", "isnan", "isinf", "isfinite", "reciprocal"),
    *("arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"),
]
BINARY = [
    *("add", "subtract", "multiply", "divide", "power", "equal", "less", "greater_equal"),
    *("maximum", "minimum", "fmax", "logical_and"),
]


def plane(dtype, numbers):
    """Every complex number whose parts are among these, their negatives and NaN."""
    parts = [*numbers, *(-float(n) for n in numbers), np.nan]
    z = np.empty((len(parts), len(parts)), dtype)
    z.real, z.imag = np.meshgrid(parts, parts)
    return z.ravel()


def differs(got, want):
    """Where the parts are not near, or zeros differ in sign. Beside a NaN, C leaves signs open."""
    if want.dtype == bool:
        return got != want
    limits, unsigned = np.finfo(want.dtype), np.isnan(want)
    got, want = (np.stack([z.real, z.imag]) for z in (got, want))
    got, want = (np.where(unsigned, abs(parts), parts) for parts in (got, want))
    scale = np.where(np.isfinite(want), abs(want), 0).max(0)
    near = abs(got - want) <= 16 * limits.eps * scale + 2 * limits.smallest_subnormal
    near &= (got != want) | (np.signbit(got) == np.signbit(want))
    same = ((got == want) & (want != 0)) | (np.isnan(got) & np.isnan(want))
    return ~(near | same).all(0)


def mismatches(names, *hosts):
    fused = kiln.fuse(lambda *xs: [getattr(kiln, name)(*xs) for name in names])
    for name, got in zip(names, fused(*map(kiln.asarray, hosts)), strict=True):
        want = getattr(np, name)(*hosts)
        if name == "reciprocal":  # That of zero is infinite since NumPy 2.6, as 1 / 0 always was.
            want = np.where(hosts[0] == 0, 1 / hosts[0], want)
        assert got.dtype == want.dtype, name
        yield name, differs(got.get(), want)


def test_functions_of_one_number(dtype):
    limits = np.finfo(dtype)
    overflowing = np.log(limits.max) + 1.3  # Its exponential overflows, but not times a sine.
    z = plane(
        dtype, [0, limits.smallest_subnormal, 1e-20, 0.5, 1, 2, overflowing, limits.max, np.inf]
    )
    assert {name: z[wrong].tolist() for name, wrong in mismatches(UNARY, z) if wrong.any()} == {}


def test_functions_of_two_numbers(dtype):
    x, y = (grid.ravel() for grid in np.meshgrid(*[plane(dtype, [0, 0.5, 1, 2, 3, np.inf])] * 2))
    for name, wrong in mismatches(BINARY, x, y):
        assert np.stack([x, y], 1)[wrong].tolist() == [], name


def test_the_sign_of_the_largest_number(dtype):
    z = kiln.full(1, np.finfo(dtype).max * (1 - 1j), dtype)
    np.testing.assert_allclose(kiln.sign(z).get(), (1 - 1j) / np.sqrt(2), 1e-6)


def test_parts_are_views(dtype):
    z = kiln.array([1 + 2j, 3 - 4j, 5j], dtype)
    z[::-2].imag[...] = z.real[:2]
    check(z, np.array([1 + 3j, 3 - 4j, 1j], dtype))
