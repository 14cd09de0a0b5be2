"""Random arrays from Philox4x32-10, under the names of `cupy.random`."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, SupportsIndex

from kiln._kiln import draw_integers, draw_normal, draw_uniform, ndarray, seed_random

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from kiln._kiln import _Shape

__all__ = ["normal", "rand", "randint", "randn", "random", "seed", "standard_normal", "uniform"]


def _shape(size: _Shape | None) -> _Shape:
    return () if size is None else size


def seed(seed: SupportsIndex | None = None) -> None:
    """Restarts the process's sequence from a 64-bit seed, or from the system's entropy."""
    key = None if seed is None else operator.index(seed)
    if key is not None and not 0 <= key < 2**64:
        raise ValueError(f"a seed is from 0 to 2**64 - 1, not {key}")
    seed_random(key)


def uniform(
    low: float = 0.0, high: float = 1.0, size: _Shape | None = None, dtype: DTypeLike = float
) -> ndarray:
    """Values in [low, high)."""
    return draw_uniform(_shape(size), dtype, low, high)


def random(size: _Shape | None = None, dtype: DTypeLike = float) -> ndarray:
    """Values in [0, 1)."""
    return uniform(size=size, dtype=dtype)


def rand(*size: int, dtype: DTypeLike = float) -> ndarray:
    """Values in [0, 1), with an argument for each extent."""
    return uniform(size=size, dtype=dtype)


def normal(
    loc: float = 0.0, scale: float = 1.0, size: _Shape | None = None, dtype: DTypeLike = float
) -> ndarray:
    """Normal values of mean `loc` and standard deviation `scale`."""
    return draw_normal(_shape(size), dtype, loc, scale)


def standard_normal(size: _Shape | None = None, dtype: DTypeLike = float) -> ndarray:
    """Normal values of mean 0 and standard deviation 1."""
    return normal(size=size, dtype=dtype)


def randn(*size: int, dtype: DTypeLike = float) -> ndarray:
    """Standard normal values, with an argument for each extent."""
    return normal(size=size, dtype=dtype)


def randint(
    low: int, high: int | None = None, size: _Shape | None = None, dtype: DTypeLike = int
) -> ndarray:
    """Integers in [low, high), or in [0, low), each exactly as likely."""
    low, high = (0, int(low)) if high is None else (int(low), int(high))
    if low >= high:
        raise ValueError(f"low >= high: there is no integer in [{low}, {high})")
    return draw_integers(_shape(size), dtype, low, high - 1)
