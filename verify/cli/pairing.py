"""The arguments of every command that takes two machines."""

from argparse import ArgumentParser, Namespace

from verify.api.pairs import PairOptions
from verify.errors import InputError
from verify.model.wording import quoted


def add_pair_arguments(parser: ArgumentParser) -> None:
    """The two files arrive as `first` and `second`."""
    parser.add_argument("first", metavar="A", help="a network (.json) or a program (.bnl)")
    parser.add_argument("second", metavar="B", help="the machine to compare it with")
    group = parser.add_argument_group("how the ports correspond")
    group.add_argument("--numbers", metavar="FORMAT", help="read two programs' bits as numbers of this format")
    group.add_argument("--binary", action="store_true", help="give two networks only the inputs 0 and 1")
    group.add_argument("--pair", choices=("name", "position"), help="pair the ports by name or by position")
    group.add_argument(
        "--map", action="append", default=[], metavar="a=b", help="pair port a of A with port b of B; may repeat"
    )


def pair_options(arguments: Namespace) -> PairOptions:
    renames: dict[str, str] = {}
    for text in arguments.map:
        old, _, new = (part.strip() for part in text.partition("="))
        if not (old and new):
            raise InputError(f"--map {quoted(text)}: expected a port of A, then =, then a port of B")
        if renames.setdefault(old, new) != new:
            raise InputError(f"--map pairs {quoted(old)} with both {quoted(renames[old])} and {quoted(new)}")
    return PairOptions(numbers=arguments.numbers, binary=arguments.binary, pair=arguments.pair, renames=renames)
