"""Ufuncs of the user's own, and fused functions."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, overload

from kiln._kiln import ArrayFunction

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def create_ufunc(
    name: str,
    ops: Iterable[str | tuple[str, str]],
    routine: str = "",
    preamble: str = "",
    doc: str = "",
) -> ArrayFunction:
    """A ufunc with a loop for each of `ops`, which is as "ff->f" or as ("ff->f", its own code)."""
    listed = [ops] if isinstance(ops, str) else ops
    loops = [(op, "") if isinstance(op, str) else op for op in listed]
    ufunc = ArrayFunction.ufunc(name, loops, routine or "", preamble)
    ufunc.__doc__ = doc
    return ufunc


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
