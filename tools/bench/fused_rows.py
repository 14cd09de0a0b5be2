"""Times fused softmax against a copy, for many lengths of row, and then the cost of a warm call.

python tools/bench/fused_rows.py [LENGTH ...]
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import kiln

LENGTHS = [8, 9, 12, 16, 17, 24, 33, 48, 64, 100, 127, 197, 256, 333, 511, 513, 768, 1000, 1025]
LENGTHS += [2048, 3001, 4096, 5000, 8191, 12288, 16384, 16385, 20001, 25000, 31999, 32000]
ARRAY_BYTES = 1 << 29


@kiln.fuse()
def softmax(x: Any) -> Any:
    e = kiln.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def device_seconds(call: Callable[..., object], *args: object) -> float:
    def batch(count: int = 4) -> float:
        start, stop = kiln.Event(), kiln.Event()
        call(*args)
        start.record()
        for _ in range(count):
            call(*args)
        stop.record()
        stop.synchronize()
        return kiln.cuda.get_elapsed_time(start, stop) / 1e3 / count

    return statistics.median(batch() for _ in range(3))


def host_microseconds(call: Callable[[], object], count: int = 2000) -> float:
    def batch() -> float:
        kiln.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count * 1e6

    return min(batch() for _ in range(5))


def time_softmax(lengths: list[int]) -> None:
    noise = kiln.ElementwiseKernel("", "T y", "y = 4 * sinf(i % 100003)", "noise")
    arrays = [noise(kiln.empty(ARRAY_BYTES // size, f"f{size}")) for size in (2, 4)]
    copy_rate = 2 * ARRAY_BYTES / device_seconds(arrays[0].copy)
    print(f"{kiln.device_info().name}: a copy moves {copy_rate / 1e9:.0f} GB/s")
    print("  length  float16  float32")
    for length in lengths:
        shares = []
        for values in arrays:
            x = values[: values.size // length * length].reshape(-1, length)
            shares.append(2 * x.nbytes / device_seconds(softmax, x) / copy_rate)
        print(f"{length:8}" + "".join(f"{share:9.0%}" for share in shares), flush=True)


def time_calls() -> None:
    x = kiln.ones((4, 256), "float32")
    plain = kiln.ElementwiseKernel("T x, T y", "T z", "z = x + y", "plain")
    cosine = kiln.fuse(lambda x: kiln.cos(2 * (x - 1)))
    calls: dict[str, Callable[[], object]] = {
        "a string kernel": lambda: plain(x, x),
        "x + x": lambda: x + x,
        "x * 2.0": lambda: x * 2.0,
        "x.sum(axis=1)": lambda: x.sum(axis=1),
        "fused cosine": lambda: cosine(x),
        "fused softmax": lambda: softmax(x),
    }
    for name, call in calls.items():
        start = time.perf_counter()
        call()
        first = time.perf_counter() - start
        print(f"{name:16} first call {first * 1e3:6.1f} ms, then {host_microseconds(call):.2f} us")


if __name__ == "__main__":
    time_softmax([int(length) for length in sys.argv[1:]] or LENGTHS)
    time_calls()
