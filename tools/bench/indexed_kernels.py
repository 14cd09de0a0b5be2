"""Times kernels that use `raw`, `i` or atomics in Kiln and in CuPy, on one GPU.

python tools/bench/indexed_kernels.py
"""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import cupy

import kiln

SIDE = 8192
COUNT = SIDE * SIDE

BOX_FILTER = """
const int row = i / width, column = i % width;
T sum = 0;
for (int r = max(row - 1, 0); r <= min(row + 1, width - 1); ++r)
  for (int c = max(column - 1, 0); c <= min(column + 1, width - 1); ++c)
    sum += image[r * width + c];
y = sum / 9;
"""


@dataclass
class Case:
    definition: tuple[str, str, str, str]
    inputs: list[Any]
    output: Any
    options: dict[str, int] = field(default_factory=dict)


def cases() -> list[Case]:
    values = cupy.random.random(COUNT, dtype=cupy.float32)
    scattered = cupy.random.randint(0, COUNT, COUNT, dtype=cupy.int32)
    result = cupy.zeros_like(values)
    gather = ("raw T table, I at", "T y", "y = table[at]")
    histogram = ("T x", "raw int32 counts", "atomicAdd(&counts[int(x * counts.size())], 1)")
    values = values.clip(0, 0.99999)
    return [
        Case((*gather, "gather_scattered"), [values, scattered], result),
        Case((*gather, "gather_sorted"), [values, cupy.sort(scattered)], result),
        Case((*gather, "gather_small_table"), [values, scattered % 4096], result),
        Case(("raw T image, int32 width", "T y", BOX_FILTER, "filter_3x3"), [values, SIDE], result),
        Case((*histogram, "histogram_256"), [values], cupy.zeros(256, cupy.int32)),
        Case((*histogram, "histogram_65536"), [values], cupy.zeros(65536, cupy.int32)),
        Case(("T x", "T y", "y = x + i % 7", "with_position"), [values], result),
        Case(
            ("raw T x", "raw T y", "y[i] = x[_ind.size() - 1 - i]", "reverse"),
            [values],
            result,
            {"size": COUNT},
        ),
    ]


def microseconds(call: Callable[[], object]) -> float:
    """The median of seven batches between device events."""
    marks = [cupy.cuda.Event() for _ in range(8)]
    for mark in marks:
        for _ in range(4):
            call()
        mark.record()
    marks[-1].synchronize()
    batches = map(cupy.cuda.get_elapsed_time, marks, marks[1:])
    return float(statistics.median(batches)) * 1e3 / 4


def run(module: Any, case: Case) -> tuple[float, Any]:
    """Returns the time of a call, and the result of the first."""
    kernel = module.ElementwiseKernel(*case.definition)
    output = case.output.copy()
    arguments = [
        module.from_dlpack(value) if isinstance(value, cupy.ndarray) else value
        for value in (*case.inputs, output)
    ]
    kernel(*arguments, **case.options)
    first = output.copy()
    return microseconds(lambda: kernel(*arguments, **case.options)), first


def main() -> None:
    print(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode())
    print(f"{'µs a call':20}{'Kiln':>10}{'CuPy':>10}{'ratio':>8}")
    for case in cases():
        ours, our_result = run(kiln, case)
        theirs, their_result = run(cupy, case)
        if not cupy.allclose(our_result, their_result):
            raise SystemExit(f"{case.definition[-1]}: the results differ")
        print(f"{case.definition[-1]:20}{ours:10.1f}{theirs:10.1f}{theirs / ours:7.2f}x")


if __name__ == "__main__":
    main()
