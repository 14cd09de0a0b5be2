"""kiln.ndarray and the functions that make one."""

import copy
import pickle

import numpy as np
import pytest

import kiln
from support import DTYPES, VIEWS, check, pair, values


@pytest.mark.parametrize("dtype", DTYPES)
def test_round_trip(dtype):
    host, x = pair((3, 5), dtype)
    assert (x.shape, x.strides, x.dtype) == (host.shape, host.strides, host.dtype)
    assert (x.ndim, x.size, x.itemsize, x.nbytes) == (2, 15, host.itemsize, host.nbytes)
    check(x, host)
    assert kiln.asnumpy(x).flags.writeable


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    host, x = pair(9, bfloat16)
    check(x, host)
    y = kiln.empty(2, "bfloat16")
    y.fill(bfloat16(1.5))
    check(y, np.full(2, 1.5, bfloat16))


@pytest.mark.parametrize("spec", [float, int, bool, "f4", np.longlong, np.dtype(">i2"), None])
def test_dtypes_are_spelt_as_in_numpy(spec):
    assert kiln.zeros(1, spec).dtype == np.dtype(spec).newbyteorder("=")


@pytest.mark.parametrize("spec", [str, object, "M8[s]", np.longdouble, "i4, i4", "float33"])
def test_other_dtypes_are_refused(spec):
    with pytest.raises(TypeError):
        kiln.empty(1, spec)


def test_constructors():
    check(kiln.zeros((2, 0, 3), kiln.int16), np.zeros((2, 0, 3), "int16"))
    check(kiln.zeros(()), np.zeros(()))
    check(kiln.zeros(np.array([2, 3])), np.zeros((2, 3)))
    check(kiln.ones([2, 3], "uint8"), np.ones((2, 3), "uint8"))
    check(kiln.full(np.int8(4), 7), np.full(4, 7))
    check(kiln.arange(5), np.arange(5))
    check(kiln.arange(1, 2, 0.25, "float32"), np.arange(1, 2, 0.25, "float32"))
    check(kiln.asarray([[1, 2], [3, 4]], "float16"), np.float16([[1, 2], [3, 4]]))
    check(kiln.asarray(2.5), np.float64(2.5))
    check(kiln.asarray(np.int8(3), "float32"), np.float32(3))
    check(kiln.zeros_like(kiln.ones((2, 3), "int8")), np.zeros((2, 3), "int8"))
    assert kiln.empty_like(kiln.ones((2, 3)), "bool").dtype == bool
    assert kiln.empty((2, 3), "int32", order="F").strides == (4, 8)
    assert kiln.ndarray((2, 3), "int32").strides == (12, 4)


@pytest.mark.parametrize(
    ("shape", "error"),
    [(-1, ValueError), ((2**40, 2**40), ValueError), ((1,) * 33, ValueError), (1.5, TypeError)],
)
def test_bad_shapes(shape, error):
    with pytest.raises(error):
        kiln.empty(shape)


def test_running_out_of_memory_leaves_the_device_usable():
    with pytest.raises(MemoryError):
        kiln.empty(2**42, "uint8")
    check(kiln.ones(3), np.ones(3))


def test_asarray_copies_only_when_it_must():
    host, x = pair((4, 6))
    assert kiln.asarray(x) is x
    assert kiln.ascontiguousarray(x, "float32") is x
    assert kiln.array(x).data.ptr != x.data.ptr
    assert kiln.ascontiguousarray(x.T).strides == (16, 4)
    check(kiln.ascontiguousarray(x.T), host.T)
    check(kiln.asarray(x, "int32"), host.astype("int32"))


def test_fortran_order_is_kept_on_upload_and_given_on_request():
    host = np.asfortranarray(values((4, 6)))
    x = kiln.asarray(host)
    assert x.strides == host.strides
    assert (x.flags.c_contiguous, x.flags.f_contiguous, x.flags.writeable) == (False, True, True)
    assert x.get().flags.c_contiguous
    assert x.get(order="A").flags.f_contiguous
    np.testing.assert_array_equal(x.get(order="F"), host)
    with pytest.raises(ValueError, match="order"):
        x.get(order="Z")


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_move_and_change_like_numpy_s(view):
    host, x = pair((5, 6, 7), "int16")
    assert view(x).data.ptr - x.data.ptr == view(host).ctypes.data - host.ctypes.data
    check(view(x), view(host))
    check(kiln.asarray(view(host)), view(host))
    check(view(x).copy(), view(host))
    check(view(x).ravel(), view(host).ravel())
    check(view(x).reshape(-1, 1), view(host).reshape(-1, 1))
    view(x).fill(-3)
    view(host).fill(-3)
    check(x, host)


@pytest.mark.parametrize(
    "key",
    [
        *(0, -1, np.int8(2), (), None, ..., (1, 2, 3), (..., None, 1), (None, 1, ..., slice(2))),
        *(slice(9, 2), slice(-99, 99), slice(None, None, -2), slice(3, -(10**30), -1)),
        *(slice(10**30), slice(None, None, 10**30), slice(None, None, -(10**30))),
    ],
    ids=repr,
)
def test_basic_indexing(key):
    host, x = pair((4, 5, 6))
    check(x[key], host[key])


@pytest.mark.parametrize("key", [4, -5, (0, 0, 0), (..., ...), 1.0, True, [0.0], ([0], [0]), "a"])
def test_other_indices_are_refused(key):
    with pytest.raises(IndexError):
        kiln.zeros((4, 5))[key]


def test_reshape_and_transpose():
    host, x = pair((2, 3, 4))
    assert x.reshape((6, 4)).data.ptr == x.data.ptr
    check(x.transpose((2, 0, -2)), host.transpose(2, 0, 1))
    check(x.transpose(None), host.T)
    for bad in (lambda: x.reshape(5, -1), lambda: x.transpose(0, 0, 1), lambda: x[::0]):
        with pytest.raises(ValueError):
            bad()
    with pytest.raises(np.exceptions.AxisError):
        x.transpose(0, 1, 3)


def test_assignment():
    host, x = pair((4, 5), "int32")
    row = values(5, "int32", seed=1)
    for array, source in ((host, row), (x, kiln.asarray(row))):
        array[0] = 9
        array[1] = row
        array[2, ::-1] = source
        array[:, 1:] = array[:, :-1]
    check(x, host)
    x.set(host[::-1])
    check(x, host[::-1])
    with pytest.raises(TypeError):
        x[0] = 0.5
    with pytest.raises(ValueError):
        x.set(row)


@pytest.mark.parametrize("dtype", ["float32", ">f4"])
def test_get_into_an_array(dtype):
    host, x = pair((3, 4))
    out = np.zeros((4, 6), dtype)[:, ::2].T
    assert x.get(out=out) is out
    np.testing.assert_array_equal(out, host)


def test_python_values():
    host, x = pair((2, 3), "int64", low=1)
    assert (x[1, 2].item(), int(x[1, 2]), float(x[1, 2]), complex(x[1, 2])) == (host[1, 2],) * 4
    assert x[0, 0]
    assert not kiln.zeros(1)
    assert [row.tolist() for row in x] == host.tolist()
    assert (len(x), str(x), repr(x)) == (2, str(host), repr(host))
    check(pickle.loads(pickle.dumps(x)), host)
    assert copy.copy(x).data.ptr != x.data.ptr
    with pytest.raises(ValueError):
        bool(x)


@pytest.mark.parametrize("misuse", [len, iter, hash, np.asarray, lambda x: x == "0"])
def test_nothing_answers_without_reading_the_values(misuse):
    with pytest.raises(TypeError):
        misuse(kiln.zeros(()))


def test_memory_viewed_as_another_dtype():
    host, x = pair(8, "uint32")
    halves = kiln.ndarray((4, 4), "uint16", x.data)
    del x
    check(halves, host.view("uint16").reshape(4, 4))
    check(kiln.ndarray(4, "uint32", halves.data, (8,)), host[::2])
    for shape, strides in [(9, None), (2, (-4,)), (2, (4, 4))]:
        with pytest.raises(ValueError):
            kiln.ndarray(shape, "uint32", halves.data, strides)
