"""The `verify` process. It never exits 1, which means "different", unless that is the verdict."""

import ctypes
import gc
import sys

from verify.cli import INTERNAL_ERROR, main


def launch() -> int:
    # OpenBLAS and LLVM call exit(1) when they get no memory, past every handler of Python's.
    _exit_with(INTERNAL_ERROR)
    _exit_with(code := main())
    # Or Python would spend a tenth of a second on collecting what the system is about to free.
    gc.freeze()
    return code


def _exit_with(code: int) -> None:
    """Have C's `exit` end with this code, whichever it is given. The latest call wins."""
    if sys.platform == "linux":
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(code), None)


if __name__ == "__main__":
    sys.exit(launch())
