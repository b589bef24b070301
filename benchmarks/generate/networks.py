"""Seeded ReLU networks whose neurons stay alive and finite on inputs of ordinary size."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Literal

from benchmarks.generate.formats import Format

SumOrder = Literal["sequential", "pairwise"]

_CALIBRATION_INPUTS = 32


@dataclass(frozen=True)
class Node:
    name: str
    terms: tuple[tuple[int, float], ...] = ()
    """Each predecessor with its weight, in node order."""
    bias: float = 0.0
    relu: bool = False
    start: float | None = 0.0
    """None for an input."""


@dataclass(frozen=True)
class Network:
    format: Format
    order: SumOrder
    nodes: tuple[Node, ...]
    outputs: range
    depth: int | None
    """An MLP's only output round. None for an RNN, which outputs in every round."""

    @property
    def inputs(self) -> list[int]:
        return [index for index, node in enumerate(self.nodes) if node.start is None]

    @property
    def weights(self) -> int:
        return sum(len(node.terms) for node in self.nodes)


def mlp(number: Format, order: SumOrder, sizes: Sequence[int], random: Random) -> Network:
    """Fully connected layers. Each bias is set from sample inputs so that its neuron fires on over half of them."""
    nodes = [Node(f"x{index}", start=None) for index in range(sizes[0])]
    samples = [[random.gauss(0, 1) for _ in range(sizes[0])] for _ in range(_CALIBRATION_INPUTS)]
    for layer, size in enumerate(sizes[1:], 1):
        sources, is_hidden = range(len(nodes) - sizes[layer - 1], len(nodes)), layer < len(sizes) - 1
        for index in range(size):
            terms = _terms(number, sources, 2 / math.sqrt(len(sources)), random)
            sums = [sum(sample[source] * weight for source, weight in terms) for sample in samples]
            bias = number.nearby(random.uniform(0.1, 0.5) - statistics.median(sums))
            nodes.append(Node(f"h{layer}_{index}" if is_hidden else f"y{index}", terms, bias, is_hidden))
            for sample, total in zip(samples, sums, strict=True):
                sample.append(max(total + bias, 0))
    return Network(number, order, tuple(nodes), range(len(nodes) - sizes[-1], len(nodes)), len(sizes) - 1)


def rnn(number: Format, order: SumOrder, sizes: Sequence[int], random: Random) -> Network:
    """Inputs that hold their values, one fully recurrent layer, and a linear read-out.

    A neuron's recurrent weights add up to less than 1 in size, which bounds the state; its bias is positive.
    """
    inputs, hidden, outputs = sizes
    state = range(inputs, inputs + hidden)
    nodes = [Node(f"x{index}", ((index, 1.0),), start=None) for index in range(inputs)]
    for index in range(hidden):
        terms = _terms(number, range(inputs), 1.0, random) + _terms(number, state, 0.85 / hidden, random)
        bias, start = (number.nearby(random.uniform(0.25, 1)) for _ in range(2))
        nodes.append(Node(f"h{index}", terms, bias, relu=True, start=start))
    for index in range(outputs):
        nodes.append(Node(f"y{index}", _terms(number, state, 1.0, random), number.nearby(random.uniform(-1, 1))))
    return Network(number, order, tuple(nodes), range(state.stop, len(nodes)), None)


def _terms(number: Format, sources: range, scale: float, random: Random) -> tuple[tuple[int, float], ...]:
    return tuple((each, number.nearby(random.choice((-scale, scale)) * random.uniform(0.2, 1))) for each in sources)


def numeral(value: float) -> str:
    """Exact, so that reading it rounds nothing."""
    return f"{Decimal(value):f}"


def network_text(network: Network, description: str) -> str:
    nodes, edges = list[str](), list[str]()
    for node in network.nodes:
        held = '"input": true' if node.start is None else f'"init": {numeral(node.start)}, "bias": {numeral(node.bias)}'
        nodes.append(f'{{"name": "{node.name}", {held}' + (', "activation": "relu"}' if node.relu else "}"))
        edges += (
            f'{{"from": "{network.nodes[source].name}", "to": "{node.name}", "weight": {numeral(weight)}}}'
            for source, weight in node.terms
        )
    entries = {
        "description": json.dumps(description),
        "numbers": json.dumps(network.format.in_json),
        "sum": json.dumps(network.order),
        "nodes": "[\n    " + ",\n    ".join(nodes) + "\n  ]",
        "edges": "[\n    " + ",\n    ".join(edges) + "\n  ]",
        "outputs": json.dumps([network.nodes[index].name for index in network.outputs]),
    }
    if network.depth is not None:
        entries["attention"] = json.dumps([{"rounds": [network.depth]}])
    return "{\n" + ",\n".join(f'  "{key}": {text}' for key, text in entries.items()) + "\n}\n"
