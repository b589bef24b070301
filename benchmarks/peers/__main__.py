"""Run verify and other provers on the same pairs under one time limit, and print the comparison as Markdown."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.abc_tool import add_abc_argument
from benchmarks.cases import Case, add_case_arguments, chosen_cases
from benchmarks.measurements import Measurement, measure_verify, seconds_argument
from benchmarks.peers.comparison import is_right, report
from benchmarks.peers.results import Results
from benchmarks.peers.tools import OURS, PEERS, Problem, Tool, measure_peers
from benchmarks.processes import stop_on_signals
from verify.errors import InputError
from verify.workers import available_cores


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    cases = chosen_cases(parser, arguments.folders, arguments.only)
    try:
        results = Results(arguments.results)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        parser.error(f"{arguments.results} is no file of results: {error}")
    if not arguments.table:
        stop_on_signals()
        try:
            _measure(cases, results, arguments)
        except InputError as error:
            parser.error(str(error))
    print(report(results, cases))
    ours = [(case, tool, results.get(case, tool)) for case in cases for tool in OURS.values()]
    return 0 if all(each and is_right(case, tool, each) for case, tool, each in ours) else 1


def _parser() -> ArgumentParser:
    epilog = "The exit code is 1 unless verify gave every case its verdict."
    parser = ArgumentParser(prog="python -m benchmarks.peers", description=__doc__, epilog=epilog)
    add, names = parser.add_argument, [peer.name for peer in PEERS]
    add_case_arguments(parser)
    add("--limit", type=seconds_argument, default=600, metavar="S", help="seconds for each run (default: %(default)s)")
    add("--peers", nargs="*", choices=names, default=names, help="these peers only; with no name, only verify runs")
    text = "run N peers at once, though none beside verify"
    add("--parallel", type=int, choices=range(1, available_cores() + 1), default=1, metavar="N", help=text)
    add("--results", type=Path, metavar="FILE", help="keep the measurements here, and repeat none that it holds")
    add("--again", action="store_true", help="measure verify again even if the results hold it")
    add("--table", action="store_true", help="measure nothing, and print what the results hold")
    add_abc_argument(parser)
    return parser


def _measure(cases: Sequence[Case], results: Results, arguments: Namespace) -> None:
    limit, abc = arguments.limit, arguments.abc

    def record(case: Case, tool: Tool, measurement: Measurement) -> None:
        results.add(case, tool, measurement)
        print(f"{case.name}, {tool.name}: {measurement.answer} after {measurement.seconds:.2f} s", file=sys.stderr)

    def run_peers(case: Case, problem: Problem) -> None:
        if wanted := [peer for peer in peers if peer.problem is problem and results.lacks(case, peer, limit)]:
            for peer, measurement in measure_peers(case, wanted, limit, abc):
                record(case, peer, measurement)

    chosen = [peer for peer in PEERS if peer.name in arguments.peers]
    peers = [peer for peer in chosen if peer.is_installed(abc)]
    if missing := [peer.name for peer in chosen if peer not in peers]:
        print(f"not installed, so not run: {', '.join(missing)}", file=sys.stderr)
    for case in cases:
        for tool in OURS.values():
            if arguments.again or results.lacks(case, tool, limit):
                record(case, tool, measure_verify(case.network, case.program, tool.bound, limit)[0])
    pool = ThreadPoolExecutor(arguments.parallel)
    try:
        for job in [pool.submit(run_peers, case, problem) for case in cases for problem in Problem]:
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    sys.exit(main())
