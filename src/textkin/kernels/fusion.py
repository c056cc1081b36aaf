"""Joins steps into machine code that calls their kernels with the arguments written into it.

Numba unpacks every array again at each call, which is most of the time that a short text takes.
"""

import ctypes
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir

from textkin.kernels.jit import is_kernel
from textkin.kernels.steps import Step, When

_WORD = ir.IntType(64)


def fused(steps: Iterable[Step]) -> list[Step]:
    """Steps with the same effect: one for each run of kernels. This takes some milliseconds."""
    joined: list[Step] = []
    waiting: list[Step] = []
    for step in steps:
        if isinstance(step, When):
            joined.append(When(_join([*waiting, step.test]), step.then))
            waiting = []
        elif isinstance(step, partial) and is_kernel(step.func):
            waiting.append(step)
        else:
            joined += [_join(waiting), step] if waiting else [step]
            waiting = []
    return [*joined, _join(waiting)] if waiting else joined


def _join(kernels: Sequence[Any]) -> Step:
    """One step that calls them all, and returns the last one's result if that is an integer."""
    module = ir.Module()
    builder = ir.IRBuilder(
        ir.Function(module, ir.FunctionType(_WORD, []), "run").append_basic_block()
    )
    result = _WORD(0)
    for bound in kernels:
        result = _call(builder, bound)
    builder.ret(builder.zext(result, _WORD) if isinstance(result.type, ir.IntType) else _WORD(0))

    target = binding.Target.from_triple(binding.get_process_triple())
    engine = binding.create_mcjit_compiler(
        binding.parse_assembly(str(module)),
        target.create_target_machine(opt=0, jit=True),
    )
    engine.finalize_object()
    step = ctypes.PYFUNCTYPE(ctypes.c_int64)(engine.get_function_address("run"))  # Keeps the GIL.
    vars(step)["owners"] = engine, kernels  # Of the code and the arrays that it points to.
    return step


def _call(builder: Any, bound: Any) -> Any:
    """By Numba's convention: a place for the result, one for an error, and then plain values."""
    types = tuple(map(numba.typeof, bound.args))
    bound.func.compile(types)
    compiled = bound.func.overloads[types]
    convention = compiled.target_context.call_conv
    function = convention.get_function_type(compiled.signature.return_type, types)
    result, error = (builder.alloca(kind.pointee) for kind in function.args[:2])
    values = [
        _WORD(value).inttoptr(kind) if isinstance(kind, ir.PointerType) else kind(value)
        for kind, value in zip(function.args[2:], _plain_values(bound.args), strict=True)
    ]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)
    builder.call(builder.inttoptr(_WORD(address), function.as_pointer()), [result, error, *values])
    return builder.load(result)


def _plain_values(argument: Any) -> Iterator[int | float]:
    if isinstance(argument, np.ndarray):
        yield from (0, 0, argument.size, argument.itemsize, argument.ctypes.data)  # No owners.
        yield from (*argument.shape, *argument.strides)
    elif isinstance(argument, tuple):
        for item in argument:
            yield from _plain_values(item)
    else:
        yield float(argument) if isinstance(argument, float | np.floating) else int(argument)
