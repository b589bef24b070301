"""Reading machines from files: a module per format."""

import os
from collections.abc import Callable
from pathlib import Path

from verify.errors import InputError
from verify.files.network import parse_network
from verify.files.program import parse_program
from verify.files.text import read_text
from verify.model.machine import Machine
from verify.model.wording import printable

__all__ = ["load", "parse_network", "parse_program"]

_READERS: dict[str, Callable[[str, str], Machine]] = {".json": parse_network, ".bnl": parse_program}


def load(path: str | os.PathLike[str]) -> Machine:
    """The network or program in a file. Its suffix says which."""
    source = printable(os.fspath(path))
    reader = _READERS.get(Path(path).suffix.lower())
    if reader is None:
        raise InputError("expected a network (a file ending in .json) or a program (.bnl)", source)
    return reader(read_text(path), source)
