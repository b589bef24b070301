"""Get verify's verdict on one-gate mutants of equivalent programs, and try to refute every mutant that it accepts."""

import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.abc_tool import add_abc_argument
from benchmarks.cases import Case, add_case_arguments, chosen_cases
from benchmarks.markdown import table
from benchmarks.measurements import measure_verify, seconds_argument
from benchmarks.mutants.attack import Attack
from benchmarks.mutants.mutation import Mutator
from benchmarks.processes import stop_on_signals

_RUNS = 8192
_GATE_EVALUATIONS = 10_000_000
_COLUMNS = ("different", "equivalent", "bounded", "vacuous", "unknown", "error", "ABC agrees", "contradicted")


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    chosen = chosen_cases(parser, arguments.folders, arguments.only)
    if not (cases := [case for case in chosen if case.expected["verdict"] == "equivalent"]):
        parser.error("none of the cases is equivalent")
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    if not arguments.abc:
        print("ABC is not installed, so only simulation attacks the mutants", file=sys.stderr)
    stop_on_signals()

    shares = [len(range(place, arguments.count, len(cases))) for place in range(len(cases))]
    counts = [(case.name, Counter(_judge(case, n, arguments))) for case, n in zip(cases, shares, strict=True) if n]
    total = sum((counted for _, counted in counts), Counter[str]())
    rows = ([name, *(str(counted[each]) for each in _COLUMNS)] for name, counted in (*counts, ("all", total)))
    print(table(["case", *_COLUMNS], rows))
    return 1 if total["contradicted"] or total["error"] else 0


def _parser() -> ArgumentParser:
    epilog = "The exit code is 1 if a verdict was contradicted or verify failed."
    parser = ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__, epilog=epilog)
    add = parser.add_argument
    add_case_arguments(parser)
    add("--count", type=int, default=100, metavar="N", help="mutants, over all the cases (default: %(default)s)")
    add("--limit", type=seconds_argument, default=20, metavar="S", help="seconds for verify (default: %(default)s)")
    add("--abc-limit", type=seconds_argument, default=5, metavar="S", help="seconds for ABC (default: %(default)s)")
    add("--bound", type=int, metavar="K", help="pass this bound to verify")
    add("--seed", type=int, default=0)
    add("--keep", type=Path, metavar="FOLDER", help="save the mutants that were contradicted or got no verdict")
    add_abc_argument(parser)
    return parser


def _judge(case: Case, count: int, arguments: Namespace) -> Iterator[str]:
    """For each mutant, the columns that it counts in."""
    mutator = Mutator(case.program.read_text(encoding="utf-8"))
    attack = Attack(case, _RUNS, _GATE_EVALUATIONS, arguments.seed)
    for index in range(count):
        mutant = mutator.mutant(Random(f"{arguments.seed} {case.name} {index}"))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, f"{case.name}-{index}.bnl")
            file.write_text(mutant.text, encoding="utf-8")
            columns, remarks = _verdict(case, file, attack, arguments)
            if arguments.keep and {"unknown", "error", "contradicted"} & {*columns}:
                arguments.keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, arguments.keep)
        print(f"{file.stem} ({mutant.change}): {', '.join([*columns, *remarks])}", file=sys.stderr)
        yield from columns


def _verdict(case: Case, mutant: Path, attack: Attack, arguments: Namespace) -> tuple[list[str], list[str]]:
    """The columns, and what contradicts the verdict."""
    measured, report = measure_verify(case.network, mutant, arguments.bound, arguments.limit)
    verdict = measured.answer if measured.answer in _COLUMNS else "unknown"
    if verdict not in ("equivalent", "bounded"):
        return [verdict], []
    bound, outputs = (arguments.bound, report["outputs_compared"]["fewest"]) if verdict == "bounded" else (None, None)
    objections = [f"in simulation {found}"] if (found := attack.by_simulation(mutant, outputs)) else []
    second_opinion = arguments.abc and attack.by_abc(mutant, bound, arguments.abc, arguments.abc_limit)
    if second_opinion == "different":
        objections.append("ABC finds a difference")
    if objections:
        return [verdict, "contradicted"], objections
    return [verdict, *{"equivalent": ["ABC agrees"], "error": ["error"]}.get(second_opinion, [])], []


if __name__ == "__main__":
    sys.exit(main())
