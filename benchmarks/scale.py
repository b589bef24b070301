"""Measure how the time of a proof grows with the size of the network, and with the bound."""

import sys
import tempfile
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

from benchmarks.generate import Recipe, generate
from benchmarks.generate.programs import CounterStyle
from benchmarks.markdown import figure, table
from benchmarks.measurements import measure_verify, seconds_argument
from benchmarks.processes import stop_on_signals


class Trial(NamedTuple):
    recipe: Recipe
    bound: int | None = None


_RNN = Recipe("rnn", (6, 4, 1), "e4m3", done=True)
SERIES = {
    "float8": (Trial(Recipe("mlp", (20, 20, 20, 10), "e4m3")), Trial(Recipe("mlp", (60, 80, 50, 24), "e4m3"))),
    "float16": (Trial(Recipe("mlp", (8, 10, 8, 5), "float16")), Trial(Recipe("mlp", (32, 40, 16, 5), "float16"))),
    "bound": (Trial(_RNN, 20), Trial(_RNN, 2000)),
}


def main() -> int:
    epilog = "Every program is serial. The exit code is 1 unless every pair was proved."
    parser = ArgumentParser(prog="python -m benchmarks.scale", description=__doc__, epilog=epilog)
    add = parser.add_argument
    add("--limit", type=seconds_argument, default=600, metavar="S", help="seconds for each run (default: %(default)s)")
    add("--only", nargs="+", choices=SERIES, default=list(SERIES), help="these series only")
    add("--counter", choices=get_args(CounterStyle), default=Recipe.counter, help="the programs' counter")
    add("--seed", type=int, default=Recipe.seed)
    arguments = parser.parse_args()
    stop_on_signals()

    rows, all_proved = [], True
    for series in arguments.only:
        earlier = None
        for recipe, bound in SERIES[series]:
            pair = generate(replace(recipe, counter=arguments.counter, seed=arguments.seed))
            with tempfile.TemporaryDirectory() as folder:
                measured, _ = measure_verify(*pair.write(Path(folder)), bound, arguments.limit)
            proved = measured.answer in ("equivalent", "bounded")
            growth = f"{figure(measured.seconds / earlier)}×" if proved and earlier else ""
            earlier, all_proved = measured.seconds if proved else None, all_proved and proved
            claim = [recipe.subject, f"{pair.weights:,}", f"{bound:,}" if bound else "none"]
            rows.append([*claim, measured.answer, figure(measured.seconds), f"{measured.megabytes:,}", growth])
            print(", ".join(filter(None, rows[-1])), file=sys.stderr)
    print(table(["network", "weights", "bound", "verdict", "seconds", "MB", "growth in time"], rows))
    return 0 if all_proved else 1


if __name__ == "__main__":
    sys.exit(main())
