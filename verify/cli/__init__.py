"""The command line: a thin layer over the public functions. Only the module of the command being run is loaded."""

import argparse
import errno
import io
import json
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import TextIO

from verify.collector import collect_rarely
from verify.errors import InputError, is_out_of_memory

COMMANDS = {
    "equiv": "prove or refute that two machines give the same outputs",
    "delay": "find the least computation delay between two machines",
    "compile": "translate a network to a program, or a program to a network",
    "convert": "write a machine in another file format",
    "nary": "learn logic from data with n-ary activations, and read it off",
    "replay": "run a counterexample again, and explain it",
    "suite": "run regression suites",
    "check": "check a certificate of equivalence",
    "export": "write a pair as a problem for another solver",
    "run": "simulate a machine on given inputs",
    "show": "describe a machine",
    "bits": "encode or decode a number",
}
BAD_INPUT, OUT_OF_MEMORY, INTERNAL_ERROR, INTERRUPTED, BROKEN_PIPE = 2, 3, 4, 130, 141
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(argv: Sequence[str] | None = None) -> int:
    """Never raises: Python would exit 1, which means "different"."""
    argv = sys.argv[1:] if argv is None else list(argv)
    # Nothing here uses BLAS, and starting its threads slows the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser(argv).parse_args(argv)
        code: int = arguments.execute(arguments)
        sys.stdout.flush()
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else BAD_INPUT
    except InputError as error:
        return _fail(argv, str(error), BAD_INPUT)
    except KeyboardInterrupt:
        return _fail(argv, "interrupted", INTERRUPTED)
    except BrokenPipeError:
        _discard(sys.stdout)
        return BROKEN_PIPE
    except Exception as error:
        if is_out_of_memory(error):
            return _fail(argv, "out of memory", OUT_OF_MEMORY)
        if isinstance(error, OSError) and error.errno in _DISK_IS_FULL:
            _discard(sys.stdout)
            return _fail(argv, f"the output cannot be written: {error.strerror}", BAD_INPUT)
        _say(traceback.format_exc().rstrip(), sys.stderr)
        return _fail(argv, f"internal error, so there is no verdict: {error}", INTERNAL_ERROR)
    return code


def _fail(argv: Sequence[str], message: str, code: int) -> int:
    _say(f"verify: {message}", sys.stderr)
    if "--json" in argv:
        _say(json.dumps({"error": message}), sys.stdout)
    return code


def _say(text: str, stream: TextIO) -> None:
    """The exit code matters more than a message that has nowhere to go."""
    try:
        print(text, file=stream, flush=True)
    except OSError:
        _discard(stream)


def _discard(stream: TextIO) -> None:
    """Or Python's own flush at exit would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    description = "Equivalence of floating-point neural networks and Boolean programs, bit for bit."
    parser = argparse.ArgumentParser(prog="verify", description=description)
    # Looking the version up costs start-up time.
    version = import_module("importlib.metadata").version("bnl-verify") if "--version" in argv else ""
    parser.add_argument("--version", action="version", version=f"verify {version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in argv[:1]:
            module = import_module(f"verify.cli.{name}")
            command.description = module.__doc__
            command.set_defaults(execute=module.execute)
            module.configure(command)
    return parser
