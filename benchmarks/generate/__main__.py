"""Write a network, a program and the verdict they should get: net.json, prog.bnl and expected.json."""

from argparse import ArgumentParser
from pathlib import Path
from typing import get_args

from benchmarks.abc_tool import add_abc_argument
from benchmarks.generate import Recipe, Shape, Style, generate
from benchmarks.generate.faults import GOOD_ROUNDS, Fault
from benchmarks.generate.floats import NanStyle
from benchmarks.generate.networks import SumOrder
from benchmarks.generate.programs import CounterStyle
from benchmarks.generate.resynthesis import SCRIPTS


def main() -> None:
    parser = ArgumentParser(prog="python -m benchmarks.generate", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("shape", choices=get_args(Shape))
    add("sizes", type=int, nargs="+", help="an MLP's layers, or an RNN's inputs, hidden nodes and outputs")
    add("--numbers", default=Recipe.numbers, help="e4m3 (default), e5m2, e4m3fn, float16, bfloat16, float32, e3m2, ...")
    for name, choices, text in (
        ("order", SumOrder, "of the additions"),
        ("style", Style, "of the program"),
        ("counter", CounterStyle, "a serial program's counter, or a staged one's clock"),
        ("nan", NanStyle, "how the program writes NaN"),
    ):
        add(
            f"--{name}", choices=get_args(choices), default=getattr(Recipe, name), help=f"{text} (default: %(default)s)"
        )
    add("--done", action="store_true", help="a serial program marks its outputs with a flag, not a fixed schedule")
    add("--scramble", action="store_true", help="meaningless names, and statements in random order")
    add("--invert", action="store_true", help="about half of the predicates hold their negation")
    add("--resynthesis", choices=SCRIPTS, help="have ABC restructure the logic")
    add(
        "--fault",
        choices=get_args(Fault),
        help=f"wrong on one input, after {GOOD_ROUNDS} rounds, or silent on one input",
    )
    add("--seed", type=int, default=Recipe.seed)
    add_abc_argument(parser)
    options = vars(parser.parse_args())
    folder, abc = options.pop("folder"), options.pop("abc")
    options["sizes"] = tuple(options["sizes"])
    try:
        pair = generate(Recipe(**options), abc)
        pair.write(folder)
    except (ValueError, OSError) as error:
        parser.error(str(error))
    print(f"{folder}: {pair.weights:,} weights, {len(pair.program):,} bytes of BNL, {pair.expected}")


if __name__ == "__main__":
    main()
