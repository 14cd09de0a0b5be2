"""NumPy's ways of making an array, in terms of the extension module's few."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kiln._kiln import as_array, empty, ndarray, zeros

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from kiln._kiln import _Number, _Order, _Shape, _TakeMode


def asarray(a: object, dtype: DTypeLike | None = None, order: _Order | None = None) -> ndarray:
    """Views a device array of any library, or uploads whatever NumPy can make an array of."""
    return as_array(a, dtype, order, False)


def array(obj: object, dtype: DTypeLike | None = None, *, order: _Order = "K") -> ndarray:
    """Like `asarray`, but always a copy."""
    return as_array(obj, dtype, order, True)


def ascontiguousarray(a: object, dtype: DTypeLike | None = None) -> ndarray:
    """Like `asarray`, but in C order, which may take a copy."""
    return as_array(a, dtype, "C", False)


def full(
    shape: _Shape, fill_value: _Number, dtype: DTypeLike | None = None, order: _Order = "C"
) -> ndarray:
    """A new device array that holds `fill_value` everywhere."""
    import numpy

    if dtype is None:
        dtype = (fill_value if isinstance(fill_value, ndarray) else numpy.asarray(fill_value)).dtype
    result = empty(shape, dtype, order)
    result.fill(fill_value)
    return result


def ones(shape: _Shape, dtype: DTypeLike | None = None, order: _Order = "C") -> ndarray:
    """A new device array of ones."""
    return full(shape, 1.0, dtype, order)


def empty_like(a: object, dtype: DTypeLike | None = None) -> ndarray:
    """A new, uninitialised, C-ordered device array with the shape and dtype of `a`."""
    like = asarray(a)
    return empty(like.shape, like.dtype if dtype is None else dtype)


def ones_like(a: object, dtype: DTypeLike | None = None) -> ndarray:
    """A new C-ordered device array of ones with the shape and dtype of `a`."""
    like = asarray(a)
    return ones(like.shape, like.dtype if dtype is None else dtype)


def zeros_like(a: object, dtype: DTypeLike | None = None) -> ndarray:
    """A new C-ordered device array of zeros with the shape and dtype of `a`."""
    like = asarray(a)
    return zeros(like.shape, like.dtype if dtype is None else dtype)


def take(a: object, indices: object, axis: int | None = None, mode: _TakeMode = "raise") -> ndarray:
    """The elements at `indices` along an axis, or in C order."""
    return asarray(a).take(indices, axis, mode)


def astype(x: ndarray, dtype: DTypeLike, /, *, copy: bool = True) -> ndarray:
    """A copy in another dtype."""
    return x.astype(dtype, copy=copy)
