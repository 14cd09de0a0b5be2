import math

import numpy as np
import pytest

import kiln

COUNT = 200_003


def philox(seed, positions):
    """The blocks at these positions of a seed's sequence, as rows of four words."""
    mask = np.uint64(0xFFFFFFFF)
    a = np.asarray(positions, np.uint64)
    b = c = d = np.zeros_like(a)
    low, high = seed & 0xFFFFFFFF, seed >> 32
    for _ in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = second >> 32 ^ b ^ low, second & mask, first >> 32 ^ d ^ high, first & mask
        low, high = (low + 0x9E3779B9) & 0xFFFFFFFF, (high + 0xBB67AE85) & 0xFFFFFFFF
    return np.stack([a, b, c, d], axis=1).astype(np.uint32)


def test_uniform_values_are_the_generators_bits():
    seed = 0x123456789ABCDEF0
    words = philox(seed, range(1000)).ravel()
    kiln.random.seed(seed)
    assert np.array_equal(kiln.random.rand(3999, dtype="f4").get(), (words[:3999] >> 8) / 2**24)
    kiln.random.seed(seed)
    assert np.array_equal(kiln.random.random(2000).get(), (words.view(np.uint64) >> 11) / 2**53)


def test_calls_and_seeds_differ():
    kiln.random.seed(1)
    draws = [kiln.random.rand(4).get(), kiln.random.rand(4).get()]
    for _ in range(2):
        kiln.random.seed()
        draws.append(kiln.random.rand(4).get())
    assert len(np.unique(draws)) == 16


def test_shapes_and_dtypes():
    random = kiln.random
    for array, shape, dtype in [
        (random.rand(), (), "f8"),
        (random.rand(2, 3), (2, 3), "f8"),
        (random.randn(3, 0), (3, 0), "f8"),
        (random.standard_normal((1, 5), np.float32), (1, 5), "f4"),
        (random.randint(0, 10), (), "i8"),
    ]:
        assert (type(array), array.shape, array.dtype) == (kiln.ndarray, shape, dtype)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_uniform_stays_below_its_upper_end(dtype):
    values = kiln.random.uniform(-2, 6, COUNT, dtype).get()
    assert -2 <= values.min() < -1.99
    assert 5.99 < values.max() < 6
    neighbour = np.nextafter(np.ones((), dtype), 2, dtype=dtype)
    assert np.all(kiln.random.uniform(1, neighbour, 100, dtype).get() == 1)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_normal_has_its_distribution(dtype):
    kiln.random.seed(2)
    values = (kiln.random.normal(3, 2, COUNT, dtype).get().astype(float) - 3) / 2
    expected = np.array([(1 + math.erf(x / math.sqrt(2))) / 2 for x in np.sort(values)])
    assert np.abs(expected - np.arange(COUNT) / COUNT).max() < 2 / math.sqrt(COUNT)
    for lag in (1, 2):
        assert abs(np.mean(values[lag:] * values[:-lag])) < 4 / math.sqrt(COUNT)


@pytest.mark.parametrize(("dtype", "bits"), [("u4", 32), ("u8", 64)])
def test_randint_has_no_bias(dtype, bits):
    """A remainder would double the lowest third here, and a bare product each multiple of 3."""
    kiln.random.seed(3)
    values = kiln.random.randint(0, 3 << (bits - 2), COUNT, dtype).get()
    for classes in (values >> (bits - 2), values % 3):
        assert np.bincount(classes.astype(int)) / COUNT == pytest.approx([1 / 3] * 3, abs=0.005)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "i8", "u8"])
def test_randint_reaches_the_ends_of_a_dtype(dtype):
    info = np.iinfo(dtype)
    for low in (info.min, info.max - 2):
        values = kiln.random.randint(low, low + 3, 101, dtype).get()
        assert set(values.tolist()) == {low, low + 1, low + 2}
    values = kiln.random.randint(info.min, info.max + 1, 1001, dtype).get().astype(float)
    assert values.max() - values.min() > 0.9 * (info.max - info.min)


def test_randint_of_one_bound_and_of_bools():
    assert set(kiln.random.randint(3, size=200).get().tolist()) == {0, 1, 2}
    assert set(kiln.random.randint(2, size=200, dtype=bool).get().view("u1").tolist()) == {0, 1}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.randint(5, 5), ValueError, "low >= high"),
        (lambda r: r.randint(0, 257, dtype="u1"), ValueError, "256 is out of range for uint8"),
        (lambda r: r.randint(0, 3, dtype=bool), ValueError, "out of range for bool"),
        (lambda r: r.randint(0, 3, dtype=float), TypeError, "float64"),
        (lambda r: r.rand(3, dtype="f2"), TypeError, "float16"),
        (lambda r: r.rand(-1), ValueError, "-1"),
        (lambda r: r.normal(scale=-1), ValueError, "negative"),
        (lambda r: r.normal(np.zeros(3)), TypeError, "number"),
        (lambda r: r.uniform(-3e38, 3e38, dtype="f4"), OverflowError, "too wide"),
        (lambda r: r.seed(-1), ValueError, "seed"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(kiln.random)
