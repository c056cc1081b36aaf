"""Machine operations for kernels: floats side by side in registers, prefetching, bit counts.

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


def _address(context: Any, builder: Any, kind: _VectorType, array: Any, place: Any) -> Any:
    data = context.make_array(_FLOATS)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), kind.machine.as_pointer())


def _in_every_lane(builder: Any, kind: _VectorType, value: Any) -> Any:
    first = builder.insert_element(kind.machine(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.size)(None))


def _loading(kind: _VectorType) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, kind, *arguments), typ=kind.machine, align=4)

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
        builder.store(arguments[2], _address(context, builder, lanes, *arguments[:2]), align=4)

    return types.none(_FLOATS, types.int64, lanes), build


@_operation
def add_scaled(_: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """`total + scale * lanes`."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        scales = _in_every_lane(builder, lanes, arguments[1])
        return builder.fadd(arguments[0], builder.fmul(scales, arguments[2]))

    return lanes(lanes, types.float32, lanes), build


@_operation
def maximum(_: Any, some: Any, other: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return some(some, some), build


@_operation
def exceeding(_: Any, lanes: Any, threshold: Any) -> Any:
    """A bit for each lane, the first lowest."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        limits = _in_every_lane(builder, lanes, arguments[1])
        above = builder.fcmp_ordered(">", arguments[0], limits)
        return builder.zext(builder.bitcast(above, ir.IntType(lanes.size)), ir.IntType(64))

    return types.uint64(lanes, types.float32), build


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
