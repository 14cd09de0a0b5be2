"""GPU kernels from strings, with CuPy's and PyCUDA's kernel classes."""

import math
from typing import Any

from kiln import _kiln, blas, cuda, linalg, random
from kiln._creation import (
    array,
    asarray,
    ascontiguousarray,
    astype,
    empty_like,
    full,
    ones,
    ones_like,
    take,
    zeros_like,
)
from kiln._functions import create_ufunc, fuse
from kiln._kernels import ElementwiseKernel, ReductionKernel
from kiln._kiln import (
    ArrayFunction,
    CompileError,
    DeviceError,
    DeviceFaultError,
    Event,
    Graph,
    Inspection,
    OutOfMemoryError,
    Stream,
    Timing,
    UnavailableError,
    __version__,
    arange,
    asnumpy,
    benchmark,
    clip,
    device_info,
    empty,
    from_dlpack,
    ndarray,
    stats,
    synchronize,
    zeros,
)
from kiln._raw import RawKernel, RawModule

__all__ = [
    "ArrayFunction",
    "CompileError",
    "DeviceError",
    "DeviceFaultError",
    "ElementwiseKernel",
    "Event",
    "Graph",
    "Inspection",
    "OutOfMemoryError",
    "RawKernel",
    "RawModule",
    "ReductionKernel",
    "Stream",
    "Timing",
    "UnavailableError",
    "__version__",
    "arange",
    "array",
    "asarray",
    "ascontiguousarray",
    "asnumpy",
    "astype",
    "benchmark",
    "blas",
    "clip",
    "create_ufunc",
    "cuda",
    "device_info",
    "empty",
    "empty_like",
    "from_dlpack",
    "full",
    "fuse",
    "linalg",
    "ndarray",
    "ones",
    "ones_like",
    "random",
    "stats",
    "synchronize",
    "take",
    "zeros",
    "zeros_like",
]

e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
newaxis = None

# `exp`, `sum` and the rest. They stay out of `__all__`, where some would hide Python's own.
globals().update({**_kiln.builtins, "clip": clip})

_SCALAR_TYPES = {
    *("bool_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
    *("bool", "byte", "short", "intc", "int_", "intp", "long", "longlong"),
    *("ubyte", "ushort", "uintc", "uint", "uintp", "ulong", "ulonglong"),
    *("half", "single", "double", "csingle", "cdouble"),
}


def __getattr__(name: str) -> Any:
    """Gives NumPy's scalar types, as `kiln.float32`, without importing NumPy before it is used."""
    if name not in _SCALAR_TYPES:
        raise AttributeError(f"module 'kiln' has no attribute {name!r}; it has a part of NumPy")
    import numpy

    scalar_type = globals()[name] = numpy.dtype(name).type
    return scalar_type
