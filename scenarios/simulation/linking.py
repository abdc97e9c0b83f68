"""Compiling what kernels call only as far as LLVM's intermediate code, which takes a third off the wait.

Left alone, Numba gives each function that a kernel calls its own wrappers, optimises it and turns it into
machine code, and then links it into its caller, which does all that again. Here only the kernel that Python
calls takes those steps, once, for everything in it. This rests on private parts of Numba, so a release that
has not been tried compiles in the usual way.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import codegen, compiler, registry, types
from numba.extending import register_jitable

_CONFIG: Any = numba.config
_APPLIES = (0, 60) <= numba.version_info.short <= (0, 68) and not _CONFIG.DISABLE_JIT


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """As `numba.njit`."""
    return _Kernel(function, {}, options) if _APPLIES else numba.njit(**options)(function)


def jitable(function: Any, **options: Any) -> Any:
    """As `register_jitable`: kernels compile the function, and Python runs it as it is."""
    options = {"fastmath": False, **options}  # it would otherwise follow whichever caller came first
    if not _APPLIES:
        return register_jitable(**options)(function)
    _give_callee(function, function, options)
    return function


def _give_callee(owner: Any, function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Numba asks whatever a kernel calls for its `_numba_type_`, which holds only a weak reference."""
    bare = {"nopython": True, "no_cfunc_wrapper": True, "no_cpython_wrapper": True}
    owner._callee = _Callee(function, {}, options | bare, _CalleeCompiler)
    owner._numba_type_ = types.Dispatcher(owner._callee)


class _Kernel(registry.CPUDispatcher):
    """Python calls this one, and other kernels its `_callee`."""

    _numba_type_: Any = None  # in place of Numba's property

    def __init__(self, function: Callable[..., Any], local_types: Any, options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options | {"nopython": True, "no_cfunc_wrapper": True})
        _give_callee(self, function, options)

    def add_overload(self, cres: Any) -> None:
        """Only now do the callees have an address for their Python constants, which `print` needs."""
        for environment in cres._find_referenced_environments():
            cres.library.codegen.set_env(environment.env_name, environment)
        super().add_overload(cres)


class _Callee(registry.CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile it again for each constant that it is given."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


class _CalleeCompiler(compiler.Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _Linkable(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Linkable(codegen.JITCodeLibrary):
    """Code that can be linked into other code, but has no address of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        return _NoAddresses(self._codegen)


class _NoAddresses:
    """Numba's code generator, except that it stores nothing at a function's address."""

    def __init__(self, generator: Any) -> None:
        self._generator = generator

    def __getattr__(self, name: str) -> Any:
        return getattr(self._generator, name)

    def set_env(self, name: str, environment: Any) -> None:
        pass
