"""Times fused softmax, layer norm and RMS norm against a copy, for many lengths of row.

python tools/bench/fused_rows.py [LENGTH ...]
"""

import sys
from functools import partial
from typing import Any

import kiln

LENGTHS = [8, 9, 12, 16, 17, 24, 33, 48, 64, 100, 127, 197, 256, 333, 511, 513, 768, 1000, 1025]
LENGTHS += [2048, 3001, 4096, 5000, 8191, 12288, 16384, 16385, 20001, 25000, 31999, 32000]
ARRAY_BYTES = 1 << 29


@kiln.fuse()
def softmax(x: Any) -> Any:
    e = kiln.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


@kiln.fuse()
def layer_norm(x: Any, weight: Any) -> Any:
    spread = kiln.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
    return (x - x.mean(axis=1, keepdims=True)) / spread * weight


@kiln.fuse()
def rms_norm(x: Any, weight: Any) -> Any:
    return x / kiln.sqrt((x * x).mean(axis=1, keepdims=True) + 1e-5) * weight


def shares(values: kiln.ndarray, length: int, copy_rate: float) -> list[float]:
    x, weight = values[: values.size // length * length].reshape(-1, length), values[:length]
    calls = [partial(softmax, x), partial(layer_norm, x, weight), partial(rms_norm, x, weight)]
    return [2 * x.nbytes / kiln.benchmark(call, samples=3).median / copy_rate for call in calls]


def main() -> None:
    arrays = [
        (2 * kiln.random.standard_normal(ARRAY_BYTES // size, dtype="f4")).astype(f"f{size}")
        for size in (2, 4)
    ]
    copy_rate = 2 * ARRAY_BYTES / kiln.benchmark(arrays[0].copy).median
    print(f"{kiln.device_info().name}: a copy moves {copy_rate / 1e9:.0f} GB/s")
    print(f"{'':8}{'float16':>24}{'float32':>24}\n  length" + " softmax   layer     RMS" * 2)
    for length in [int(word) for word in sys.argv[1:]] or LENGTHS:
        row = (share for values in arrays for share in shares(values, length, copy_rate))
        print(f"{length:8}" + "".join(f"{share:8.0%}" for share in row), flush=True)


if __name__ == "__main__":
    main()
