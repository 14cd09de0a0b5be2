"""How Python's values reach raw kernels and modules."""

import io

import numpy as np
import pytest

import kiln
from support import check, pair

CODE = """
struct Affine { short offset; double scale; };
__device__ int table[4];
extern "C" __global__ void shift(const double* x, double* y, float by) {
    const int t = blockIdx.x * blockDim.x + threadIdx.x;
    y[t] = (x ? x[t] : 0) + by;
}
extern "C" __global__ void apply(Affine f, double* y) { *y = *y * f.scale + f.offset; }
extern "C" __global__ void look_up(int* y) { *y = table[*y]; }
template <typename T> __global__ void negate(T* y) { *y = -*y; }
"""
AFFINE = np.dtype([("offset", "i2"), ("scale", "f8")], align=True)


@pytest.fixture(scope="module")
def module():
    return kiln.RawModule(code=CODE, name_expressions=["negate<short>"])


def test_pointers(module):
    shift, (host, x), y = module.get_function("shift"), pair(6, "float64"), kiln.empty(6)
    for source, want in [(x, host), (x.data, host), (x.data.ptr, host), (None, np.zeros(6))]:
        shift((2,), [np.int32(3), 0], (source, y, 0.5))
        check(y, want + 0.5)


@pytest.mark.parametrize("by", [2, 2.0, np.float32(2), np.float64(2), np.float32([2])], ids=repr)
def test_numbers_take_the_declared_type(module, by):
    y = kiln.empty(1)
    module.get_function("shift")(args=[None, y, by], block=(1,), grid=(1,), stream=None)
    check(y, [2.0])


def test_structs(module):
    apply, y, records = module.get_function("apply"), kiln.ones(1), np.array([(3, 2)] * 2, AFFINE)
    apply((1,), (1,), (records[:1], y))
    apply((1,), (1,), (records[0], y))
    check(y, [13.0])
    for bad in (records, records[:1].astype(AFFINE.newbyteorder()), np.zeros(1, "i2, f8")):
        with pytest.raises(TypeError):
            apply((1,), (1,), (bad, y))


def test_templates_and_globals(module):
    y = kiln.full(1, 2, "int16")
    module.get_function("negate<short>")((1,), (1,), (y,))
    check(y, np.int16([-2]))
    kiln.ndarray(4, "int32", module.get_global("table")).set(np.int32([5, 6, 7, 8]))
    y = kiln.full(1, 2, "int32")
    module.get_function("look_up")((1,), (1,), (y,))
    check(y, np.int32([7]))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda k, y: k(1, (1,), (y, y, 0)), TypeError),
        (lambda k, y: k((), (1,), (y, y, 0)), ValueError),
        (lambda k, y: k((-1,), (1,), (y, y, 0)), ValueError),
        (lambda k, y: k((2**32 + 1,), (1,), (y, y, 0)), ValueError),
        (lambda k, y: k((1,), (1,)), TypeError),
        (lambda k, y: k((1,), (1,), y), TypeError),
        (lambda k, y: k((1,), (1,), (y, y, 0), grid=(1,)), TypeError),
        (lambda k, y: k((1,), (1,), (y, y)), TypeError),
        (lambda k, y: k((1,), (1,), (y, y, "0")), TypeError),
        (lambda k, y: k((1,), (1,), (y[::2], y, 0)), ValueError),
        (lambda k, y: k((1,), (1025,), (y, y, 0)), kiln.DeviceError),
    ],
)
def test_bad_launches_run_nothing(module, call, error):
    y = kiln.ones(4)
    with pytest.raises(error):
        call(module.get_function("shift"), y)
    check(y, np.ones(4))


def test_compiling_ahead():
    kernel = kiln.RawKernel(CODE + "\n#warning look here\n", "shift", ("-DUNUSED",))
    assert (kernel.name, kernel.options) == ("shift", ("-DUNUSED",))
    log = io.StringIO()
    kernel.compile(log)
    assert "look here" in log.getvalue()
    with pytest.raises(kiln.CompileError, match="nonsense"):
        kiln.RawModule(code="nonsense").compile()


def test_bad_modules(tmp_path):
    with pytest.raises(TypeError):
        kiln.RawModule(code=CODE, path=tmp_path)
    with pytest.raises(OSError, match="absent"):
        kiln.RawModule(path=tmp_path / "absent.cubin")
    with pytest.raises(NotImplementedError, match="enable_cooperative_groups"):
        kiln.RawKernel(CODE, "shift", enable_cooperative_groups=True)
