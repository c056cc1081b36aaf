"""Machine operations for kernels: eight floats in one register, prefetching, bit counts.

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

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FLOATS = types.float32[::1]
_operation: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_TYPE = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, array: Any, place: Any) -> Any:
    data = context.make_array(_FLOATS)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [place]), _VECTOR.as_pointer())


def _in_every_lane(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation
def load(_: Any, array: Any, place: Any) -> Any:
    """`array[place : place + LANES]`, all of which must exist."""

    def build(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), typ=_VECTOR, align=4)

    return _TYPE(_FLOATS, types.int64), build


@_operation
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, *arguments[:2]), align=4)

    return types.none(_FLOATS, types.int64, _TYPE), build


@_operation
def add_scaled(_: Any, total: Any, scale: Any, lanes: Any) -> Any:
    """`total + scale * lanes`."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        total, scale, lanes = arguments
        return builder.fadd(total, builder.fmul(_in_every_lane(builder, scale), lanes))

    return _TYPE(_TYPE, types.float32, _TYPE), build


@_operation
def maximum(_: Any, some: Any, other: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _TYPE(_TYPE, _TYPE), build


@_operation
def exceeding(_: Any, lanes: Any, threshold: Any) -> Any:
    """A bit for each lane, the first lowest."""

    def build(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        above = builder.fcmp_ordered(">", arguments[0], _in_every_lane(builder, arguments[1]))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(64))

    return types.uint64(_TYPE, types.float32), build


@_operation
def zeros(_: Any) -> Any:
    return _TYPE(), lambda *_: _VECTOR(None)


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
