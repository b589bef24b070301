"""Writing a pair as a problem for another solver."""

import os
from typing import Literal, Unpack, get_args

from bitblast.gates import TooLarge
from verify.api.converting import require_apart
from verify.api.pairs import PairOptions, Source, load_pair
from verify.errors import InputError
from verify.files.output import write_atomically
from verify.model.limits import MOST_ROUND
from verify.model.wording import unknown
from verify.report.verdict import pairing_facts
from verify.system.export import bounded_formula, safety_problem
from verify.system.pair import make_pair

ExportFormat = Literal["dimacs", "smt2", "aiger"]

_CONDITIONS = ("range", "domain", "assuming", "note")


def export(
    first: Source,
    second: Source,
    output: str | os.PathLike[str],
    *,
    format: ExportFormat,
    bound: int | None = None,
    steps: int | None = None,
    patience: int | None = None,
    **options: Unpack[PairOptions],
) -> str:
    """Write the problem to `output`, and return what a solver's answer to it shows.

    "dimacs" and "smt2" give the formula of `bound`, and need `steps` if the output rounds depend on the input. "aiger"
    gives a safety problem, which with `patience` also fails when a side waits more rounds than that.
    """
    _check_options(format, bound, steps, patience)
    require_apart(output, first, second, what="one of the two machines")
    correspondence = load_pair(first, second, **options)
    if not correspondence.outputs:
        raise InputError("the machines have no output port, so there is nothing to compare")
    try:
        pair = make_pair(correspondence)
        conditions = [f"{label}: {text}" for label, text in pairing_facts(correspondence) if label in _CONDITIONS]
        if format == "aiger":
            problem = safety_problem(pair, bound, patience, conditions)
        elif bound is None:
            raise InputError(f"--format {format} needs --bound; for all rounds, use --format aiger")
        else:
            problem = bounded_formula(pair, format, bound, steps, conditions)
    except TooLarge as error:
        raise InputError(str(error)) from None
    write_atomically(output, problem.data)
    return "\n".join(problem.meaning)


def _check_options(format: str, bound: int | None, steps: int | None, patience: int | None) -> None:
    if format not in get_args(ExportFormat):
        raise InputError(unknown("format", format, get_args(ExportFormat)))
    for option, value in (("--bound", bound), ("--steps", steps), ("--patience", patience)):
        if value is not None and not 0 <= value <= MOST_ROUND:
            raise InputError(f"{option} must be from 0 to {MOST_ROUND:,}")
    if format == "aiger" and steps is not None:
        raise InputError("--steps is for dimacs and smt2; an AIGER problem is not unrolled")
    if format != "aiger" and patience is not None:
        raise InputError("--patience is for aiger; a bounded formula covers silence by itself")
