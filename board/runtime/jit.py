"""The decorators that every numba kernel uses.

The cache does not notice edits to a kernel in another file that a cached kernel calls. After such
an edit, delete the `__pycache__` folders.
"""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from e2exact.board.runtime.errors import warn
from e2exact.board.runtime.stopwatch import STOPWATCH

Function = TypeVar("Function", bound=Callable[..., Any])


# Each wrapper, by which Python or C could call a function, takes about as long to compile as it.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True}
# Without reference counts, so such a function may not allocate.
_HOT: dict[str, Any] = {**_OPTIONS, "_nrt": False, "forceinline": True}


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. The kernel releases the GIL."""
    return cast(Function, cached(numba.njit(**_OPTIONS)(function)))


def subroutine(function: Function) -> Function:
    """A part of kernels, and cached with them. Python must not call it."""
    return cast(Function, numba.njit(**_OPTIONS, **_INNER)(function))


def hot(function: Any) -> Any:
    """A `kernel` that may not allocate, and counts no references."""
    return cached(numba.njit(**_HOT)(function))


def hot_subroutine(function: Any) -> Any:
    return numba.njit(**_HOT, **_INNER)(function)


def cached(dispatcher: Any) -> Any:
    """Keep the compiled code on disk if that can be written, and else do without."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return dispatcher
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _warn_once()
        return dispatcher
    save = dispatcher._cache.save_overload

    def try_to_save(*arguments: Any) -> None:
        try:
            save(*arguments)
        except OSError:
            _warn_once()

    dispatcher._cache.save_overload = try_to_save
    return dispatcher


@functools.cache
def _warn_once() -> None:
    warn("compiled kernels cannot be kept; set NUMBA_CACHE_DIR to a writable folder with room")


def inlined(function: Function) -> Function:
    """A helper of kernels, copied into its callers so that passing it arrays costs nothing."""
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
