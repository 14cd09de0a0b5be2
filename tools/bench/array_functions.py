"""Times the built-in functions against a copy, beside PyTorch's.

python tools/bench/array_functions.py
"""

from functools import partial
from typing import Any

import torch

import kiln

ARRAY_BYTES = 1 << 29
COLUMNS = 3000

# Each expression, with the arrays that it moves whole beside its result.
CASES = {
    "x + y": "x y",
    "x * 3": "x",
    "x + y[0]": "x",
    "x > 100": "x",
    "xp.where(mask, x, y)": "mask x y",
    "xp.clip(x, 3, 90)": "x",
    "xp.sqrt(x)": "x",
    "xp.exp(x)": "x",
    "xp.cos(x)": "x",
    "xp.asarray(x, dtype=xp.int16)": "x",
    "xp.ones_like(x)": "",
    "y.__setitem__((..., slice(1, None)), x[:, :-1])": "x y",
    "xp.amax(x, 1)": "x",
    "x.any()": "x",
    "x.mean(1)": "x",
}
CASES |= {f"x.{name}({axis})": "x" for name in ("sum", "argmax", "var") for axis in ("", 0, 1)}


def bandwidth(expression: str, moved: str, xp: Any, tensors: dict[str, torch.Tensor]) -> float:
    names = {name: xp.from_dlpack(tensor) for name, tensor in tensors.items()}
    work = partial(eval, compile(expression, "case", "eval"), {"xp": xp, **names})
    try:
        result = work()
    except RuntimeError:
        if xp is kiln:
            raise
        return 0  # PyTorch has no mean or variance of integers.
    size: int = getattr(result, "nbytes", 0) + sum(tensors[name].nbytes for name in moved.split())
    return size / kiln.benchmark(work, samples=5).median


def main() -> None:
    dtypes = [torch.uint8, torch.float16, torch.int32, torch.float32, torch.float64]
    columns = []
    for dtype in dtypes:
        shape = (ARRAY_BYTES // dtype.itemsize // COLUMNS, COLUMNS)
        x, y = ((torch.rand(shape, device="cuda") * 10).to(dtype) for _ in range(2))
        tensors = {"x": x, "y": y, "mask": x > y}
        copy_rate = bandwidth("x.clone()", "x", torch, tensors)
        column = []
        for case in CASES.items():
            ours, theirs = (bandwidth(*case, xp, tensors) / copy_rate for xp in (kiln, torch))
            column.append(f"{ours:8.0%}{theirs:5.0%}")
        columns.append(column)
    print(f"{kiln.device_info().name}: shares of a copy's bandwidth, in Kiln and in PyTorch")
    print(" " * 30 + "".join(f"{str(dtype).removeprefix('torch.'):>13}" for dtype in dtypes))
    for expression, row in zip(CASES, zip(*columns, strict=True), strict=True):
        print(f"{expression[:30]:30}" + "".join(row))


if __name__ == "__main__":
    main()
