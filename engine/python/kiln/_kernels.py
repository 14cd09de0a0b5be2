"""The constructors of string kernels, in CuPy's form and in PyCUDA's. Calls go straight to C++."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, overload

from kiln._kiln import Definition, Kernel, ParameterInfo

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import DTypeLike

    from kiln._kiln import _Number


def _as_code(value: str | _Number | None) -> str:
    """Spells an identity in C++. Python's words for a few numbers are not C++'s."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, complex):
        return f"{_as_code(value.real)}, {_as_code(value.imag)}"
    words = {"True": "true", "False": "false", "inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
    return words.get(str(value), str(value))


class _StringKernel(Kernel):
    @property
    def in_params(self) -> tuple[ParameterInfo, ...]:
        return tuple(param for param in self.params if not param.is_output)

    @property
    def out_params(self) -> tuple[ParameterInfo, ...]:
        return tuple(param for param in self.params if param.is_output)

    @property
    def nin(self) -> int:
        return len(self.in_params)

    @property
    def nout(self) -> int:
        return len(self.out_params)

    @property
    def nargs(self) -> int:
        return len(self.params)

    def __repr__(self) -> str:
        return f"<kiln.{type(self).__name__} {self.name!r}>"


class ElementwiseKernel(_StringKernel):
    """Runs `operation` for each element.

    CuPy's form lists inputs and outputs, and is called as
    `kernel(*inputs, *outputs, size=None, block_size=None, stream=None)`:

        ElementwiseKernel("T x, T y", "T z", "z = x * y", "multiply")

    PyCUDA's form declares C pointers, and is called as
    `kernel(*arguments, range=None, slice=None, stream=None)`:

        ElementwiseKernel("const float *x, float *y", "y[i] *= x[i]", "multiply")
    """

    @overload
    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = ...,
        reduce_dims: bool = ...,
        preamble: str = ...,
        no_return: bool = ...,
        return_tuple: bool = ...,
        *,
        options: Sequence[str] = ...,
        loop_prep: str = ...,
        after_loop: str = ...,
    ) -> None: ...

    @overload
    def __init__(
        self,
        arguments: str,
        operation: str,
        name: str = ...,
        keep: bool = ...,
        options: Sequence[str] | None = ...,
        preamble: str = ...,
        *,
        loop_prep: str = ...,
        after_loop: str = ...,
    ) -> None: ...

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if "arguments" in kwargs or (args and "*" in args[0]):
            self._from_pycuda(*args, **kwargs)
        else:
            self._from_cupy(*args, **kwargs)

    def _from_cupy(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        definition = Definition.elementwise(
            name, in_params, out_params, operation, preamble, loop_prep, after_loop, options
        )
        super().__init__(definition, bool(no_return), bool(return_tuple))
        self.operation, self.preamble, self.reduce_dims = operation, preamble, reduce_dims

    def _from_pycuda(
        self,
        arguments: str,
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
        *,
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        definition = Definition.pointer_elementwise(
            name, arguments, operation, preamble, loop_prep, after_loop, options or ()
        )
        super().__init__(definition, no_return=True, return_tuple=False)
        self.operation, self.preamble, self.reduce_dims = operation, preamble, True


class ReductionKernel(_StringKernel):
    """Maps each element, and combines the results.

    CuPy's form reduces any axes, and is called as
    `kernel(*inputs, *outputs, axis=None, keepdims=False, out=None, stream=None)`:

        ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", "0", "l2norm")

    PyCUDA's form reduces everything, and is called as `kernel(*arguments, out=None, stream=None)`:

        ReductionKernel(numpy.float32, "0", "a + b", "x[i] * y[i]", "float *x, float *y")
    """

    @overload
    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | _Number | None,
        name: str = ...,
        reduce_type: str | None = ...,
        reduce_dims: bool = ...,
        preamble: str = ...,
        options: Sequence[str] = ...,
    ) -> None: ...

    @overload
    def __init__(
        self,
        dtype_out: DTypeLike,
        neutral: str | _Number,
        reduce_expr: str,
        map_expr: str | None = ...,
        arguments: str | None = ...,
        name: str = ...,
        keep: bool = ...,
        options: Sequence[str] | None = ...,
        preamble: str = ...,
    ) -> None: ...

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # A dtype's name is one word, and a parameter takes two.
        starts_with_dtype = args and (not isinstance(args[0], str) or args[0].isalnum())
        if starts_with_dtype or "dtype_out" in kwargs:
            self._from_pycuda(*args, **kwargs)
        else:
            self._from_cupy(*args, **kwargs)

    def _from_cupy(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | _Number | None,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr, reduce_expr, post_map_expr
        self.identity, self.preamble, self.reduce_dims = _as_code(identity), preamble, reduce_dims
        expressions = map_expr, reduce_expr, post_map_expr, self.identity, reduce_type or ""
        definition = Definition.reduction(
            name, in_params, out_params, *expressions, preamble, options
        )
        super().__init__(definition, False, False)

    def _from_pycuda(
        self,
        dtype_out: DTypeLike,
        neutral: str | _Number,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: Sequence[str] | None = None,
        preamble: str = "",
    ) -> None:
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr or "", reduce_expr, ""
        self.identity, self.preamble, self.reduce_dims = _as_code(neutral), preamble, True
        expressions = self.identity, reduce_expr, self.map_expr
        definition = Definition.pointer_reduction(
            name, dtype_out, *expressions, arguments or "", preamble, options or ()
        )
        super().__init__(definition, False, False)
