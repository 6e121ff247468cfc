"""Every use of a library's private interface. tests/test_internals.py watches each."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

BARE_CODE = {"_nrt": False, "no_cfunc_wrapper": True}
"""Numba's reference counting costs more than splitting a small node. C calls no kernel."""


def load_without_compiler(dispatcher: Any) -> None:
    """Numba imports its whole compiler before it reads a cache."""
    from numba.core.runtime import rtsys  # late, as planning imports this module

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    dispatcher._cache.load_overload = load


def linked_only() -> type:
    """A compiler for functions that are only ever merged into others.

    Numba would optimise each and make machine code of it, again at every level of the calls.
    """
    from numba.core import codegen, compiler  # late, as planning imports this module

    class Library(codegen.JITCodeLibrary):
        def _optimize_functions(self, module: Any) -> None:
            module.data_layout = self._codegen._data_layout
            for function in (each for each in module.functions if not each.is_declaration):
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)

        def _optimize_final_module(self) -> None:
            self._shared_module = self._final_module.clone()
            linkages = (
                (self._shared_module, "linkonce_odr"),
                (self._final_module, "available_externally"),
            )
            for module, linkage in linkages:
                for function in module.functions:
                    if not function.is_declaration:
                        function.linkage = linkage

    class Compiler(compiler.Compiler):
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            self.state.library = Library(self.state.targetctx.codegen(), function.__qualname__)
            return super().compile_extra(function)

    return Compiler


def wrap_compile(dispatcher: Any, wrapper: Callable[[Callable[[], object]], object]) -> None:
    """Numba has no hook around the step in which a first call loads or compiles its code."""
    original = dispatcher.compile
    dispatcher.compile = lambda signature: wrapper(partial(original, signature))


def cancel_idle_timers() -> None:
    """Snakemake's scheduler leaves timers behind, and Python would wait a second for them."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
