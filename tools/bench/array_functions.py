"""Times the built-in functions against a copy, beside PyTorch's.

python tools/bench/array_functions.py
"""

from functools import partial
from typing import Any

import torch

import kiln

ARRAY_BYTES = 1 << 29
COLUMNS = 3000

# Each expression, with the bytes that it must move for an element of `size` bytes.
CASES = {
    "x + y": "3 * size",
    "x * 3": "2 * size",
    "x + y[0]": "2 * size",
    "x > 100": "size + 1",
    "xp.where(mask, x, y)": "3 * size + 1",
    "xp.clip(x, 3, 90)": "2 * size",
    "xp.sqrt(x)": "size + max(size, 2)",
    "xp.exp(x)": "size + max(size, 2)",
    "xp.cos(x)": "size + max(size, 2)",
    "xp.asarray(x, dtype=xp.int16)": "size + 2",
    "xp.ones_like(x)": "size",
    "y.__setitem__((..., slice(1, None)), x[:, :-1])": "2 * size",
    "x.sum()": "size",
    "x.sum(0)": "size",
    "x.sum(1)": "size",
    "xp.amax(x, 1)": "size",
    "x.argmax()": "size",
    "x.argmax(0)": "size",
    "x.argmax(1)": "size",
    "x.any()": "size",
    "x.mean(1)": "size",
    "x.var()": "size",
    "x.var(0)": "size",
    "x.var(1)": "size",
}


def seconds(expression: str, xp: Any, tensors: dict[str, torch.Tensor]) -> float:
    names = {name: xp.from_dlpack(tensor) for name, tensor in tensors.items()}
    work = partial(eval, compile(expression, "case", "eval"), {"xp": xp, **names})
    try:
        return kiln.benchmark(work, samples=5).median
    except RuntimeError:
        if xp is kiln:
            raise
        return float("inf")  # PyTorch has no mean or variance of integers.


def main() -> None:
    dtypes = [torch.uint8, torch.float16, torch.int32, torch.float32, torch.float64]
    columns = []
    for dtype in dtypes:
        shape = (ARRAY_BYTES // dtype.itemsize // COLUMNS, COLUMNS)
        x, y = ((torch.rand(shape, device="cuda") * 10).to(dtype) for _ in range(2))
        tensors = {"x": x, "y": y, "mask": x > y}
        copy_rate = 2 * x.nbytes / seconds("y.copy_(x)", torch, tensors | {"y": y.clone()})
        column = []
        for expression, moved in CASES.items():
            limit = eval(moved, {"size": dtype.itemsize}) * x.numel() / copy_rate
            ours, theirs = (limit / seconds(expression, xp, tensors) for xp in (kiln, torch))
            column.append(f"{ours:8.0%}{theirs:5.0%}")
        columns.append(column)
    print(f"{kiln.device_info().name}: shares of a copy's bandwidth, in Kiln and in PyTorch")
    print(" " * 30 + "".join(f"{str(dtype).removeprefix('torch.'):>13}" for dtype in dtypes))
    for expression, row in zip(CASES, zip(*columns, strict=True), strict=True):
        print(f"{expression[:30]:30}" + "".join(row))


if __name__ == "__main__":
    main()
