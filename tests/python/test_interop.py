"""CuPy, PyTorch and JAX: no copy, and the right stream order.

PyTorch and JAX are also tried on the CPU device, with their CPU arrays.
"""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kiln
from support import VIEWS, adder, check, summer, values

# About 20 ms on a GPU: long enough that work which does not wait for it surely overtakes it.
DELAY_CYCLES = 40_000_000
DELAY = f"for (const long long start = clock64(); clock64() - start < {DELAY_CYCLES};) {{}}"
# The first round loads code, which can wait for the device and so hide a missing order.
ROUNDS = [1, 2, 3]
SIZE = 256


class Torch:
    def __init__(self):
        self.xp = pytest.importorskip("torch")
        self.device = "cuda" if kiln.device_info().is_gpu else "cpu"
        self.from_dlpack = self.xp.from_dlpack

    def upload(self, host):
        return self.xp.tensor(host, device=self.device)

    def download(self, array):
        return array.cpu().numpy()

    def address(self, array):
        return array.data_ptr()

    def new_stream(self):
        return self.xp.cuda.Stream()

    def using(self, stream):
        return self.xp.cuda.stream(stream)

    def delay(self):
        self.xp.cuda._sleep(DELAY_CYCLES)

    def full(self, value):
        return self.xp.full((SIZE,), value, dtype=self.xp.float32, device="cuda")


class Cupy:
    def __init__(self):
        self.xp = pytest.importorskip("cupy")
        if not kiln.device_info().is_gpu:
            pytest.skip("needs a GPU")
        self.upload, self.download = self.xp.asarray, self.xp.asnumpy
        self.from_dlpack = self.xp.from_dlpack
        self.spin = self.xp.RawKernel(f'extern "C" __global__ void spin() {{ {DELAY} }}', "spin")

    def address(self, array):
        return array.data.ptr

    def new_stream(self):
        return self.xp.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def delay(self):
        self.spin((1,), (1,), ())

    def full(self, value):
        return self.xp.full(SIZE, value, "float32")


class Jax:
    def __init__(self):
        self.jax = pytest.importorskip("jax")
        self.device = self.jax.devices("gpu" if kiln.device_info().is_gpu else "cpu")[0]
        self.download, self.from_dlpack = np.asarray, self.jax.dlpack.from_dlpack

    def upload(self, host):
        return self.jax.device_put(host, self.device)

    def address(self, array):
        return array.unsafe_buffer_pointer()


@pytest.fixture(params=[Torch, Cupy, Jax])
def library(request):
    return request.param()


@pytest.fixture(params=[Torch, Cupy])
def mutable(request):
    return request.param()


@pytest.fixture
def slow_copy(gpu):
    """Reads and writes the first element only after a delay."""
    body = f"if (i == 0) {DELAY} y = *(const volatile T*)&x[i]"
    return kiln.ElementwiseKernel("raw T x", "T y", body, "slow_copy")


@pytest.fixture(params=["library", "kiln", "both", "shared"])
def streams(request, gpu, mutable):
    """The library's current stream and Kiln's, named for who is off the default stream."""
    theirs = mutable.new_stream()
    if request.param == "kiln":
        default = mutable.xp.cuda
        theirs = default.default_stream() if isinstance(mutable, Torch) else default.Stream.null
    ours = {"library": None, "shared": theirs}.get(request.param, kiln.Stream(non_blocking=True))
    with mutable.using(theirs):
        yield ours
    kiln.synchronize()


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float16", "float32", "complex64"])
def test_arrays_cross_both_ways_without_a_copy(library, dtype):
    host = values((8, 16), dtype)
    theirs, ours = library.upload(host), kiln.asarray(host)
    for view in (kiln.from_dlpack(theirs), kiln.asarray(theirs)):
        assert view.data.ptr == library.address(theirs)
        check(view, host)
    taken = library.from_dlpack(ours)
    assert library.address(taken) == ours.data.ptr
    del ours
    kiln.zeros(host.shape, dtype)
    assert_array_equal(library.download(taken), host, strict=True)


def test_arrays_are_arguments(library):
    host = values((8, 16))
    x = library.upload(host)
    check(adder()(x, kiln.asarray(host)), 2 * host)
    check(summer()(x, axis=0), host.sum(0))
    assert_array_equal(kiln.asnumpy(x), host)
    code = 'extern "C" __global__ void last(const float* x, float* y) { *y = x[127]; }'
    y = kiln.empty((), "float32")
    kiln.RawKernel(code, "last")((1,), (1,), (x, y))
    check(y, host[-1, -1])


def test_views_are_written_in_place(mutable):
    host = values((8, 16))
    x = mutable.upload(host)
    out = x[1::2, 3:].T
    assert adder()(out, 1, out) is out
    host[1::2, 3:] += 1
    assert_array_equal(mutable.download(x), host)


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_cupy_views(view):
    cupy, host = Cupy().xp, values((4, 5, 6))
    check(adder()(view(cupy.asarray(host)), 1), view(host) + 1)
    ours = view(kiln.asarray(host))
    for theirs in (cupy.asarray(ours), cupy.from_dlpack(ours)):
        assert theirs.data.ptr == ours.data.ptr
        assert_array_equal(theirs.get(), view(host))


def test_torch_bfloat16():
    torch = Torch()
    x = torch.upload(values(9)).bfloat16()
    assert torch.xp.equal(torch.from_dlpack(adder()(x, x)), x + x)


def test_tensors_that_are_more_than_their_memory_are_refused():
    torch = Torch()
    z = torch.upload(values(4, "complex64"))
    for tensor in (z.conj(), z.conj().imag, z.real.clone().requires_grad_()):
        with pytest.raises(BufferError):
            adder()(tensor, 1)


def test_cpu_tensors_are_staged_through_a_gpu(gpu):
    x = Torch().xp.ones(5)
    assert adder()(x, x, x) is x
    assert x.tolist() == [2] * 5
    check(kiln.asarray(x), np.full(5, 2, "float32"))


def test_jax_arrays_are_never_written():
    host = values(64)
    x = Jax().upload(host)
    for out in (x, kiln.from_dlpack(x), kiln.asarray(x)[:]):
        with pytest.raises(ValueError, match="read-only"):
            adder()(x, 1, out)
    assert_array_equal(np.asarray(x), host)


def test_kiln_waits_for_an_input(mutable, streams):
    x, add = mutable.full(0), adder()
    for value in ROUNDS:
        mutable.delay()
        x += 1
        check(add(x, 0, stream=streams), np.full(SIZE, value, "float32"))


def test_kiln_waits_for_an_array_that_it_adopts(mutable, streams):
    x, add = mutable.full(0), adder()
    for value in ROUNDS:
        mutable.delay()
        x += 1
        with kiln.Stream.from_external(streams or kiln.Stream.null):
            check(add(kiln.from_dlpack(x), 0), np.full(SIZE, value, "float32"))


def test_the_library_waits_for_an_output(mutable, streams, slow_copy):
    out = mutable.full(0)
    for value in ROUNDS:
        slow_copy(mutable.full(value), out, stream=streams)
        assert_array_equal(mutable.download(out + 0), np.full(SIZE, value))


def test_the_library_waits_for_an_array_that_it_adopts(mutable, streams, slow_copy):
    for value in ROUNDS:
        x, y = kiln.full(SIZE, value, "float32"), kiln.zeros(SIZE, "float32")
        kiln.synchronize()
        slow_copy(x, y, stream=streams)
        assert_array_equal(mutable.download(mutable.from_dlpack(y) + 0), np.full(SIZE, value))


def test_an_input_may_be_overwritten_right_after_the_call(mutable, streams, slow_copy):
    y = kiln.zeros(SIZE, "float32")
    kiln.synchronize()
    for value in ROUNDS:
        x = mutable.full(value)
        slow_copy(x, y, stream=streams)
        x *= -1
        check(y, np.full(SIZE, value, "float32"))


@pytest.mark.parametrize("adopt", [lambda x: x, kiln.from_dlpack], ids=["argument", "adopted"])
def test_an_input_may_be_freed_right_after_the_call(mutable, streams, slow_copy, adopt):
    y = kiln.zeros(SIZE, "float32")
    kiln.synchronize()
    for value in ROUNDS:
        with kiln.Stream.from_external(streams or kiln.Stream.null):
            slow_copy(adopt(mutable.full(value)), y)
        squatters = [mutable.full(-1) for _ in range(4)]
        check(y, np.full(SIZE, value, "float32"))
        del squatters


def test_a_call_on_the_library_s_stream_does_not_wait(mutable, slow_copy):
    stream = mutable.new_stream()
    with mutable.using(stream):
        x, y = mutable.full(1), mutable.full(0)
        for _ in ROUNDS:
            kiln.synchronize()
            slow_copy(x, y, stream=stream)
        assert not kiln.Stream.from_external(stream).done
    kiln.synchronize()


def test_cupy_waits_through_the_array_interface(slow_copy):
    cupy = Cupy().xp
    for value in ROUNDS:
        x, y = kiln.full(SIZE, value, "float32"), kiln.zeros(SIZE, "float32")
        kiln.synchronize()
        slow_copy(x, y, stream=kiln.Stream(non_blocking=True))
        with cupy.cuda.Stream(non_blocking=True):
            assert_array_equal((cupy.asarray(y) + 0).get(), np.full(SIZE, value))


@pytest.mark.parametrize("non_default", [False, True])
def test_jax_stream_order(slow_copy, non_default):
    library = Jax()
    jax, stream = library.jax, kiln.Stream(non_blocking=True) if non_default else None
    identity = library.upload(np.eye(4096, dtype="float32"))

    @jax.jit
    def slow_full(m, value):
        for _ in range(16):
            m = m @ m
        return m.diagonal()[:SIZE] * value

    for value in ROUNDS:
        want = np.full(SIZE, value, "float32")
        check(adder()(slow_full(identity, value), 0, stream=stream), want)

        y = kiln.zeros(SIZE, "float32")
        kiln.synchronize()
        slow_copy(library.upload(want), y, stream=stream)
        squatters = [library.upload(-want) for _ in range(4)]
        check(y, want)
        del squatters

        z = kiln.zeros(SIZE, "float32")
        kiln.synchronize()
        slow_copy(y, z, stream=stream)
        assert_array_equal(library.download(library.from_dlpack(z) + 1), want + 1)
