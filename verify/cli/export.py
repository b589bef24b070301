"""Write a pair as a problem for another solver: the formula of a bound as DIMACS or SMT-LIB, or the product of the two
machines as an AIGER safety problem. Prints what the solver's answer will show."""

import sys
from argparse import ArgumentParser, Namespace
from typing import get_args

from verify.api.exporting import ExportFormat, export
from verify.cli.pairing import add_pair_arguments, pair_options


def configure(parser: ArgumentParser) -> None:
    add_pair_arguments(parser)
    parser.add_argument("--format", required=True, choices=get_args(ExportFormat))
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="where to write the problem")
    parser.add_argument(
        "--bound", type=int, metavar="K", help="claim the outputs of rounds 0 to K; dimacs and smt2 need it"
    )
    parser.add_argument(
        "--steps", type=int, metavar="N", help="dimacs, smt2: how far to unroll if output rounds depend on the input"
    )
    parser.add_argument(
        "--patience", type=int, metavar="D", help="aiger: also fail if a side waits more than D rounds for the other"
    )


def execute(arguments: Namespace) -> int:
    meaning = export(
        arguments.first,
        arguments.second,
        arguments.output,
        format=arguments.format,
        bound=arguments.bound,
        steps=arguments.steps,
        patience=arguments.patience,
        **pair_options(arguments),
    )
    # The file itself may be standard output.
    print(meaning, file=sys.stderr)
    return 0
