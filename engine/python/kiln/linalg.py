"""The Euclidean norm, as `cupy.linalg` spells it."""

from __future__ import annotations

from typing import Any

from kiln._kiln import euclidean_norm

__all__ = ["norm"]


def norm(
    x: Any,
    ord: float | str | None = None,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
) -> Any:
    """The 2-norm of vectors or the Frobenius norm of matrices, with no spurious overflow."""
    if ord is not None:
        rank = len(x.shape) if axis is None else len(axis) if isinstance(axis, tuple) else 1
        if (rank, ord) not in ((1, 2), (2, "fro")):
            raise NotImplementedError(f"Kiln has no norm of order {ord!r} over {rank} axes")
    return euclidean_norm(x, axis, keepdims)
