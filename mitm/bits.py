"""Single-instruction bit operations on uint64, for use inside kernels."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

# Callers leave out an intrinsic's first parameter, which a type checker cannot know.
typeless_intrinsic: Callable[[Any], Any] = intrinsic


@typeless_intrinsic
def popcount(_typing: Any, _word: Any) -> Any:
    """The number of set bits."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@typeless_intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    """The index of the lowest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), emit
