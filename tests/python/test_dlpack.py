"""The exchange protocols, with Kiln and NumPy as the other side."""

import gc
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kiln
from support import DTYPES, VIEWS, adder, check, pair, values


class Foreign:
    """Shows an array through DLPack alone."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldForeign(Foreign):
    """The same, for a library from before DLPack 1.0."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)


def read_only(host):
    host.flags.writeable = False
    return host


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("disguise", [Foreign, OldForeign, kiln.ndarray.__dlpack__])
def test_dtypes_cross_without_a_copy(disguise, dtype):
    host, x = pair(5, dtype)
    y = kiln.from_dlpack(disguise(x))
    assert y.data.ptr == x.data.ptr
    del x
    check(y, host)


@pytest.mark.parametrize("view", [*VIEWS.values(), lambda a: a[:0], lambda a: a[1, 2, 3, ...]])
def test_layouts_cross(view):
    host, x = pair((4, 5, 6))
    check(kiln.asarray(Foreign(view(x))), view(host))
    check(adder()(Foreign(view(x)), 1), view(host) + 1)
    assert_array_equal(kiln.asnumpy(Foreign(view(x))), view(host))
    check(kiln.from_dlpack(view(host)), view(host))


def test_a_foreign_output_is_returned_as_it_was_given():
    host, x = pair(7)
    out = Foreign(x)
    assert adder()(x, 1, out) is out
    check(x, host + 1)


def test_a_capsule_is_used_once():
    capsule = kiln.ones(2).__dlpack__()
    kiln.from_dlpack(capsule)
    with pytest.raises(ValueError, match="used"):
        kiln.from_dlpack(capsule)
    with pytest.raises(TypeError, match="list"):
        kiln.from_dlpack([1])


def test_copies_on_request():
    host, x = pair((3, 4))
    assert kiln.from_dlpack(Foreign(x), copy=True).data.ptr != x.data.ptr
    assert kiln.from_dlpack(x.__dlpack__(copy=True)).data.ptr != x.data.ptr
    assert_array_equal(np.from_dlpack(x.T, device="cpu"), host.T)
    with pytest.raises(BufferError):
        x.__dlpack__(dl_device=(10, 0))


@pytest.mark.parametrize(("device", "error"), [((2, 99), ValueError), ((10, 0), BufferError)])
def test_an_array_on_another_device_is_refused(device, error):
    foreign = Foreign(kiln.ones(2))
    foreign.__dlpack_device__ = lambda: device
    with pytest.raises(error):
        adder()(foreign, 1)


@pytest.mark.usefixtures("cpu_device")
class TestOnTheCpuDevice:
    def test_numpy_shares_memory_both_ways(self):
        host = values(6)
        x = kiln.from_dlpack(host)
        x.fill(3)
        assert_array_equal(host, np.full(6, 3))
        assert x.__dlpack_device__() == (1, 0)
        assert np.shares_memory(np.from_dlpack(x[::2]), host)
        assert not hasattr(x, "__cuda_array_interface__")

    def test_read_only_memory_stays_so(self):
        x = kiln.from_dlpack(read_only(values(6)))[1:]
        for write in (lambda: x.fill(0), lambda: adder()(x, 1, x), lambda: x.set(values(5))):
            with pytest.raises(ValueError, match="read-only"):
                write()
        assert not np.from_dlpack(x).flags.writeable
        with pytest.raises(BufferError):
            x.__dlpack__()
        check(x, values(6)[1:])

    def test_misaligned_memory_is_refused(self):
        with pytest.raises(ValueError, match="multiples of 4"):
            kiln.from_dlpack(np.zeros(17, "uint8")[1:].view("float32"))

    @pytest.mark.parametrize(
        "keep",
        [
            lambda x: x[1:],
            lambda x: x.__dlpack__(),
            lambda x: x.__dlpack__(max_version=(1, 0)),
            np.from_dlpack,
        ],
    )
    def test_memory_is_held_exactly_as_long_as_it_is_used(self, keep):
        host = np.zeros(6)
        alive = weakref.ref(host)
        kept = keep(kiln.from_dlpack(host))
        del host
        gc.collect()
        assert alive() is not None
        del kept
        assert alive() is None


@pytest.mark.usefixtures("gpu")
class TestCudaArrayInterface:
    @pytest.mark.parametrize("view", [*VIEWS.values(), lambda a: a[:0]])
    def test_layouts_cross(self, view):
        host, x = pair((4, 5, 6))
        foreign = SimpleNamespace(__cuda_array_interface__=view(x).__cuda_array_interface__)
        check(kiln.asarray(foreign), view(host))
        check(adder()(foreign, 1), view(host) + 1)

    def test_the_stream_named_outlives_the_array(self):
        with kiln.Stream():
            assert kiln.ones(3).__cuda_array_interface__["stream"] == 1

    def test_read_only_memory_stays_so(self):
        x = kiln.ones(3)
        interface = {**x.__cuda_array_interface__, "data": (x.data.ptr, True)}
        with pytest.raises(ValueError, match="read-only"):
            adder()(x, x, SimpleNamespace(__cuda_array_interface__=interface))


def test_an_immutable_librarys_array_is_read_only_though_its_capsule_is_not():
    device_array = kiln.zeros(4)

    class Frozen:
        __module__ = "jax"
        __dlpack__ = staticmethod(device_array.__dlpack__)
        __dlpack_device__ = staticmethod(device_array.__dlpack_device__)

    assert not kiln.from_dlpack(Frozen()).flags.writeable
