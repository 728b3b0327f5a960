"""The decorators that every numba kernel uses.

This file is a source of every kernel, so an edit to it makes them all compile again.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from e2exact.board.runtime.kernel_cache import cached
from e2exact.board.runtime.stopwatch import STOPWATCH

Function = TypeVar("Function", bound=Callable[..., Any])


# Each wrapper, by which Python or C could call a function, takes about as long to compile as it.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True}
_HOT: dict[str, Any] = {**_OPTIONS, "_nrt": False, "forceinline": True}
# A callee inherits `forceinline` unless it says otherwise.
_HOT_APART: dict[str, Any] = {**_HOT, "forceinline": False}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel releases the GIL."""
    return cast(Function, cached(numba.njit(**_OPTIONS)(function)))


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of each of them."""
    return cast(Function, numba.njit(**_OPTIONS, **_INNER)(function))


def hot(function: Any) -> Any:
    """Compile a `kernel` that counts no references, and therefore may not allocate."""
    return cached(numba.njit(**_HOT)(function))


def hot_subroutine(function: Any) -> Any:
    """Compile a `subroutine` that counts no references, and therefore may not allocate."""
    return numba.njit(**_HOT, **_INNER)(function)


def hot_loop(function: Any) -> Any:
    """Compile a `hot_subroutine` that is not forced into its callers. See `simd.keep_apart`."""
    return numba.njit(**_HOT_APART, **_INNER)(function)


def inlined(function: Function) -> Function:
    """Copy a helper into the kernels that call it, so that passing it arrays costs nothing.

    A subroutine is compiled alone and then again with its caller. So for a helper that is called
    in one spot, this is also quicker to compile.
    """
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


class _PauseWhileCompiling(event.Listener):
    def on_start(self, event: event.Event) -> None:
        STOPWATCH.pause()

    def on_end(self, event: event.Event) -> None:
        STOPWATCH.resume()


# Numba holds this lock both to compile a kernel and to load one from its cache.
event.register("numba:compiler_lock", _PauseWhileCompiling())


class _SayOnce(event.Listener):
    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said:
            self.said = True
            logging.getLogger("e2exact").info("Compiling kernels; later runs reuse them.")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _SayOnce())
