"""Machine operations for kernels: values side by side in registers, prefetching, bit counts.

LLVM does not vectorise a loop over a few classes, nor keep its sums in registers. These
operations work lane by lane, so they give what the plain loop would, on any CPU.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 8
RUN = 8 * LANES  # As many as the registers can hold while they are summed.
LINE = 16  # Floats in a cache line.
MASK = 64  # Bits in a mask.
BLOCK = MASK  # Bytes that are tested or copied at once.

_BYTES = ir.VectorType(ir.IntType(8), BLOCK)
_FLOATS = types.float32[::1]
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, size: int) -> None:
        super().__init__(f"Vector{size}")
        self.size = size

    @property
    def machine(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.size)


_LANES, _RUN = _VectorType(LANES), _VectorType(RUN)
register_model(_VectorType)(lambda owner, kind: models.PrimitiveModel(owner, kind, kind.machine))


def _address(context: Any, builder: Any, vector: Any, array: Any, place: Any) -> Any:
    kind = types.uint8[::1] if vector is _BYTES else _FLOATS
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), vector.as_pointer())


def _in_every_lane(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _load_block(context: Any, builder: Any, array: Any, place: Any) -> Any:
    return builder.load(_address(context, builder, _BYTES, array, place), typ=_BYTES, align=1)


def _loading(kind: _VectorType) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        address = _address(context, builder, kind.machine, *arguments)
        return builder.load(address, typ=kind.machine, align=4)

    return kind(_FLOATS, types.int64), build


@_operation
def load(_: Any, array: Any, place: Any) -> Any:
    """`array[place : place + LANES]`, all of which must exist."""
    return _loading(_LANES)


@_operation
def load_run(_: Any, array: Any, place: Any) -> Any:
    return _loading(_RUN)


@_operation
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_: _LANES.machine(None)


@_operation
def zeros_run(_: Any) -> Any:
    return _RUN(), lambda *_: _RUN.machine(None)


@_operation
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        address = _address(context, builder, lanes.machine, *arguments[:2])
        builder.store(arguments[2], address, align=4)

    return types.none(_FLOATS, types.int64, lanes), build


@_operation
def repeated(_: Any, value: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return _in_every_lane(builder, _LANES.machine, arguments[0])

    return _LANES(types.float32), build


@_operation
def add(_: Any, some: Any, other: Any) -> Any:
    return some(some, some), lambda _, builder, __, arguments: builder.fadd(*arguments)


@_operation
def add_scaled(_: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """`total + scale * lanes`."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        scales = _in_every_lane(builder, lanes.machine, arguments[1])
        return builder.fadd(arguments[0], builder.fmul(scales, arguments[2]))

    return lanes(lanes, types.float32, lanes), build


@_operation
def maximum(_: Any, some: Any, other: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return some(some, some), build


@_operation
def largest_lane(_: Any, lanes: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind, name = ir.FunctionType(ir.FloatType(), [lanes.machine]), "llvm.vector.reduce.fmax"
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{lanes.size}f32")
        return builder.call(reduce, arguments, fastmath=("nnan",))

    return types.float32(lanes), build


@_operation
def exceeding(_: Any, lanes: Any, threshold: Any) -> Any:
    """A bit for each lane, the first lowest."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        limits = _in_every_lane(builder, lanes.machine, arguments[1])
        above = builder.fcmp_ordered(">", arguments[0], limits)
        return builder.zext(builder.bitcast(above, ir.IntType(lanes.size)), ir.IntType(64))

    return types.uint64(lanes, types.float32), build


@_operation
def bytes_between(_: Any, array: Any, place: Any, low: Any, high: Any) -> Any:
    """A bit for each of `array[place : place + BLOCK]`, the first lowest. Both bounds count."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        block = _load_block(context, builder, *arguments[:2])
        low, high = (_in_every_lane(builder, _BYTES, bound) for bound in arguments[2:])
        within = builder.icmp_unsigned("<=", builder.sub(block, low), builder.sub(high, low))
        return builder.bitcast(within, ir.IntType(BLOCK))

    return types.uint64(array, types.int64, types.uint8, types.uint8), build


@_operation
def copy_block(_: Any, source: Any, begin: Any, target: Any, place: Any) -> Any:
    """`target[place : place + BLOCK] = source[begin : begin + BLOCK]`, all of which must exist."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        block = _load_block(context, builder, *arguments[:2])
        builder.store(block, _address(context, builder, _BYTES, *arguments[2:]), align=1)

    return types.none(source, types.int64, target, types.int64), build


@_operation
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to load `array[place]` into the cache. A place out of bounds does no harm."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.none(array, types.int64), build


@_operation
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@_operation
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.uint64), build
