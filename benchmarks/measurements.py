"""A tool's answer with what it cost, and verify as such a tool."""

import json
import math
import sys
from argparse import ArgumentTypeError
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.processes import Run, run

VERIFY = (sys.executable, "-m", "verify")
VERDICTS = ("equivalent", "bounded", "different", "vacuous")


@dataclass(frozen=True)
class Measurement:
    answer: str
    """One of `VERDICTS`, or "unknown", "time-out", "out of memory", "error", or "n/a" if the tool does not apply."""
    seconds: float
    megabytes: int
    limit: float

    @staticmethod
    def of(done: Run, answer: str, limit: float, uncharged: float = 0) -> Measurement:
        answer = answer if done.ending == "exit" else done.ending
        return Measurement(answer, round(done.seconds - uncharged, 3), round(done.peak_bytes / 1e6), limit)


def measure_verify(network: Path, program: Path, bound: int | None, limit: float) -> tuple[Measurement, dict[str, Any]]:
    """The whole process, with default options. Also returns its JSON report, which is empty if there is none."""
    done = run([*VERIFY, "equiv", network, program, "--json", *bound_option(bound)], limit)
    report = json.loads(done.output) if done.ending == "exit" and done.output else {}
    if done.ending == "exit" and not report:
        print(f"{program}: verify ended with code {done.exit_code}: {done.errors}", file=sys.stderr)
    return Measurement.of(done, report.get("verdict", "error"), limit), report


def export(first: Path, second: Path, file: Path, options: Sequence[str], limit: float) -> Run:
    """Write the problem in the format that the file's suffix names."""
    form = {".aig": "aiger", ".cnf": "dimacs", ".smt2": "smt2"}[file.suffix]
    return run([*VERIFY, "export", first, second, "--format", form, "-o", file, *options], limit)


def bound_option(bound: int | None) -> list[str]:
    return [] if bound is None else ["--bound", str(bound)]


def seconds_argument(text: str) -> float:
    if not 0 < (seconds := float(text)) < math.inf:
        raise ArgumentTypeError(f"a limit must be a positive number of seconds, not {text}")
    return seconds
