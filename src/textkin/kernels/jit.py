"""The one policy for compiling kernels."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from textkin.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath: a reordered sum would make a row's scores depend on memory alignment.
# No `_nrt`: kernels allocate nothing, so counting references would only cost time.
# No rewrites: they serve array expressions, which allocate.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False, "no_rewrites": True}


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    """Optimised once. Numba's two earlier rounds only serve to prune reference counts."""

    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # It only unpacks the arguments, but is long.
            for function in module.functions:
                if not function.is_declaration:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False
        builder = binding.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _HelperCode(_KernelCode):
    """Becomes machine code only as part of each kernel that calls it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> "_HelperCode":
        """Numba asks for it only to call `set_env`."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass


class _KernelCompiler(Compiler):  # type: ignore[misc]
    code = _KernelCode

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_KernelCompiler):
    code = _HelperCode


def kernel(function: Function) -> Function:
    """Compile at the first call, cache on disk, and run without the GIL. No bounds are checked."""
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No cache folder is writable: compile in each process instead.
        dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A helper that only kernels may call. Inlining saves passing its arrays."""
    register_jitable(forceinline=True, pipeline_class=_HelperCompiler, **_OPTIONS)(function)
    return function


def is_kernel(function: Any) -> bool:
    compiler = getattr(function, "_compiler", None)
    return getattr(compiler, "pipeline_class", None) is _KernelCompiler
