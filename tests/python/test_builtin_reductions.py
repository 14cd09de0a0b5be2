"""The built-in reductions give NumPy's dtypes and values."""

import numpy as np
import pytest

import kiln
from reference import check_all
from support import DTYPES, check, pair

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REDUCTIONS = ("sum", "prod", "min", "max", "mean", "var", "std", "argmin", "argmax", "any", "all")


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_reduction(dtype):
    x = np.random.default_rng(1).integers(0, 4, (6, 5)).astype(dtype)
    if x.dtype.kind == "c":
        x += 1j * x[::-1]
    if x.dtype.kind == "f":
        x[0, [1, 3]], x[1], x[2, 2] = np.nan, -np.inf, np.inf
    cases = {name: lambda xp, x, name=name: getattr(xp, name)(x, axis=1) for name in REDUCTIONS}
    check_all(cases, x)


def test_every_reduction_of_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    host = np.float32([[1, 3, 3, 1], [0, -2, np.inf, 0.5], [2, np.nan, 0, np.nan]])
    fused = kiln.fuse(lambda x: [getattr(x, name)(axis=1) for name in REDUCTIONS])
    for name, got in zip(REDUCTIONS, fused(kiln.asarray(host.astype(bfloat16))), strict=True):
        want = getattr(host, name)(axis=1)
        assert got.dtype == (bfloat16 if want.dtype == "float32" else want.dtype), name
        np.testing.assert_array_equal(got.get().astype(want.dtype), want, name)


def test_extremes_of_integers():
    for dtype in ("int8", "uint8", "uint64", "int64"):
        limits = np.iinfo(dtype)
        x = np.array([[limits.min] * 3, [limits.max] * 3], dtype)
        names = ("min", "max", "argmin", "argmax")
        check_all({n: lambda xp, x, n=n: getattr(x, n)(1) for n in names}, x)


def test_reduction_options():
    host, x = pair((3, 4, 5))
    check(x.sum(), host.sum())
    check(x.sum((0, -1), keepdims=True), host.sum((0, -1), keepdims=True))
    check(x.T.argmax(), host.T.argmax())
    check(kiln.sum(x, axis=1, dtype="int32"), host.sum(1, dtype="int32"))
    check(x[0, 0, 0].max(), host[0, 0, 0])
    out = kiln.empty((3, 5), "float64")
    assert x.var(1, ddof=1, out=out) is out
    np.testing.assert_allclose(out.get(), host.var(1, ddof=1), 1e-6)
    check(kiln.ones(5000, "float16").sum(), np.float16(5000))
    with pytest.raises(np.exceptions.AxisError):
        x.sum(3)
    with pytest.raises(TypeError):
        x.max(dtype="int32")
    with pytest.raises(TypeError, match="imaginary"):
        (x * 1j).var(dtype="float32")


@pytest.mark.parametrize(
    ("name", "host", "dtype"),
    [
        ("sum", np.float16([60000, 60000]), "float32"),
        ("mean", np.float32([2**24, 1]), "float64"),
        ("var", np.float32([2.0**100, 0]), "float64"),
        ("prod", np.int32([2**30] * 3), "float32"),
    ],
)
def test_a_wide_output_widens_the_work(name, host, dtype):
    got = getattr(kiln.asarray(host), name)(out=kiln.empty((), dtype))
    check(got, getattr(host.astype("float64"), name)().astype(dtype))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_variance_does_not_cancel(axis):
    host = (1e4 + np.random.default_rng(0).random((500, 100))).astype("float32")
    got = kiln.asarray(host).var(axis).get()
    np.testing.assert_allclose(got, host.astype("float64").var(axis), 2e-3)


def test_variance_of_narrow_integers_is_exact():
    host = np.full(100_003, 65535, "uint16")
    host[0] -= 1
    np.testing.assert_allclose(float(kiln.asarray(host).var()), 100_002 / 100_003**2, 1e-15)
    assert np.isnan(float(kiln.asarray(host[:0]).var()))


@pytest.mark.parametrize("source", ["uint64", "int8", "float64"])
def test_an_integer_dtype_truncates_each_step(source):
    host = np.random.default_rng(2).uniform(0, 100, (40, 7)).astype(source)
    cases = {}
    for dtype in ("int32", "uint64", "uint8"):
        cases[f"mean {dtype}"] = lambda xp, x, dtype=dtype: x.mean(1, dtype=dtype)
        cases[f"var {dtype}"] = lambda xp, x, dtype=dtype: x.var(1, dtype=dtype, ddof=1)
    # NumPy takes an integer root only of a single result.
    check_all({**cases, "std": lambda xp, x: x.std(dtype="int32")}, host)


def test_variance_overflows_to_infinity():
    largest = np.finfo("float32").max
    assert float(kiln.array([largest, -largest], "float32").var()) == np.inf


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_positions_among_zeros_and_nans(dtype):
    rows = [[-0.0, 0, -0.0], [0, -0.0, 0], [-2, -1, -3], [1, -np.nan, np.nan], [1, np.nan, -np.nan]]
    names = ("argmin", "argmax")
    check_all({n: lambda xp, x, n=n: getattr(x, n)(1) for n in names}, np.array(rows, dtype))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_positions_among_bytes(dtype):
    x = np.random.default_rng(1).integers(-128, 128, (700, 301)).astype(dtype)
    check_all({n: lambda xp, x, n=n: getattr(x, n)(0) for n in ("argmin", "argmax")}, x)
    check_all({n: lambda xp, x, n=n: getattr(x, n)() for n in ("argmin", "argmax")}, x)


@pytest.mark.usefixtures("gpu")
def test_squared_deviations_beyond_int64():
    spread = kiln.fuse(lambda column, row: (column + row).var())
    got = spread(kiln.zeros((5 << 21, 1), "uint16"), kiln.array([0, 65535] * 2048, "uint16"))
    assert float(got) == pytest.approx(32767.5**2, rel=1e-12)


def test_empty_inputs():
    x = kiln.zeros((0, 3), "float32")
    check(x.sum(0), np.zeros(3, "float32"))
    check(x.mean(0), np.full(3, np.nan, "float32"))
    check(x.max(1), np.zeros(0, "float32"))
    for refused in (x.max, x.argmin):
        with pytest.raises(ValueError, match="no identity"):
            refused(0)
