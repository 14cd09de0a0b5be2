"""The constructors of kernels written as whole CUDA source. Calls go straight to C++."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TextIO

from kiln._kiln import Function, MemoryPointer, Module

if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike


def _check_settings(backend: str, **unsupported: bool) -> None:
    if backend not in ("nvrtc", "nvcc"):
        raise ValueError(f"backend must be 'nvrtc' or 'nvcc', not {backend!r}")
    for name, is_set in unsupported.items():
        if is_set:
            raise NotImplementedError(f"Kiln does not support {name}=True")


class _Compilable:
    _module: Module

    @property
    def code(self) -> str:
        return self._module.code

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(self._module.options)

    def compile(self, log_stream: TextIO | None = None) -> None:
        """Compiles now instead of on first use, and writes the compiler's log to `log_stream`."""
        log = self._module.compile()
        if log_stream is not None:
            log_stream.write(log)


class RawKernel(Function, _Compilable):
    """The `extern "C" __global__` function `name` in `code`.

    It is called as `kernel(grid, block, args, shared_mem=0, stream=None)`.
    """

    #: CuPy needs this set before a launch takes more than 48 KB. Kiln does not read it.
    max_dynamic_shared_size_bytes = 48 * 1024

    def __init__(
        self,
        code: str,
        name: str,
        options: Sequence[str] = (),
        backend: Literal["nvrtc", "nvcc"] = "nvrtc",
        translate_cucomplex: bool = False,
        *,
        enable_cooperative_groups: bool = False,
        jitify: bool = False,
    ) -> None:
        _check_settings(
            backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
        )
        super().__init__(code, name, options)

    def __repr__(self) -> str:
        return f"<kiln.RawKernel {self.name!r}>"


class RawModule(_Compilable):
    """CUDA source, or the binary at `path`, whose kernels share its `__device__` variables."""

    def __init__(
        self,
        *,
        code: str | None = None,
        path: str | PathLike[str] | None = None,
        options: Sequence[str] = (),
        backend: Literal["nvrtc", "nvcc"] = "nvrtc",
        translate_cucomplex: bool = False,
        enable_cooperative_groups: bool = False,
        name_expressions: Sequence[str] | None = None,
        jitify: bool = False,
    ) -> None:
        _check_settings(
            backend,
            translate_cucomplex=translate_cucomplex,
            enable_cooperative_groups=enable_cooperative_groups,
        )
        self.name_expressions = tuple(name_expressions or ())
        if code is not None and path is None:
            self._module = Module.from_source(code, options, self.name_expressions)
        elif path is None or code is not None:
            raise TypeError("RawModule takes either code or path")
        elif self.name_expressions:
            raise ValueError("name_expressions need code to compile, not a path")
        else:
            self._module = Module.from_file(path)

    def get_function(self, name: str) -> RawKernel:
        """An `extern "C"` kernel, or one of the name expressions."""
        kernel = RawKernel.__new__(RawKernel)
        Function.__init__(kernel, self._module, name)
        return kernel

    def get_global(self, name: str) -> MemoryPointer:
        """A `__device__` or `__constant__` variable, to view as `ndarray(shape, dtype, memptr)`."""
        return self._module.get_global(name)
