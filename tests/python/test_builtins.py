"""The built-in functions give NumPy's dtypes and values."""

import operator
import warnings

import numpy as np
import pytest

import kiln
from kiln._kiln import builtins
from reference import EXACT, EXACT_IF_REAL, as_tuple, check_all
from support import DTYPES, VIEWS, check, pair

# NumPy's own results are the reference, whatever it thinks of the values.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

UFUNCS = sorted(
    name
    for name, function in builtins.items()
    if function.name == name and isinstance(getattr(np, name), np.ufunc)
)


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        numbers = [0, 1, 2, 3, 7, 8, 31, 64, 100, -1, -2, -7, limits.min, limits.max]
        return np.array([n for n in numbers if n >= limits.min], dtype)
    if dtype.kind == "f":
        limits = np.finfo(dtype)
        numbers = [0, 0.1, 0.5, 1, 2, 2.5, 7, np.inf, limits.max, limits.smallest_subnormal]
        return np.array([*numbers, *(-float(n) for n in numbers), np.nan], dtype)
    return np.array([0.5 + 0.25j, -1.5 + 2j, 3 - 0.75j, 0.5 - 4j, -0.125 - 0.5j], dtype)


def ufunc_case(name):
    def case(xp, x, y):
        if name == "power" and np.dtype(x.dtype).kind == "i":
            y = xp.maximum(y, 0)  # NumPy refuses negative exponents.
        if name == "reciprocal" and np.dtype(x.dtype).kind in "biu":
            x = x | True  # Its result for zero depends on the machine.
        if name == "positive" and xp is np:
            return x  # NumPy takes bool since 2.6.
        if name == "nextafter" and xp is np and x.dtype == np.float16:
            # Older NumPy gives x for equal float16 zeros, where C and its other dtypes give y.
            return np.where(x == y, y, np.nextafter(x, y))
        return getattr(xp, name)(*(x, y)[: getattr(np, name).nin])

    return case


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_ufunc_on_edge_values(dtype):
    x, y = (grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * 2))
    cases = {name: ufunc_case(name) for name in UFUNCS}
    cases["where"] = lambda xp, x, y: xp.where(x, x, y)
    cases["clip"] = lambda xp, x, y: xp.clip(x, y, True)
    cases["parts"] = lambda xp, x, y: (xp.real(x), xp.imag(x))
    check_all(cases, x, y)


@pytest.mark.parametrize("dtype", DTYPES)
def test_casts(dtype):
    x = np.array([0, 1, 2.75, 100, -3.5] if np.dtype(dtype).kind in "ifc" else [0, 1, 100]).astype(
        dtype
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        targets = [to for to in DTYPES if x.min() >= 0 or not to.startswith("u")]
        check_all({to: lambda xp, x, to=to: x.astype(to) for to in targets}, x)


def test_promotion_of_every_pair():
    """Tracing alone settles the dtypes, so only one kernel is compiled."""

    def pairs(*xs):
        for x in xs:
            for y in (*xs, True, 3, 2.5, 1j, np.float32(2), np.int16(2)):
                a, b = (np.ones(1, v.dtype) if hasattr(v, "ndim") else v for v in (x, y))
                for op in (operator.add, operator.truediv, operator.lt):
                    assert op(x, y).dtype == op(a, b).dtype, (op, a, b)
                    assert op(y, x).dtype == op(b, a).dtype, (op, b, a)
                assert kiln.where(x, x, y).dtype == np.where(a, a, b).dtype
        return xs[0]

    kiln.fuse(pairs)(*(kiln.ones(1, dtype) for dtype in DTYPES))


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    host = np.array([1.5, -3, 300], bfloat16)
    x = kiln.asarray(host)
    check(x * 3 + x, host * bfloat16(3) + host)
    check(x.sum(), bfloat16(298.5))
    assert (x + kiln.ones(3, "float16")).dtype == "float32"


def test_every_ufunc_on_bfloat16():
    """The reference is the float32 result, rounded."""
    ml_dtypes = pytest.importorskip("ml_dtypes")
    bfloat16, limits = ml_dtypes.bfloat16, ml_dtypes.finfo(ml_dtypes.bfloat16)
    numbers = [0, 0.1, 0.5, 1, 2, 2.5, 7, np.inf, limits.max, limits.smallest_subnormal]
    edges = np.array([*numbers, *(-float(n) for n in numbers), np.nan], bfloat16)
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    cases = {n: ufunc_case(n) for n in UFUNCS if any(t[0] == "f" for t in getattr(np, n).types)}
    del cases["nextafter"]

    def every_case(xp, x, y):
        return [(n, each) for n, case in cases.items() for each in as_tuple(case(xp, x, y))]

    fused = kiln.fuse(lambda x, y: [result for _, result in every_case(kiln, x, y)])
    wanted = every_case(np, x.astype("float32"), y.astype("float32"))
    for got, (name, want) in zip(fused(kiln.asarray(x), kiln.asarray(y)), wanted, strict=True):
        if want.dtype == bool:
            np.testing.assert_array_equal(got.get(), want, name, strict=True)
            continue
        assert got.dtype == bfloat16, name
        slack = 0 if name in EXACT | EXACT_IF_REAL else 1
        got, want = got.get().astype("float32"), want.astype(bfloat16).astype("float32")
        tolerances = slack * float(limits.eps), slack * float(limits.smallest_subnormal)
        np.testing.assert_allclose(got, want, *tolerances, err_msg=name)

    near = kiln.nextafter(
        kiln.asarray(np.array([1, 1, 0], bfloat16)), kiln.asarray(edges[[4, 0, 3]])
    )
    check(near, np.array([1 + 2**-7, 1 - 2**-8, limits.smallest_subnormal], bfloat16))


def test_integers_have_no_negative_powers():
    host, x = pair(5, "int32", 1, 4)
    shifted = kiln.fuse(lambda x, n: x * 2 ** (1 - 2 * n))
    check(shifted(x, -1), host * 8)
    for refused in (
        lambda: x**-1,
        lambda: kiln.power(x, np.int8(-2)),
        lambda: kiln.fuse(lambda x: x**-1)(x),
        lambda: shifted(x, 1),
        lambda: kiln.fuse(lambda x, n, m: x ** (n // m))(x, 3, -2),
        lambda: kiln.fuse(lambda x: x ** (x.size - 6))(x),
    ):
        with pytest.raises(ValueError, match="negative power"):
            refused()


@pytest.mark.parametrize("dtype", ["int8", "int64"])
def test_an_array_of_negative_exponents_gives_whole_parts(dtype):
    lowest = np.iinfo(dtype).min
    bases = kiln.array([[1], [-1], [0], [2], [lowest]], dtype)
    want = np.array([[1, 1, 1], [-1, 1, 1], *[[0, 0, 0]] * 3], dtype)
    check(bases ** kiln.array([-1, -2, lowest], dtype), want)


def test_whatever_is_made_of_numbers_must_fit():
    """Each operator's result is the last that int8 holds, and then the first that it does not."""
    host, x = pair(5, "int8", 0, 1)
    cases = [
        (lambda n, m: n * m, (-16, 8), (16, 8)),
        (lambda n, m: n // m, (255, -2), (257, -2)),
        (lambda n, m: divmod(n, m)[1], (-73, 200), (-72, 200)),
        (lambda n, m: n**m, (-2, 7), (2, 7)),
        (lambda n, m: n << m, (-1, 7), (1, 7)),
        (lambda n, m: n >> m, (-256, 1), (-257, 1)),
        (lambda n, m: ~n ^ m, (127, 0), (128, 0)),
        (lambda n, m: n & m | 1, (383, 255), (384, 255)),
        (lambda n, m: abs(n) + -m, (-130, 3), (-130, 2)),
    ]
    fused = kiln.fuse(lambda x, *n: [x + c[0](*n[2 * i : 2 * i + 2]) for i, c in enumerate(cases)])
    fitting = [number for case in cases for number in case[1]]
    for at, (case, inside, outside) in enumerate(cases):
        check(fused(x, *fitting)[at], host + case(*inside))
        with pytest.raises(OverflowError, match=f"^{case(*outside)} is out of range for int8"):
            fused(x, *fitting[: 2 * at], *outside, *fitting[2 * at + 2 :])


def test_numbers_and_extents_do_not_wrap_around():
    host, x = pair(5)
    scaled = kiln.fuse(lambda x, n: x / 2**n)
    check(scaled(x, 62), host / 2**62)
    for refused in (
        lambda: scaled(x, 63),
        lambda: scaled(x, 10**18),
        lambda: kiln.fuse(lambda x, n: (x, n * n))(x, 2**32),
        lambda: kiln.fuse(lambda x: x.astype("int8") + x.size * 26)(x),
    ):
        with pytest.raises(OverflowError, match="out of range"):
            refused()


def test_computed_and_wide_integers_must_fit_too():
    host, x = pair(5, "int8")
    scaled = kiln.fuse(lambda x, n: x // (2 * n - 1))
    check(scaled(x, 64), host // 127)
    with pytest.raises(OverflowError, match="129 is out of range for int8"):
        scaled(x, 65)
    with pytest.raises(OverflowError, match="any integer dtype"):
        x % 2**64
    check(x < 2**64, host < 2**64)
    check(x / 2**64, host / 2.0**64)


def test_the_lowest_int16_is_its_own_negative():
    """CUDA's assembler would keep 32768 in the register."""
    cases = {
        "compared": lambda xp, x: (-x > 0, abs(x) > 0),
        "widened": lambda xp, x: ((-x).astype("int32"), abs(x).astype("int64"), -x >> 1),
    }
    check_all(cases, np.int16([-32768, -5, 0, 5] * 9))


def test_clip_takes_either_bound():
    host, x = pair(6)
    check(x.clip(min=9), host.clip(min=9))
    check(kiln.clip(x, None, 9), host.clip(None, 9))
    assert x.clip(9, 20, out=x) is x
    check(x, host.clip(9, 20))


def test_weak_integers_must_fit_except_in_comparisons():
    host, x = pair(5, "uint8")
    with pytest.raises(OverflowError):
        x + 300
    check(x < 300, host < 300)
    check(x == -1, host == -1)
    big = np.array([0, 2**63, 2**64 - 1], "uint64")
    check(kiln.asarray(big) > kiln.asarray([-1, 5, -1]), big > np.array([-1, 5, -1]))


def test_float16_division_is_correctly_rounded():
    """Every pair of significands, and then results that are subnormal."""
    steps = (1 + np.arange(1024) / 1024).astype("float16")
    for scale in (1, 2**-14, 2**-19):
        top = (steps * np.float16(scale))[:, None]
        check(kiln.asarray(top) / kiln.asarray(steps), top / steps)


def test_empty_inputs():
    check(kiln.zeros((0, 3), "float32") + 1, np.zeros((0, 3), "float32"))


def test_operators():
    (a, x), (b, y) = pair((3, 4), "int32", -9), pair(4, "int32", 1, 5)
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "xor", "lshift", "ge"):
        op = getattr(operator, name)
        check(op(x, y), op(a, b))
    check(2 - x, 2 - a)
    check(np.float32(2) * x, np.float32(2) * a)
    check(abs(~-x), abs(~-a))
    check(divmod(x, y)[1], a % b)
    with pytest.raises(TypeError):
        x + "1"
    with pytest.raises(TypeError, match="host memory"):
        x + a
    with pytest.raises(ValueError, match=r"add: shapes \[3, 4\] and \[3\] do not broadcast"):
        x + y[:3]


def test_updates_in_place():
    host, x = pair((4, 4))
    same, address = x, x.data.ptr
    x += x.T
    x[1:] *= 2
    host += host.T
    host[1:] *= 2
    check(same, host)
    assert x is same
    assert x.data.ptr == address
    counts = kiln.zeros(3, "int32")
    with pytest.raises(TypeError, match="same_kind"):
        counts += 0.5
    with pytest.raises(ValueError):
        x[0] += x


def test_out_dtype_and_casting():
    host, x = pair(6, "int16")
    out = kiln.zeros((2, 6), "float64")
    assert kiln.add(x, 1, out=out) is out
    check(out, np.broadcast_to(host + 1.0, (2, 6)))
    check(kiln.multiply(x, x, dtype="float32"), np.multiply(host, host, dtype="float32"))
    narrow = kiln.empty(6, "int8")
    check(kiln.sqrt(x, narrow, casting="unsafe"), np.sqrt(host).astype("int8"))
    check(kiln.sqrt(4.0), np.float64(2))
    np.testing.assert_array_equal(kiln.add(host, 1), host + 1, strict=True)
    for refused in (
        {"dtype": "uint8"},
        {"out": narrow, "casting": "safe"},
        {"axis": 0},
        {"out": 1},
    ):
        with pytest.raises(TypeError):
            kiln.add(x, x, **refused)


def test_narrow_integers_compare_with_any_number():
    host = np.array([-32768, -1, 0, 32767], "int16")
    for number in (0, 32767, 2**32, 2**32 - 1, -(2**32), -(2**63)):
        check(kiln.asarray(host) < number, host < number)
        check(kiln.equal(number, kiln.asarray(host)), number == host)


@pytest.mark.parametrize(
    "arguments",
    [
        (5,),
        (2, 11, 3),
        (5, 0, -2),
        (3, 1),
        (0, 1, 0.1),
        (0.5, 9, 1.1, "float32"),
        (0, 9, 2, "uint8"),
    ],
)
def test_arange(arguments):
    check(kiln.arange(*arguments), np.arange(*arguments))


def test_arange_must_start_in_range():
    for start in (-1, 255, 300):
        with pytest.raises(OverflowError, match="uint8"):
            kiln.arange(start, 400, dtype="uint8")


def test_slice_assignment_broadcasts_and_casts():
    host, x = pair((4, 5), "int32")
    for array, xp in ((host, np), (x, kiln)):
        array[1:, ::2] = xp.asarray([1.5, -2.5, 3])
        array[0] = [5, 4, 3, 2, 1]
        array[:, 1] = np.array([[9]], "uint8")
        array[1:] = array[:-1]
    check(x, host)
    with pytest.raises(ValueError, match=r"assign values of shape \[4, 5\] to .* \[5\]"):
        x[0] = x


@pytest.mark.parametrize("view", ["whole", "reversed", "transposed"])
def test_take(view):
    host, x = (VIEWS[view](array) for array in pair((4, 5, 6)))
    at = np.array([[3, -1], [0, -4]])
    for axis in (None, 0, 1, -1):
        check(kiln.take(x, at, axis), np.take(host, at, axis))
    check(x[kiln.asarray(at)], host[at])
    check(x[1:, [2, 0]], host[1:, [2, 0]])
    check(x[[]], host[[]])


def test_take_out_of_range():
    host, x = pair(7)
    for at in (np.array([1, 7]), np.array([-8]), np.array([2**64 - 1], "uint64")):
        with pytest.raises(IndexError, match="out of range"):
            x[at]
    far = np.array([-15, -1, 7, 100])
    for mode in ("wrap", "clip"):
        check(x.take(far, mode=mode), host.take(far, mode=mode))
    for refused in (x > 3, x):
        with pytest.raises(IndexError, match="integers"):
            x[refused]
    with pytest.raises(IndexError):
        x[[0, 1]] = 0


def test_a_first_program():
    p = kiln.zeros(4, dtype=kiln.double)
    p.fill(23.0)
    k = kiln.array(2)
    p[k] = p[k] + 1
    assert float(p[k]) == 24
    assert float(p[kiln.random.randint(0, 4)]) in (23, 24)
    assert float(kiln.linalg.norm(kiln.array([2, 3, 6]))) == 7
    assert str(p) == "[23. 23. 24. 23.]"
    with pytest.raises(AttributeError, match="part of NumPy"):
        _ = kiln.einsum


def test_a_0d_array_serves_as_a_number():
    k = kiln.array(3)
    assert (f"{k:02d}", "abcd"[k], kiln.zeros(k).shape) == ("03", "d", (3,))
    check(kiln.arange(k)[: kiln.array(2)], [0, 1])
    check(kiln.full(2, kiln.array(1.5, "float32")), np.float32([1.5, 1.5]))
    for refused in (kiln.array(1.0), kiln.array([1])):
        with pytest.raises(TypeError, match="0-d array of integers"):
            range(refused)


def test_an_error_in_a_ufunc_names_its_line():
    broken = kiln.create_ufunc("broken", "f->f", "out0 = in0;\nout0 += nope", "#include <cmath>")
    with pytest.raises(kiln.CompileError, match=r"broken\.operation[:(]2"):
        broken(kiln.ones(1, "float32"))


def test_user_ufunc():
    halve = kiln.create_ufunc(
        "halve",
        [("ii->ii", "out0 = (in0 + in1) >> 1; out1 = 0"), "ff->ff", "dd->dd"],
        "out0 = half_of(in0 + in1); out1 = sizeof(out0_type)",
        preamble="#include <cmath>\n__device__ in0_type half_of(in0_type x) { return x / 2; }",
    )
    host, x = pair(5, "int16")
    check(halve(x, 1)[0], (host.astype("int32") + 1) >> 1)
    check(halve(x, np.float32(1))[1], np.full(5, 4, "float32"))
    check(halve(x, 1, dtype="float64")[0], (host + 1) / 2)
    both = kiln.fuse(lambda x: halve(x, 1)[0] + halve(x, 0.5)[0])
    check(both(x), ((host + 1) >> 1) + (host + 0.5) / 2)
    with pytest.raises(TypeError, match=r"halve: no loop takes \(int16, complex128\)"):
        halve(x, 1j)
    for loops in ([], ["fx->f"], ["f->f", "ff->f"]):
        with pytest.raises(ValueError, match="loop"):
            kiln.create_ufunc("bad", loops, "out0 = in0")
