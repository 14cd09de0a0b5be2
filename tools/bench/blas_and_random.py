"""Times Kiln's level-1 BLAS beside cuBLAS, and its random numbers beside cuRAND, on one GPU.

python tools/bench/blas_and_random.py [MiB in each vector]
"""

import sys
from collections.abc import Callable
from functools import partial

import cupy
import cupy.cublas

import kiln

BYTES = int(sys.argv[1] if len(sys.argv) > 1 else 512) << 20


def report(
    name: str, vectors: int, ours: Callable[[], object], theirs: Callable[[], object]
) -> None:
    """`vectors` counts those that are read and those that are written."""
    kiln_time, cupy_time = (kiln.benchmark(work).median for work in (ours, theirs))
    print(
        f"{name:26} {kiln_time * 1e6:9.1f} {cupy_time * 1e6:9.1f}"
        f" {cupy_time / kiln_time:8.2f}x {vectors * BYTES / kiln_time / 1e9:9.0f}"
    )


def time_blas(dtype: cupy.dtype) -> None:
    real = cupy.finfo(dtype).dtype
    x, y = (cupy.random.randn(BYTES // real.itemsize, dtype=real).view(dtype) for _ in range(2))
    our_x, our_y = kiln.from_dlpack(x), kiln.from_dlpack(y)

    def compare(name: str, vectors: int, scalars: list[float], arrays: int) -> None:
        ours = partial(getattr(kiln.blas, name), *scalars, *[our_x, our_y][:arrays])
        theirs = partial(getattr(cupy.cublas, name), *scalars, *[x, y][:arrays])
        if not scalars:
            cupy.testing.assert_allclose(ours().get(), theirs(), rtol=1e-2)
        report(f"{name} {dtype}", vectors, ours, theirs)

    compare("dotc" if dtype.kind == "c" else "dot", 2, [], 2)
    for name in ("nrm2", "asum", "iamax"):
        compare(name, 1, [], 1)
    compare("axpy", 3, [0.5], 2)
    compare("scal", 2, [0.999], 1)


def time_random(name: str, dtype: cupy.dtype, *bounds: int) -> None:
    ours, theirs = (
        partial(getattr(library.random, name), *bounds, size=BYTES // dtype.itemsize, dtype=dtype)
        for library in (kiln, cupy)
    )
    report(f"{name} {dtype}", 1, ours, theirs)


def main() -> None:
    print(f"{kiln.device_info().name}, vectors of {BYTES >> 20} MiB")
    print(f"{'':26} {'Kiln us':>9} {'CuPy us':>9} {'speed-up':>9} {'Kiln GB/s':>9}")
    for code in ("f4", "f8", "c8", "c16"):
        time_blas(cupy.dtype(code))
    for size in (4, 8):
        time_random("random", cupy.dtype(f"f{size}"))
        time_random("standard_normal", cupy.dtype(f"f{size}"))
        time_random("randint", cupy.dtype(f"i{size}"), 0, 1000)


if __name__ == "__main__":
    main()
