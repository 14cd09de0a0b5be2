"""GPU kernels from strings, with CuPy's and PyCUDA's kernel classes."""

from kiln import blas, cuda, linalg, random
from kiln._creation import (
    arange,
    array,
    asarray,
    ascontiguousarray,
    empty_like,
    full,
    ones,
    zeros_like,
)
from kiln._kernels import ElementwiseKernel, ReductionKernel
from kiln._kiln import (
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
    asnumpy,
    benchmark,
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
    "benchmark",
    "blas",
    "cuda",
    "device_info",
    "empty",
    "empty_like",
    "from_dlpack",
    "full",
    "linalg",
    "ndarray",
    "ones",
    "random",
    "stats",
    "synchronize",
    "zeros",
    "zeros_like",
]

_SCALAR_TYPES = {
    *("bool_", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
}


def __getattr__(name: str) -> type:
    """Gives NumPy's scalar types, as `kiln.float32`, without importing NumPy before it is used."""
    if name not in _SCALAR_TYPES:
        raise AttributeError(f"module 'kiln' has no attribute {name!r}")
    import numpy

    scalar_type = globals()[name] = numpy.dtype(name).type
    return scalar_type
