"""Times daxpy, upload and download of large NumPy arrays in Kiln, beside CuPy."""

import argparse
import statistics
import time
from collections.abc import Callable

import cupy
import numpy as np

import kiln

DAXPY = ("T a, T x, T y", "T z", "z = a * x + y", "daxpy")


def milliseconds(step: Callable[[], object], repeats: int) -> float:
    """The median, after one run that compiles and fills the pools. Freeing is not timed."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        result = step()
        kiln.synchronize()
        times.append(1000 * (time.perf_counter() - start))
        del result
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=512, help="of each array")
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()

    rng = np.random.default_rng(0)
    x, y = (rng.random(arguments.mebibytes * 2**20 // 8) for _ in range(2))
    z = np.ones_like(x)
    ours, theirs = kiln.ElementwiseKernel(*DAXPY), cupy.ElementwiseKernel(*DAXPY)
    our_x, their_x = kiln.asarray(x), cupy.asarray(x)

    def their_daxpy(out: object = None) -> object:
        return theirs(2.0, cupy.asarray(x), cupy.asarray(y)).get(out=out)

    if not np.array_equal(ours(2.0, x, y), 2 * x + y) or not np.array_equal(our_x.get(), x):
        raise SystemExit("Kiln's result is wrong")

    cases: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "daxpy into an array": (lambda: ours(2.0, x, y, z), lambda: their_daxpy(z)),
        "daxpy, new result": (lambda: ours(2.0, x, y), their_daxpy),
        "upload": (lambda: kiln.asarray(x), lambda: cupy.asarray(x)),
        "download into an array": (lambda: our_x.get(out=z), lambda: their_x.get(out=z)),
        "download, new result": (our_x.get, their_x.get),
    }
    print(f"{kiln.device_info().name}, arrays of {arguments.mebibytes} MiB")
    print(f"{'':24}{'Kiln ms':>9}{'CuPy ms':>9}{'ratio':>7}")
    for name, steps in cases.items():
        our_time, their_time = (milliseconds(step, arguments.repeats) for step in steps)
        print(f"{name:24}{our_time:9.1f}{their_time:9.1f}{their_time / our_time:7.1f}")


if __name__ == "__main__":
    main()
