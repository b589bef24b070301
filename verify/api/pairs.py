"""From two files or machines to the correspondence of their ports."""

import os
from collections.abc import Mapping
from typing import TypedDict, Unpack

from bitblast.formats import Format
from verify.files import load
from verify.files.numerals import parse_format
from verify.model.correspondence import Correspondence
from verify.model.machine import Machine
from verify.model.pairing import pair_ports
from verify.model.port_names import PairBy

Source = str | os.PathLike[str] | Machine
"""A machine, or the path of its file."""


class PairOptions(TypedDict, total=False):
    numbers: str | Format | None
    """Read two programs' bits as numbers of this format."""
    binary: bool
    """Give two networks only 0 and 1."""
    pair: PairBy | None
    """Pair the ports by "name" or by "position"."""
    renames: Mapping[str, str]
    """Names of the first machine's ports, each with its partner's name in the second."""


def load_pair(first: Source, second: Source, **options: Unpack[PairOptions]) -> Correspondence:
    if unknown := options.keys() - PairOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    numbers = options.get("numbers")
    return pair_ports(
        machine_of(first),
        machine_of(second),
        numbers=parse_format(numbers) if isinstance(numbers, str) else numbers,
        binary=options.get("binary", False),
        pair=options.get("pair"),
        renames=options.get("renames", {}),
    )


def machine_of(source: Source) -> Machine:
    return source if isinstance(source, Machine) else load(source)
