"""Prove or refute that two machines give the same outputs for every input."""

import json
from argparse import ArgumentParser, Namespace
from typing import get_args

from verify.api.equivalence import DEFAULT_TIMEOUT, equiv
from verify.cli.pairing import add_pair_arguments, pair_options
from verify.cli.progress import progress_line
from verify.report.result import Verdict
from verify.report.verdict import verdict_json, verdict_text
from verify.solvers import Backend

EXIT_CODES = {Verdict.EQUIVALENT: 0, Verdict.BOUNDED: 0, Verdict.DIFFERENT: 1, Verdict.UNKNOWN: 3, Verdict.VACUOUS: 3}


def configure(parser: ArgumentParser) -> None:
    add_pair_arguments(parser)
    add = parser.add_argument
    add("--bound", type=int, metavar="K", help="claim only the outputs that either side gives by round K")
    add("--timeout", type=float, default=DEFAULT_TIMEOUT, metavar="S", help="seconds, or inf (default: %(default)g)")
    add("--solver", choices=get_args(Backend), default="sat", help="z3 is slower, and brings its own floating point")
    add("--jobs", type=int, metavar="N", help="how many cores to use (default: all)")
    add("--certificate", metavar="FILE", help="write the proof to a file that `verify check` can check")
    add("--json", action="store_true", help="print the result as one JSON object")
    parser.epilog = "Exit codes: 0 equivalent or bounded, 1 different, 2 bad input, 3 unknown or vacuous, 4 our fault."


def execute(arguments: Namespace) -> int:
    with progress_line() as progress:
        result = equiv(
            arguments.first,
            arguments.second,
            bound=arguments.bound,
            timeout=arguments.timeout,
            solver=arguments.solver,
            jobs=arguments.jobs,
            certificate=arguments.certificate,
            progress=progress,
            **pair_options(arguments),
        )
    print(json.dumps(verdict_json(result)) if arguments.json else verdict_text(result))
    return EXIT_CODES[result.verdict]
