"""A floating-point network. Its constants are already rounded, each to a code of the format that it is used in."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple

from bitblast.formats import Fixed, Format
from bitblast.operators import PLAIN_ROUNDING, Rounding
from verify.model.attention import Clause


@dataclass(frozen=True)
class Piecewise:
    breaks: tuple[int, ...]
    pieces: tuple[tuple[int, ...], ...]
    """Each piece's coefficients, from degree 0 up."""


@dataclass(frozen=True)
class Nary:
    table: tuple[int, ...]


Activation = Literal["identity", "relu", "heaviside"] | Piecewise | Nary


class Term(NamedTuple):
    source: int
    weight: int


@dataclass(frozen=True)
class Sum:
    terms: tuple[Term, ...]
    """In node order."""
    bias: int


@dataclass(frozen=True)
class Datapath:
    """The formats and the rounding with which a node computes."""

    numbers: Format
    """Of the node's value. The activation's result is converted to it last."""
    weights: Format
    products: Format | None
    """None if each product is added unrounded, in one fused operation."""
    accumulator: Format
    """Of the bias, the sums and the activation."""
    bias_first: bool = False
    rounding: Rounding = PLAIN_ROUNDING

    @staticmethod
    def plain(number: Format) -> Datapath:
        return Datapath(number, number, number, number)


@dataclass(frozen=True)
class Node:
    name: str
    start: int | None
    """The value in round 0; None for an input."""
    sums: tuple[Sum, ...]
    """One, or one for each argument of an n-ary activation."""
    activation: Activation = "identity"
    range: tuple[Fraction, Fraction] | None = None
    datapath: Datapath | None = None
    """None if everything is in the network's format, rounded to nearest."""


class RoundedConstant(NamedTuple):
    place: str
    written: Fraction
    code: int
    number: Format


StartValues = tuple[tuple[int, int], ...]
"""Input nodes, each with the code of the number it must start at."""


@dataclass(frozen=True, eq=False)
class Network:
    source: str
    """The file it came from, for messages."""
    numbers: Format
    """The format of every node that has no datapath."""
    nodes: tuple[Node, ...]
    outputs: tuple[int, ...]
    attention: tuple[Clause[StartValues], ...]
    """Never empty."""
    order: Literal["sequential", "pairwise"] = "sequential"
    rounded: tuple[RoundedConstant, ...] = ()
    notes: tuple[str, ...] = ()
    """What a reader chose or an option changed. Every report about the machine states them."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(node.name for node in self.nodes)

    @cached_property
    def inputs(self) -> tuple[int, ...]:
        return tuple(index for index, node in enumerate(self.nodes) if node.start is None)

    def datapath_of(self, node: int) -> Datapath:
        return self.nodes[node].datapath or self._plain

    def format_of(self, node: int) -> Format:
        return self.datapath_of(node).numbers

    @cached_property
    def is_plain(self) -> bool:
        """Whether it computes in one floating-point format, and rounds to nearest."""
        return not isinstance(self.numbers, Fixed) and not any(node.datapath for node in self.nodes)

    @cached_property
    def formats(self) -> tuple[Format, ...]:
        """Every format that it computes with."""
        paths = dict.fromkeys(map(self.datapath_of, range(len(self.nodes))))
        used = (each for path in paths for each in (path.numbers, path.weights, path.products, path.accumulator))
        return tuple(dict.fromkeys(filter(None, used)))

    @cached_property
    def input_format(self) -> Format:
        """All inputs have one format, and so have all outputs."""
        return self.format_of(self.inputs[0]) if self.inputs else self.numbers

    @cached_property
    def output_format(self) -> Format:
        return self.format_of(self.outputs[0]) if self.outputs else self.numbers

    def port_format(self, direction: Literal["input", "output"]) -> Format:
        return self.input_format if direction == "input" else self.output_format

    @cached_property
    def _plain(self) -> Datapath:
        return Datapath.plain(self.numbers)
