"""Random tiny networks as JSON documents, and variations on them. Every function takes a `random.Random` first."""

from copy import deepcopy
from fractions import Fraction

import oracle


def ieee(exponent_bits, fraction_bits):
    return {"exponent_bits": exponent_bits, "fraction_bits": fraction_bits}


def radix(p, q, base):
    return {"p": p, "q": q, "base": base}


TINY_FORMATS = [ieee(2, 1), ieee(2, 1), ieee(2, 2), ieee(3, 1), radix(1, 1, 2), radix(2, 1, 2), radix(1, 1, 3)]
RANGES = [[-1, 1], [0, 1.7], [0.6, 3], ["-1/3", 1], [-2, 0], [0, 0]]
"""Each holds 0 or 1, which every format has."""


def constant(random, numbers):
    if random.random() < 0.5:
        return random.choice([1, 1, -1, 0.5, 0, "-0.0", 0.3, "-2/3"])
    return str(random.choice(_small_values(numbers)))


def _small_values(numbers):
    form = oracle.numbers_of(numbers)
    values = {form.round(Fraction(twelfths, 12)) for twelfths in range(-30, 31)}
    return sorted(value for value in values if not isinstance(value, str))


def random_network(random, numbers, inputs=1, others=None, fan_in=3):
    others = others or random.randint(1, 3)
    names = [f"x{i}" for i in range(inputs)] + [f"h{i}" for i in range(others)]
    nodes, edges = [], []
    for name in names[:inputs]:
        nodes.append({"name": name, "input": True})
        if name != "x0" or random.random() < 0.25:
            nodes[-1]["range"] = random.choice(RANGES)
        if random.random() < 0.7:
            edges.append({"from": name, "to": name, "weight": 1})
    for position, name in enumerate(names[inputs:], inputs):
        activation, arguments = _activation(random, numbers)
        biases = [constant(random, numbers) for _ in range(arguments)]
        bias = biases if arguments > 1 and random.random() < 0.5 else biases[0]
        nodes.append({"name": name, "init": constant(random, numbers), "bias": bias, "activation": activation})
        for source in dict.fromkeys([random.choice(names[:position]), *random.choices(names, k=fan_in - 1)]):
            edges.append({"from": source, "to": name, "weight": constant(random, numbers)})
            if arguments > 1:
                edges[-1]["argument"] = random.randint(1, arguments)
    if random.random() < 0.3:
        nodes.append(nodes.pop(0))
    random.shuffle(edges)
    outputs = list(dict.fromkeys([names[-1], random.choice([names[-1], *names])]))
    document = {"numbers": numbers, "nodes": nodes, "edges": edges, "outputs": outputs}
    if random.random() < 0.4:
        document["sum"] = "pairwise"
    if "base" not in numbers and random.random() < 0.25:
        document["overflow"] = "saturate"
    if random.random() < 0.8:
        document["attention"] = [_clause(random, numbers, names, inputs) for _ in range(random.choice([1, 1, 2]))]
    return document


def exact_network(random, numbers):
    """One that never rounds, and so may well do the same in another format."""
    document = random_network(random, radix(1, 1, 2), fan_in=1) | {"numbers": numbers}
    for edge in document["edges"]:
        edge["weight"] = random.choice([1, 1, -1])
        edge.pop("argument", None)
    for node in document["nodes"]:
        if "init" in node:
            node.update(init=random.choice([0, 1]), bias=0, activation=random.choice(["identity", "relu", "heaviside"]))
    return document


def _activation(random, numbers):
    """An activation and its number of arguments."""
    kind = random.choice(["identity", "identity", "relu", "relu", "heaviside", "pieces", "table", "theta"])
    if kind == "pieces":
        breaks = sorted(random.sample(_small_values(numbers), random.randint(1, 2)))
        pieces = [[constant(random, numbers) for _ in range(random.randint(1, 3))] for _ in range(len(breaks) + 1)]
        return {"breaks": list(map(str, breaks)), "pieces": pieces}, 1
    arguments = random.randint(1, 2)
    if kind == "table":
        return {"table": [constant(random, numbers) for _ in range(2**arguments)]}, arguments
    if kind == "theta":
        # No sum of these overflows the smallest format.
        return {"theta": [f"{random.choice([-1, 0, 1])}/{2**arguments}" for _ in range(2**arguments)]}, arguments
    return kind, 1


def _clause(random, numbers, names, inputs):
    clause = random.choice(
        [
            {"rounds": sorted(random.sample(range(7), random.randint(1, 3)))},
            {"start": random.randint(0, 4), "every": random.randint(1, 3)},
            {"node": random.choice(names), "threshold": constant(random, numbers)},
        ]
    )
    if random.random() < 0.25:
        clause["if"] = {random.choice(names[:inputs]): constant(random, numbers)}
    return clause


def delayed(random, document):
    """Outputs and attention nodes pass through one more node, so each output comes a round later."""
    document = deepcopy(document)
    attention = document.setdefault("attention", [{"start": 0, "every": 1}])

    def copy_of(name, start):
        copy = f"late{len(document['nodes'])}"
        document["nodes"].append({"name": copy, "init": start, "bias": "-0.0"})
        document["edges"].append({"from": name, "to": copy, "weight": 1})
        return copy

    document["outputs"] = [copy_of(name, random.choice([0, 1])) for name in document["outputs"]]
    for clause in attention:
        if "rounds" in clause:
            clause["rounds"] = [number + 1 for number in clause["rounds"]]
        elif "start" in clause:
            clause["start"] += 1
        else:
            clause["node"] = copy_of(clause["node"], -1)
    return document


def reordered(random, document):
    """Other orders of edges, outputs and additions. Only the last may matter. The range stays on the original."""
    document = deepcopy(document)
    random.shuffle(document["edges"])
    random.shuffle(document["outputs"])
    document["sum"] = random.choice(["sequential", "pairwise"])
    for node in document["nodes"]:
        node.pop("range", None)
    return document


def widened(random, document):
    numbers = document["numbers"]
    key = random.choice(["p"] if "base" in numbers else ["exponent_bits", "fraction_bits"])
    return document | {"numbers": numbers | {key: numbers[key] + 1}}


def mutated(random, document):
    document = deepcopy(document)
    node = random.choice([node for node in document["nodes"] if not node.get("input")])
    clause = random.choice(document.get("attention", [{}]))
    value = constant(random, document["numbers"])
    match random.choice(["weight", "weight", "bias", "init", "activation", "attention"]):
        case "bias" | "init" as key:
            node[key] = value
        case "activation" if isinstance(node.get("activation"), str):
            node["activation"] = "identity" if node["activation"] == "relu" else "relu"
        case "attention" if "rounds" in clause:
            clause["rounds"].append(clause["rounds"][-1] + 2)
        case "attention" if "threshold" in clause:
            clause["threshold"] = value
        case _:
            random.choice(document["edges"])["weight"] = value
    return document
