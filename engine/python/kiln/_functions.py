"""Ufuncs of the user's own, and fused functions."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, overload

from kiln._kiln import ArrayFunction, builtins

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def create_ufunc(
    name: str, ops: Iterable[str | tuple[str, str]], routine: str = "", preamble: str = ""
) -> ArrayFunction:
    """A ufunc with a loop for each of `ops`, which is as "ff->f" or as ("ff->f", its own code)."""
    loops = [(op, "") if isinstance(op, str) else op for op in ops]
    return ArrayFunction.ufunc(name, loops, routine or "", preamble)


@overload
def fuse(function: Callable[..., Any], /, *, kernel_name: str | None = None) -> ArrayFunction: ...
@overload
def fuse(
    function: None = None, /, *, kernel_name: str | None = None
) -> Callable[[Callable[..., Any]], ArrayFunction]: ...
def fuse(
    function: Callable[..., Any] | None = None, /, *, kernel_name: str | None = None
) -> ArrayFunction | Callable[[Callable[..., Any]], ArrayFunction]:
    """Makes a function of arrays run as one kernel, or as few as it can.

    The function itself runs once for each combination of dtypes and ranks, on stand-ins.
    """

    def decorate(body: Callable[..., Any]) -> ArrayFunction:
        fused = ArrayFunction(body, kernel_name or str(getattr(body, "__name__", "fused")))
        functools.update_wrapper(fused, body, updated=())
        return fused

    return decorate if function is None else decorate(function)


def clip(a: object, a_min: object = None, a_max: object = None, out: object = None) -> Any:
    """Limits the values to a range, either end of which may be None."""
    if a_min is None:
        return (
            builtins["copy"](a, out=out)
            if a_max is None
            else builtins["minimum"](a, a_max, out=out)
        )
    if a_max is None:
        return builtins["maximum"](a, a_min, out=out)
    return builtins["clip"](a, a_min, a_max, out=out)
