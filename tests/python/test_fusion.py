"""A fused function gives what it gives unfused, in as few kernels as it can."""

import gc
import random
import weakref

import numpy as np
import pytest

import kiln
from support import check, pair


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1)[..., None]


def layer_norm(xp, x, w, eps):
    return (x - x.mean(-1, keepdims=True)) / xp.sqrt(x.var(-1, keepdims=True) + eps) * w


def rms_norm(xp, x, w, eps):
    return x / xp.sqrt(xp.sum(x * x, axis=-1)[..., None] / x.shape[-1] + eps) * w


def fused(function):
    return kiln.fuse(kernel_name=function.__name__)(lambda *args: function(kiln, *args))


def normal(shape, dtype="float32"):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def on_device(args):
    return [kiln.asarray(a) if isinstance(a, np.ndarray) else a for a in args]


def schedules(function, *args):
    arch = kiln.device_info().arch
    return [step.summary["schedule"] for step in function.inspect(*args, arch=arch)]


def close(got, want, tolerance=2e-5):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    np.testing.assert_allclose(got.get(), want, tolerance, tolerance * np.abs(want).mean())


def compare(function, *args, kernels):
    """Checks the values against NumPy's, and the number of kernels."""
    kernel, device_args = fused(function), on_device(args)
    got, want = kernel(*device_args), function(np, *args)
    for pair_ in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        close(*pair_)
    assert len(schedules(kernel, *device_args)) == kernels


def test_traces_once_for_each_signature():
    traces = []

    @kiln.fuse()
    def shifted(x, by):
        """Adds."""
        traces.append(x.dtype)
        return x + by * (1 - by)

    for length, by in ((3, 2.0), (40, 3.0), (1, 0.5)):
        host, x = pair(length)
        check(shifted(x, by), host + by * (1 - by))
    check(shifted(kiln.ones(2, "int8"), 2), np.full(2, -1, "int8"))
    assert traces == ["float32", "int8"]
    assert (shifted.name, shifted.__doc__) == ("shifted", "Adds.")


def test_common_subexpressions_are_computed_once():
    twice = kiln.fuse(lambda x: kiln.sin(x + 1) * kiln.sin(x + 1))
    (step,) = twice.inspect(kiln.ones(4), arch=kiln.device_info().arch)
    assert step.source.count("_sin(t") == 1


def test_fusing_changes_no_bit():
    def chain(x, y):
        return kiln.cos(x * y + x) / (y * y + 1)

    for dtype in ("float16", "float32"):
        x, y = kiln.asarray(normal(999, dtype)), kiln.asarray(normal(999, dtype)[::-1])
        check(kiln.fuse(chain)(x, y), chain(x, y).get())


def test_outputs_share_a_kernel_if_they_share_a_shape():
    def three(xp, x, y):
        return x + y, x * y, y - 1

    compare(three, normal((3, 4)), normal((3, 4)), kernels=1)
    compare(three, normal((3, 4)), normal(4), kernels=2)
    compare(lambda xp, x, y: x[:, None] * y[None], normal(3), normal(5), kernels=1)
    compare(lambda xp, x: x[None, None] + 1, normal(3), kernels=1)


def test_results_never_share_memory():
    x = kiln.ones(3)
    results = kiln.fuse(lambda x: (x, x + 1, x + 1, x.sum(), x.sum()))(x)
    assert len({array.data.ptr for array in (x, *results)}) == 6
    assert isinstance(kiln.fuse(lambda x: (x,))(x), tuple)
    each = kiln.fuse(lambda *xs: xs[0] if len(xs) == 1 else xs)
    assert [type(each(*[x] * n)) for n in (1, 2, 1)] == [kiln.ndarray, tuple, kiln.ndarray]


def test_sibling_reductions_share_a_pass():
    def cosine(xp, x, y):
        return xp.sum(x * y, axis=0) / xp.sqrt(xp.sum(x * x, axis=0) * xp.sum(y * y, axis=0))

    compare(cosine, normal((50, 3)), normal((50, 3)) + 1, kernels=1)
    compare(lambda xp, x: (x.min(1), x.argmax(1)[:, None], x.mean(1)), normal((4, 9)), kernels=1)
    # A broadcast operand has fewer terms than its sibling.
    compare(lambda xp, x, y: x.sum(1) + y.sum(1), normal((4, 1)), normal((4, 9)), kernels=3)


def test_what_cannot_be_one_kernel_becomes_several():
    square = normal((6, 6))
    compare(lambda xp, x: x - x.mean(0), square, kernels=2)
    compare(lambda xp, x: x - x.mean(1), square, kernels=2)
    compare(lambda xp, x: x - x.mean(1)[:, None] - x.max(), square, kernels=2)
    compare(softmax, normal((2, 40000)), kernels=3)
    compare(softmax, normal((30, 20)).T, kernels=3)


SOFTMAX_SHAPES = [(300, length) for length in (2, 8, 9, 16, 23, 48, 100, 127)]
SOFTMAX_SHAPES += [(11, length) for length in (257, 1000, 1023, 4099, 20000, 32000, 32767)]
# With many rows a thread holds several packs, and a long row's block fetches for a later one.
SOFTMAX_SHAPES += [(23_001, 48), (4201, 265), (1101, 1024), (150, 16393)]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_softmax_is_one_kernel(dtype):
    kernel = fused(softmax)
    for shape in SOFTMAX_SHAPES:
        host = normal(shape, dtype)
        x = kiln.asarray(host)
        want = softmax(np, host.astype("float64")).astype(dtype)
        if dtype == "float16":
            np.testing.assert_allclose(kernel(x).get(), want, 8e-3, 2e-7, err_msg=str(shape))
        else:
            close(kernel(x), want)
        (schedule,) = schedules(kernel, x)
        assert schedule.startswith("rowwise")


@pytest.mark.parametrize("length", [7, 64, 1001])
@pytest.mark.parametrize("norm", [layer_norm, rms_norm])
def test_norms_are_one_kernel(norm, length):
    compare(norm, normal((3, 5, length)), normal(length), 1e-5, kernels=1)


@pytest.mark.parametrize("length", [5, 32, 601])
def test_rows_of_views(length):
    """Exact sums, in which any element of a neighbouring row would show."""

    def marked(xp, x, scale):
        return x * scale - x.sum(2, keepdims=True) + x.argmax(2)[..., None], x > 5

    kernel = fused(marked)
    scales = pair((3, 1, 1), "int64")
    for view in (np.s_[:, 1:, 1 : length + 1], np.s_[::-1, ::2, : 2 * length : 2]):
        host, x = (array[view] for array in pair((3, 6, 2 * length + 2), "int16"))
        for got, want in zip(kernel(x, scales[1]), marked(np, host, scales[0]), strict=True):
            check(got, want)


def test_a_nan_stays_in_its_row():
    for length in (9, 603):
        host = normal((4, length))
        host[1, 0] = host[1, -1] = np.nan
        got = fused(softmax)(kiln.asarray(host)).get()
        np.testing.assert_array_equal(np.isnan(got).sum(1), [0, length, 0, 0])


def test_the_general_variant_holds_rows_too(run_python):
    program = """
        import kiln
        x = kiln.asarray([[1, 2, 3], [4, 5, 9]])
        print(kiln.fuse(lambda x, k: x * k - x.sum(1)[:, None] * k)(x, 2).tolist())
    """
    assert run_python(program, KILN_SCHEDULES="general") == "[[-10, -8, -6], [-28, -26, -18]]\n"


def random_function(seed):
    """Integer arithmetic, so that every order of summing gives the same bits."""

    def function(xp, *inputs):
        choose = random.Random(seed).choice
        values = list(inputs)
        for _ in range(9):
            a, b = choose(values[-3:]), choose(values)
            axis = choose([-1, -1, 0, None])
            steps = [
                lambda a=a, b=b: choose([xp.add, xp.multiply, xp.maximum, xp.floor_divide])(a, b),
                lambda a=a, b=b: xp.where(a > b, a - 3, b),
                lambda a=a, b=b, axis=axis: (
                    b - choose([xp.sum, xp.min, xp.argmax])(a, axis=axis, keepdims=True)
                ),
                lambda a=a, axis=axis: xp.sum(a, axis=axis, keepdims=True),
            ]
            values.append(choose(steps)())
        return values[-1], xp.max(values[-2], axis=0), values[-4]

    return function


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(12))
def test_random_graphs(seed):
    rows, length = random.Random(seed).choice([(5, 5), (3, 16), (4, 1), (2, 35)])
    shapes = {"int64": (rows, length), "int32": (length,), "int8": (rows, 1)}
    hosts, arrays = zip(*(pair(s, dtype, -9, 9, seed) for dtype, s in shapes.items()), strict=True)
    function = random_function(seed)
    want = function(np, *hosts)
    for got in [fused(function)(*arrays), *([function(kiln, *arrays)] if seed < 2 else [])]:
        for result, expected in zip(got, want, strict=True):
            check(result, expected)


def test_updating_a_temporary():
    def updated(xp, x):
        y = alias = x * 2
        y += np.float64(1)
        return alias

    compare(updated, normal(4), kernels=1)


def test_sizes_copies_and_functions_of_constants():
    def scaled(xp, x):
        y = x.copy()
        y *= xp.sqrt(2 / xp.pi)
        return (y * 1j / x.size).imag.clip(max=0)

    compare(scaled, normal((2, 3)), kernels=1)


def test_arguments_go_by_position():
    with pytest.raises(TypeError, match="by position, not as axis="):
        kiln.fuse(lambda x, axis: x)(kiln.ones(3), axis=0)


def test_fused_functions_nest():
    inner = kiln.fuse(lambda x: x * x)
    outer = kiln.fuse(lambda x: inner(x + 1).sum())
    assert float(outer(kiln.ones(3))) == 12
    assert len(schedules(outer, kiln.ones(3))) == 1


def update_argument(x):
    x += 1
    return x


def update_part(x):
    part = (x * 1j).imag
    part += 1
    return part


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (lambda x: x if x.sum() > 0 else -x, TypeError, "cannot branch"),
        (lambda x: x + kiln.ones(3), TypeError, "as an argument"),
        (lambda x: x[1:], IndexError, "slice the array before"),
        (lambda x: kiln.zeros_like(x), TypeError, "only ufuncs, reductions and numbers"),
        (lambda x: 1, TypeError, "must return"),
        (lambda x: kiln.add(x, x, out=x), TypeError, "no outputs"),
        (update_argument, TypeError, "in place"),
        (update_part, TypeError, "in place"),
        (lambda x: 1 // 0, ZeroDivisionError, "zero"),
    ],
)
def test_what_cannot_be_traced(body, error, message):
    with pytest.raises(error, match=message):
        kiln.fuse(body)(kiln.ones(3))


def test_a_traced_value_ends_with_its_trace():
    leaked = []
    kiln.fuse(lambda x: leaked.append(x) or x)(kiln.ones(3))
    with pytest.raises(ValueError, match="outside"):
        leaked[0] + 1


def test_a_fused_function_is_collected_with_its_cycle():
    def body(x):
        return x

    body.fused = kiln.fuse(body)
    alive = weakref.ref(body)
    del body
    gc.collect()
    assert alive() is None
