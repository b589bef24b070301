"""Run a network or a program on one input, or on each row of a CSV file."""

import json
import re
from argparse import ArgumentParser, Namespace

from verify.api.running import DEFAULT_ROUNDS, run, run_many
from verify.cli.values import allow_negative_values
from verify.errors import InputError
from verify.model.wording import quoted
from verify.report.traces import trace_json, trace_text, traces_text


def configure(parser: ArgumentParser) -> None:
    allow_negative_values(parser)
    parser.add_argument("file", metavar="FILE", help="a network (.json) or a program (.bnl)")
    given = parser.add_mutually_exclusive_group()
    given.add_argument(
        "--input",
        nargs="+",
        action="extend",
        metavar="VALUE",
        help="the inputs in order, or each as NAME=VALUE: numbers such as -0.5, 2/3 or 0x3c00, or bits such as 0110",
    )
    given.add_argument("--csv", metavar="FILE", help="a table with an input on each row; only the outputs are shown")
    parser.add_argument(
        "--rounds", type=int, default=DEFAULT_ROUNDS, metavar="N", help="run rounds 0 to N (default: %(default)s)"
    )
    parser.add_argument("--numbers", metavar="FORMAT", help="take and show a program's bits as numbers of this format")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument("--show", nargs="+", action="extend", metavar="NAME", help="show these in place of the ports")
    shown.add_argument("--all", action="store_true", help="show every node or predicate")
    parser.add_argument("--outputs-only", action="store_true", help="show only the output rounds")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def execute(arguments: Namespace) -> int:
    print(_one(arguments) if arguments.csv is None else _many(arguments))
    return 0


def _one(arguments: Namespace) -> str:
    trace = run(
        arguments.file,
        _inputs(arguments.input or []),
        arguments.rounds,
        numbers=arguments.numbers,
        show=arguments.show or ("all" if arguments.all else "ports"),
        outputs_only=arguments.outputs_only,
    )
    return json.dumps(trace_json(trace)) if arguments.json else trace_text(trace)


def _many(arguments: Namespace) -> str:
    if arguments.show or arguments.all:
        raise InputError("--csv shows the outputs alone; for --show or --all, give one input with --input")
    traces = run_many(arguments.file, arguments.csv, arguments.rounds, numbers=arguments.numbers)
    return json.dumps({"runs": list(map(trace_json, traces))}) if arguments.json else traces_text(traces)


def _inputs(words: list[str]) -> list[str] | dict[str, str]:
    if len(words) == 1 and words[0].lower().endswith((".csv", ".tsv")):
        raise InputError(f"--input takes values; to read them from a file, use --csv {quoted(words[0])}")
    items = [item for word in words for item in _items(word)]
    if not any("=" in item for item in items):
        return items
    named: dict[str, str] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.rpartition("="))
        if not (name and value):
            raise InputError(f"--input {quoted(item)}: give all inputs as NAME=VALUE, or all in order without names")
        if name in named:
            raise InputError(f"--input gives {quoted(name)} twice")
        named[name] = value
    return named


def _items(word: str) -> list[str]:
    """A word may list several values. One that names a single input stays whole, as the name may have commas."""
    if word.count("=") == 1:
        return [word.rstrip(",")]
    return re.findall(r"[^\s,]+", re.sub(r"\s*([=/])\s*", r"\1", word))
