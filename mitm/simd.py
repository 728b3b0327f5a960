"""Masks of 256 or 1,024 bits in vector registers, bit counts, and unchecked access to memory.

Most functions here are numba *intrinsics*, which only kernels can call. An intrinsic's body runs
while its caller is compiled. It returns the types of the call, and a function that emits the LLVM
instructions. LLVM lowers the vectors to whatever the processor has: AVX2, NEON or plain words.

Offsets count bytes from the start of a contiguous array, and nothing checks them.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

PLANE_BITS = 256
PLANE_BYTES = 32

Bytes = NDArray[np.uint8]
Records = NDArray[np.void]
# A mask exists only inside kernels, so Python has no type for it.
Mask = Any
# Numba tests a signed index for being negative, which slows a loop down. An unsigned one it trusts.
unsigned = np.uint64

# Callers leave out an intrinsic's first parameter, which a type checker cannot know.
typeless_intrinsic: Callable[[Any], Any] = intrinsic

_WORD = ir.IntType(64)


class _MaskType(types.Type):
    def __init__(self, words: int) -> None:
        super().__init__(name=f"mask{64 * words}")
        self.words = words

    @property
    def vector(self) -> Any:
        return ir.VectorType(_WORD, self.words)


# A wide mask is four masks side by side.
_MASK, _WIDE_MASK = _MaskType(4), _MaskType(16)
register_model(_MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def round_up(number: int, unit: int) -> int:
    """Return the least multiple of `unit` that is not below `number`."""
    return (number + unit - 1) // unit * unit


def aligned_empty(size: int) -> Bytes:
    """Allocate bytes that start on a cache line, so that no mask straddles two."""
    spare = np.empty(size + 64, np.uint8)
    shift = -spare.ctypes.data % 64
    return spare[shift : shift + size]


def aligned(array: Bytes) -> Bytes:
    """Return a copy that starts on a cache line."""
    copy = aligned_empty(array.size).reshape(array.shape)
    copy[...] = array
    return copy


def pack_planes(flags: NDArray[np.bool_]) -> Bytes:
    """Pack `flags[mask, bit]` into bytes that are indexed `[plane, mask, byte]`."""
    packed = np.packbits(flags, axis=1, bitorder="little")
    return packed.reshape(len(flags), -1, PLANE_BYTES).transpose(1, 0, 2)


@typeless_intrinsic
def popcount(_typing: Any, _word: Any) -> Any:
    """Count the set bits of a 64-bit word."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


@typeless_intrinsic
def lowest_bit(_typing: Any, _word: Any) -> Any:
    """Return the index of the lowest set bit of a word that is not zero."""

    def emit(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), emit


def _call(builder: Any, name: str, returns: Any, argument: Any) -> Any:
    """Emit a call of one of LLVM's own functions."""
    kind = ir.FunctionType(returns, [argument.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [argument])


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    """Emit a pointer to a `target`, from a call's first two arguments: an array and an offset."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    start = builder.bitcast(data, ir.IntType(8).as_pointer())
    return builder.bitcast(builder.gep(start, [arguments[1]]), target.as_pointer())


@typeless_intrinsic
def load(_typing: Any, array: Any, _offset: Any) -> Any:
    """Read the mask at this offset."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _MASK.vector), align=1)

    return _MASK(array, types.int64), emit


@typeless_intrinsic
def load_wide(_typing: Any, array: Any, _offset: Any) -> Any:
    """Read the wide mask at this offset."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, _WIDE_MASK.vector)
        return builder.load(address, align=1)

    return _WIDE_MASK(array, types.int64), emit


@typeless_intrinsic
def four_times(_typing: Any, _mask: Any) -> Any:
    """Return the wide mask that holds four copies of this mask."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        choice = ir.Constant(ir.VectorType(ir.IntType(32), 16), [0, 1, 2, 3] * 4)
        return builder.shuffle_vector(arguments[0], arguments[0], choice)

    return _WIDE_MASK(_MASK), emit


@typeless_intrinsic
def store(_typing: Any, array: Any, _offset: Any, mask: Any) -> Any:
    """Write a mask at this offset."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, mask.vector)
        builder.store(arguments[2], address, align=1)

    return types.none(array, types.int64, mask), emit


@typeless_intrinsic
def peek(_typing: Any, array: Any, _offset: Any, kind: Any) -> Any:
    """Read the integer of type `kind` at this offset, widened to int64."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target = context.get_value_type(kind.instance_type)
        value = builder.load(_address(context, builder, signature, arguments, target), align=1)
        return context.cast(builder, value, kind.instance_type, types.int64)

    return types.int64(array, types.int64, kind), emit


@typeless_intrinsic
def poke(_typing: Any, array: Any, _offset: Any, kind: Any, _value: Any) -> Any:
    """Write an int64, cut to type `kind`, at this offset."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[3], types.int64, kind.instance_type)
        builder.store(value, _address(context, builder, signature, arguments, value.type), align=1)

    return types.none(array, types.int64, kind, types.int64), emit


@typeless_intrinsic
def occupied_words(_typing: Any, mask: Any) -> Any:
    """Return a bit for each of the mask's 64-bit words that is not zero."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], ir.Constant(mask.vector, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(mask.words)), _WORD)

    return types.int64(mask), emit


@typeless_intrinsic
def mask_popcount(_typing: Any, _mask: Any) -> Any:
    """Count the set bits of a mask."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = _MASK.vector
        counts = _call(builder, "llvm.ctpop.v4i64", vector, arguments[0])
        return _call(builder, "llvm.vector.reduce.add.v4i64", _WORD, counts)

    return types.int64(_MASK), emit


def _unequal(builder: Any, words: Any) -> Any:
    """Emit a comparison of two words, whose result has a bit for each byte that differs."""
    left, right = (builder.bitcast(word, ir.VectorType(ir.IntType(8), 8)) for word in words)
    flags = builder.bitcast(builder.icmp_unsigned("!=", left, right), ir.IntType(8))
    return builder.zext(flags, _WORD)


@typeless_intrinsic
def unequal_bytes(_typing: Any, _left: Any, _right: Any) -> Any:
    """Return a bit for each of the eight bytes in which two words differ."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return _unequal(builder, arguments)

    return types.int64(types.int64, types.int64), emit


@typeless_intrinsic
def differing_bytes(_typing: Any, _left: Any, _right: Any) -> Any:
    """Count the bytes in which two words differ."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(_unequal(builder, arguments))

    return types.int64(types.int64, types.int64), emit


@typeless_intrinsic
def prefetch(_typing: Any, array: Any, _offset: Any) -> Any:
    """Ask the processor to fetch the memory at this offset, which is about to be read."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = flag(0), flag(3), flag(1)
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return types.none(array, types.int64), emit


@typeless_intrinsic
def opaque(_typing: Any, _value: Any) -> Any:
    """Return the same integer, passed through an empty piece of assembly that hides its origin.

    That stops LLVM from keeping a pointer for each use of it, or from turning it into a branch.
    """

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.asm(ir.FunctionType(_WORD, [_WORD]), "", "=r,0", arguments, False)

    return types.int64(types.int64), emit


@typeless_intrinsic
def keep_apart(_typing: Any) -> Any:
    """Forbid LLVM to inline the calling `hot_loop`, so that it has all the registers to itself."""

    def emit(_context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        builder.function.attributes.add("noinline")

    return types.none(), emit


def _define_operator(symbol: Any, instruction: str) -> None:
    """Make an operator on two masks compile to the LLVM instruction of this name."""

    def result_type(left: Any, right: Any) -> Any:
        return left if left == right and isinstance(left, _MaskType) else None

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    type_callable(symbol)(lambda _context: result_type)
    lower_builtin(symbol, _MaskType, _MaskType)(emit)


_define_operator(operator.and_, "and_")
_define_operator(operator.or_, "or_")
_define_operator(operator.xor, "xor")
