"""Times each kind of kernel from Python, on Kiln's, CuPy's and PyTorch's arrays, and from the CLI.

python tools/bench/interfaces.py PATH_OF_THE_KILN_COMMAND
"""

import json
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import numpy
import torch

import kiln

SHAPES = {"small": (31, 45), "large": (70001, 1901)}
MAP = {"in_params": "T x, T y", "out_params": "T z", "operation": "z = 2 * x + y"}
DOT = {"in_params": "T x, T y", "out_params": "T z", "map_expr": "x * y", "reduce_expr": "a + b"}
DOT |= {"post_map_expr": "z = a", "identity": "0"}
RAW = """extern "C" __global__ void add(const float* x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += x[i];
}"""


def features(xp: Any, size: int) -> dict[str, Callable[[Any, Any], object]]:
    """Each takes two arrays of `size` elements. `xp` is Kiln or CuPy."""
    mapping, dot = xp.ElementwiseKernel(**MAP), xp.ReductionKernel(**DOT)
    raw, grid, count = xp.RawKernel(RAW, "add"), (-(-size // 256),), numpy.int32(size)
    return {
        "map": mapping,
        "reduction of rows": partial(dot, axis=1),
        "raw kernel": lambda x, y: raw(grid, (256,), (x, y, count)),
        "add": xp.add,
        "sum of columns": lambda x, _: xp.sum(x, axis=0),
        "fused": xp.fuse(kernel_name="cosine")(lambda x, y: xp.cos(2 * (x - y))),
        "norm": lambda x, _: xp.linalg.norm(x),
    }


def time_python(shape: tuple[int, int]) -> None:
    tensors = [torch.rand(shape, device="cuda") for _ in range(2)]
    ours, theirs = (features(xp, tensors[0].numel()) for xp in (kiln, cupy))
    contenders = [(ours, kiln), (ours, cupy), (ours, torch), (theirs, cupy)]
    for name in ours:
        times = (
            kiln.benchmark(partial(calls[name], *map(owner.from_dlpack, tensors))).median
            for calls, owner in contenders
        )
        print(f"  {name:20}" + "".join(f"{time * 1e6:12.1f}" for time in times))


def time_command(command: str, shape: tuple[int, int], folder: Path) -> None:
    kernels = [{"name": "map", "kind": "elementwise", **MAP}]
    kernels += [{"name": "dot", "kind": "reduction", **DOT}]
    (folder / "k.json").write_text(json.dumps({"kernels": kernels}))
    numpy.save(folder / "x.npy", numpy.ones(shape, "float32"))
    runs = {
        "kiln run, map": ["run", "k.json", "map", "x=x.npy", "y=x.npy", "--out", "z=z.npy"],
        "kiln run, reduction": ["run", "k.json", "dot", "x=x.npy", "y=x.npy"],
        "kiln doctor": ["doctor"],
    }
    for name, words in runs.items():
        run = partial(
            subprocess.run, [command, *words], cwd=folder, check=True, capture_output=True
        )
        print(f"  {name:20}{min(timeit.repeat(run, number=1, repeat=3)):12.2f} s")


def main() -> None:
    print(f"{kiln.device_info().name}: µs a call, in Kiln on each library's arrays, and in CuPy")
    for label, shape in SHAPES.items():
        print(f"{label:22}{'Kiln':>12}{'CuPy':>12}{'PyTorch':>12}{'CuPy alone':>12}")
        time_python(shape)
        with tempfile.TemporaryDirectory() as folder:
            time_command(str(Path(sys.argv[1]).resolve()), shape, Path(folder))


if __name__ == "__main__":
    main()
