"""Machine code for this processor from LLVM assembly."""

import ctypes
from collections.abc import Sequence
from typing import Any

import llvmlite.binding as llvm


def vector_words() -> int:
    """How many 64-bit words this processor's widest vector is taken to hold."""
    return 8 if llvm.get_host_cpu_features().get("avx512f") else 4


class Kernel:
    """The function `@kernel` of a module, which returns an i64. A call releases the GIL."""

    def __init__(self, assembly: str, argument_types: Sequence[Any], *, optimises: bool = True) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        machine = llvm.Target.from_default_triple().create_target_machine(cpu, features, opt=int(optimises), jit=True)
        # The engine owns the code, so it must live as long as the function.
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(assembly), machine)
        self._engine.finalize_object()
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *argument_types)
        self._function = signature(self._engine.get_function_address("kernel"))

    def __call__(self, *arguments: int) -> int:
        return int(self._function(*arguments))
