"""Times the first call of new fused functions, and warm calls, beside torch.compile.

python tools/bench/fusion_latency.py
"""

import os
import statistics
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

FRESH_FUNCTIONS = 3


def expressions(xp: Any, number: float) -> dict[str, Callable[[Any], Any]]:
    """Each number gives different code, so that no cache knows it."""

    def softmax(x: Any) -> Any:
        e = xp.exp(x * number - xp.amax(x, axis=1, keepdims=True))
        return e / e.sum(axis=1, keepdims=True)

    return {
        "cosine": lambda x: xp.cos(2 * (x - number)),
        "squared error": lambda x: ((x - number) * (x - number)).sum(axis=1),
        "softmax": softmax,
        "RMS norm": lambda x: x / xp.sqrt((x * x).mean(axis=1, keepdims=True) + number),
    }


def measure(xp: Any, fuse: Any, name: str, x: Any) -> tuple[float, float]:
    """Milliseconds for a first call, and microseconds for a later one."""
    firsts = []
    for number in range(FRESH_FUNCTIONS + 1):
        call = partial(fuse(expressions(xp, number + 0.5)[name]), x)
        firsts.append(timeit.timeit(call, number=1))
    warm = statistics.median(timeit.repeat(call, number=200, repeat=11)) / 200
    return statistics.median(firsts[1:]) * 1e3, warm * 1e6


def main() -> None:
    import torch

    import kiln

    torch._dynamo.config.recompile_limit = 1000
    print(f"{kiln.device_info().name}: first call in ms and warm call in µs")
    print(f"{'':24}{'Kiln':>16}{'torch.compile':>16}")
    for dtype in (torch.float32, torch.float16):
        tensor = torch.rand((64, 1000), device="cuda", dtype=dtype)
        for name in expressions(kiln, 0):
            ours = measure(kiln, kiln.fuse, name, kiln.from_dlpack(tensor))
            theirs = measure(torch, partial(torch.compile, dynamic=False), name, tensor)
            times = "".join(f"{time:8.1f}" for time in (*ours, *theirs))
            print(f"{name + ', ' + str(dtype).removeprefix('torch.'):24}{times}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(
            KILN_CACHE_DIR=f"{cache}/kiln",
            TORCHINDUCTOR_CACHE_DIR=f"{cache}/inductor",
            TRITON_CACHE_DIR=f"{cache}/triton",
            # Its pool of workers would still be starting, and slow both libraries.
            TORCHINDUCTOR_COMPILE_THREADS="1",
        )
        main()
