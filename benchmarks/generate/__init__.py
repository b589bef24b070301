"""Makes a network and a program that computes it. It shares no code with verify or bitblast.

generate(Recipe(sizes=(3, 2, 1), shape="rnn", style="serial")).write(Path("pair"))
"""

import json
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

from benchmarks.abc_tool import find_abc
from benchmarks.generate import networks
from benchmarks.generate.faults import Fault, plant
from benchmarks.generate.floats import NanStyle
from benchmarks.generate.formats import Format
from benchmarks.generate.networks import Network, SumOrder
from benchmarks.generate.parallel import flat, stage
from benchmarks.generate.programs import CounterStyle, Program
from benchmarks.generate.resynthesis import resynthesise
from benchmarks.generate.serial import serial
from benchmarks.generate.writing import program_text

Shape = Literal["mlp", "rnn"]
Style = Literal["flat", "serial", "zero-skip", "staged"]

_STYLES = {
    "flat": "computes a whole round of the network in each of its own",
    "serial": "has one multiplier and one adder, and adds one term a round",
    "zero-skip": "has one multiplier and one adder, and spends no round on a term whose operand is zero",
    "staged": "is strict BNL with a predicate for every gate",
}


@dataclass(frozen=True)
class Recipe:
    shape: Shape
    sizes: tuple[int, ...]
    """An MLP's layers from the inputs on, or an RNN's inputs, hidden nodes and outputs."""
    numbers: str = "e4m3"
    order: SumOrder = "sequential"
    style: Style = "serial"
    counter: CounterStyle = "one-hot"
    done: bool = False
    """A serial program marks its outputs with a flag. With zero skipping it always does."""
    nan: NanStyle = "canonical"
    scramble: bool = False
    invert: bool = False
    """About half of the predicates that are no port hold their negation."""
    resynthesis: str | None = None
    """A key of `resynthesis.SCRIPTS`."""
    fault: Fault | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        Format.named(self.numbers)
        rules = {
            "every size must be at least 1": all(size >= 1 for size in self.sizes),
            "an MLP needs at least two sizes": self.shape != "mlp" or len(self.sizes) >= 2,
            "an RNN needs three sizes: inputs, hidden nodes, outputs": self.shape != "rnn" or len(self.sizes) == 3,
            "only a serial program has a done flag": not self.done or self.style in ("serial", "zero-skip"),
            "the silent fault needs a done flag": self.fault != "silent" or self.has_flag,
            "the late fault needs an RNN and a fixed pace": self.fault != "late"
            or (self.shape == "rnn" and self.style != "zero-skip"),
        }
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise ValueError(broken[0])

    @property
    def subject(self) -> str:
        return f"{'-'.join(map(str, self.sizes))} ReLU {self.shape.upper()} in {self.numbers}"

    @property
    def has_flag(self) -> bool:
        return self.done or self.style == "zero-skip"


@dataclass(frozen=True)
class Generated:
    network: str
    program: str
    expected: dict[str, object]
    weights: int

    def write(self, folder: Path) -> tuple[Path, Path]:
        """Returns the paths of the network and the program."""
        folder.mkdir(parents=True, exist_ok=True)
        texts = {"net.json": self.network, "prog.bnl": self.program, "expected.json": json.dumps(self.expected) + "\n"}
        for name, text in texts.items():
            partial = folder / f"{name}.partial"
            partial.write_text(text, encoding="utf-8")
            partial.replace(folder / name)
        return folder / "net.json", folder / "prog.bnl"


def generate(recipe: Recipe, abc: str | None = None) -> Generated:
    """The network depends only on the shape, sizes, numbers, order and seed. Only resynthesis needs ABC."""
    random = Random(recipe.seed)
    build = networks.mlp if recipe.shape == "mlp" else networks.rnn
    network = build(Format.named(recipe.numbers), recipe.order, recipe.sizes, random)
    program = _program(recipe, network, abc)
    expected: dict[str, object] = {"verdict": "equivalent"}
    if recipe.fault:
        expected = {"verdict": "different", **plant(program, recipe.fault, random)}
    elif network.depth is None:
        # An RNN starts with no zero in its state, so even with zero skipping its first round can take every step.
        expected["delay"] = program.pace
    elif recipe.style != "zero-skip":
        expected["delay"] = -(-program.pace // network.depth)
    if recipe.invert:
        _invert_some(program, random)
    description = f"Generated for a {recipe.subject}. This program {_STYLES[recipe.style]}."
    return Generated(
        networks.network_text(network, f"A {recipe.subject} with {network.weights} weights, from seed {recipe.seed}."),
        program_text(program, description, random if recipe.scramble else None),
        expected,
        network.weights,
    )


def _program(recipe: Recipe, network: Network, abc: str | None) -> Program:
    if recipe.style in ("flat", "staged"):
        program = flat(network, recipe.nan)
    else:
        skips_zeros = recipe.style == "zero-skip"
        program = serial(network, recipe.nan, recipe.counter, done=recipe.has_flag, skips_zeros=skips_zeros)
    if recipe.resynthesis:
        if (abc := abc or find_abc()) is None:
            raise ValueError("resynthesis needs ABC, and neither yosys-abc nor abc is on the PATH")
        resynthesise(program, recipe.resynthesis, abc)
    if recipe.style == "staged":
        stage(program, recipe.counter)
    return program


def _invert_some(program: Program, random: Random) -> None:
    visible = {*program.outputs, program.flag}
    for predicate in program.predicates.values():
        if predicate.start is not None and predicate.value not in visible and random.getrandbits(1):
            predicate.value ^= 1
            predicate.start ^= 1
            predicate.next ^= 1
    program.notes.append("Some predicates hold the negation of what their names say.")
