"""Times compiling, loading from disk and calling from Python, in Kiln and in CuPy.

python tools/bench/python_latency.py
"""

import importlib
import multiprocessing
import os
import statistics
import tempfile
import timeit
from functools import partial
from typing import Any

import numpy

FRESH_KERNELS = 7
CALLS_A_BATCH = 500


def make_kernel(library: Any, kind: str, number: int) -> Any:
    """Each number gives different code, so that no cache knows it."""
    term = f"p * q - T({number})"
    if kind == "map":
        return library.ElementwiseKernel("T p, T q", "T r", f"r = {term}", "timed")
    return library.ReductionKernel("T p, T q", "T r", term, "a + b", "r = a", "0", "timed")


def measure(name: str) -> dict[str, float]:
    """Microseconds for each step, in a process that has not used the library yet."""
    library = importlib.import_module(name)
    arrays = {t: library.asarray(numpy.ones((32, 32), t)) for t in ("float32", "float16")}

    def first_result(kind: str, dtype: str, number: int) -> float:
        x = arrays[dtype]
        return timeit.timeit(lambda: make_kernel(library, kind, number)(x, x).get(), number=1)

    seconds = {"first kernel": first_result("map", "float32", FRESH_KERNELS)}
    for kind in ("map", "reduction"):
        for dtype in arrays:
            times = map(partial(first_result, kind, dtype), range(FRESH_KERNELS))
            seconds[f"new {kind}, {dtype}"] = statistics.median(times)

    x, out = arrays["float32"], library.empty((32, 32), "float32")
    mapping, reduction = (make_kernel(library, kind, 0) for kind in ("map", "reduction"))
    calls = {
        "map into an output": partial(mapping, x, x, out),
        "map, allocating": partial(mapping, x, x),
        "reduction of rows": partial(reduction, x, x, axis=1),
    }
    for label, call in calls.items():
        batches = timeit.repeat(call, setup=out.get, repeat=21, number=CALLS_A_BATCH)
        seconds[label] = statistics.median(batches) / CALLS_A_BATCH
    return {label: 1e6 * value for label, value in seconds.items()}


def in_new_process(name: str) -> dict[str, float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(measure, (name,))


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(KILN_CACHE_DIR=cache, CUPY_CACHE_DIR=cache, CUDA_CACHE_DISABLE="1")
        for title in ("empty cache", "filled cache"):
            ours, theirs = in_new_process("kiln"), in_new_process("cupy")
            print(f"{title + ', µs':26}{'Kiln':>10}{'CuPy':>10}{'ratio':>8}")
            for label, time in ours.items():
                print(f"  {label:24}{time:10.1f}{theirs[label]:10.1f}{time / theirs[label]:8.2f}")


if __name__ == "__main__":
    main()
