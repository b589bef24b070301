"""The reader of networks, which are JSON."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import repeat
from typing import Literal, NamedTuple

from bitblast.formats import Fixed, Format
from verify.collector import collector_paused
from verify.files.activations import read_activation
from verify.files.constants import Constants
from verify.files.datapaths import DATAPATH_KEYS, Datapaths, operand_fault
from verify.files.document import COMMENT_KEY, Value, parse_document
from verify.files.names import name_fault
from verify.model.attention import Clause, Every, Rounds, Schedule, When
from verify.model.limits import MOST_NARY_ARGUMENTS, MOST_ROUND
from verify.model.network import Activation, Datapath, Nary, Network, Node, RoundedConstant, StartValues, Sum, Term
from verify.model.wording import counted, did_you_mean, quoted

_ORDERS: tuple[Literal["sequential", "pairwise"], ...] = ("sequential", "pairwise")
_ARGUMENTS = {str(argument + 1): argument for argument in range(MOST_NARY_ARGUMENTS)}
_EVERY_ROUND: Clause[StartValues] = Clause(Every(1), ())


@collector_paused()
def parse_network(text: str, source: str) -> Network:
    top = parse_document(text, source).fields(
        ("numbers", "nodes", "outputs"),
        ("edges", "attention", "sum", "overflow", "layers", "$schema", *DATAPATH_KEYS[1:]),
    )
    datapaths = Datapaths(top)
    order = top["sum"].choice("order of summation", _ORDERS) if "sum" in top else "sequential"

    reader = _Reader(datapaths, is_pairwise=order == "pairwise")
    reader.add_nodes(top["nodes"])
    if not reader.drafts:
        raise top["nodes"].error("a network needs at least one node")
    if "edges" in top:
        reader.add_edges(top["edges"])
    outputs = tuple(map(reader.node_index, top["outputs"].items()))
    inputs = [index for index, draft in enumerate(reader.drafts) if draft.start is None]
    reader.require_one_format(inputs, "inputs", top["nodes"])
    reader.require_one_format(outputs, "outputs", top["outputs"])
    attention = reader.attention(top["attention"]) if "attention" in top else (_EVERY_ROUND,)
    return Network(source, datapaths.number, reader.nodes(), outputs, attention, order, tuple(reader.rounded))


def _range(value: Value) -> tuple[Fraction, Fraction]:
    ends = value.items()
    if len(ends) != 2:
        raise value.error(f"a range is [low, high], but this has {counted(len(ends), 'item')}")
    low, high = (Fraction(end.finite()) for end in ends)
    if low > high:
        raise value.error("the range is empty: its low end is above its high end")
    return low, high


def _name_and_rest(node: object) -> tuple[str, str]:
    """For a node that starts with its name, that and a text which is the same only for like nodes."""
    try:
        if type(node) is tuple and node[0][0] == "name" and type(name := node[0][1]) is str:
            return name, repr(node[1:])
    except IndexError, RecursionError:
        pass
    return "", ""


def _sum(weights: dict[int, int], bias: int) -> Sum:
    # This is `Term._make` without its Python frame.
    return Sum(tuple(map(tuple.__new__, repeat(Term), sorted(weights.items()))), bias)


class _Draft(NamedTuple):
    """What a node says of itself, but for its name."""

    start: int | None
    activation: Activation
    range: tuple[Fraction, Fraction] | None
    biases: list[int]
    datapath: Datapath
    weights: Constants


class _Reader:
    """Large networks are mostly plain and repetitive. Anything else, and every fault, is read through `Value`."""

    def __init__(self, datapaths: Datapaths, *, is_pairwise: bool) -> None:
        self._datapaths, self._is_pairwise = datapaths, is_pairwise
        self.rounded: list[RoundedConstant] = []
        self._constants = cache(lambda number: Constants(number, self.rounded))
        self.indexes: dict[str, int] = {}
        self.drafts: list[_Draft] = []
        self._weights: list[list[dict[int, int]]] = []
        """For each sum of each node, the weight of each predecessor."""

    def nodes(self) -> tuple[Node, ...]:
        plain = Datapath.plain(self._datapaths.number)
        return tuple(
            Node(
                name,
                start,
                tuple(map(_sum, weights, biases, strict=True)),
                activation,
                bounds,
                None if path == plain else path,
            )
            for name, (start, activation, bounds, biases, path, _), weights in zip(
                self.indexes, self.drafts, self._weights, strict=True
            )
        )

    def add_nodes(self, value: Value) -> None:
        known: dict[str, _Draft] = {}
        for position, data in enumerate(value.raw_items()):
            name, rest = _name_and_rest(data)
            draft = known.get(rest)
            if draft is None or name in self.indexes or name_fault(name):
                noted = len(self.rounded)
                name, draft = self._node(value.item(position))
                # A rounded constant is listed at each of its places.
                if rest and len(self.rounded) == noted:
                    known[rest] = draft
            self.indexes[name] = position
            self.drafts.append(draft)
            self._weights.append([{} for _ in draft.biases])

    def add_edges(self, value: Value) -> None:
        indexes, drafts, all_weights = self.indexes, self.drafts, self._weights
        # Only fixed point restricts what its operands may be.
        is_restricted = any(
            isinstance(each.datapath.accumulator, Fixed) or isinstance(each.datapath.products, Fixed) for each in drafts
        )
        for position, data in enumerate(value.raw_items()):
            try:
                fields = dict(data)  # type: ignore[call-overload]
                origin, target, numeral = fields["from"], fields["to"], fields["weight"]
                source, constants = indexes[origin], drafts[indexes[target]].weights
                code = constants.exact.get(numeral)
                weights = all_weights[indexes[target]][_ARGUMENTS[fields["argument"]] if len(fields) > 3 else 0]
                is_plain = type(data) is tuple and len(data) == len(fields) < 5 and type(origin) is type(target) is str
            except TypeError, ValueError, LookupError:
                is_plain = False
            if is_restricted or not is_plain or source in weights:
                self._add_edge(value.item(position))
            elif code is None:
                weights[source] = constants.code(Value(numeral, value.source, f"{value.path}[{position}].weight"))
            else:
                weights[source] = code

    def _node(self, value: Value) -> tuple[str, _Draft]:
        fields = value.fields(("name",), ("input", "range", "init", "bias", "activation", "layer", *DATAPATH_KEYS))
        name = fields["name"].text("a name in double quotes")
        if fault := name_fault(name):
            raise fields["name"].error(fault)
        if name in self.indexes:
            raise fields["name"].error(f"{quoted(name)} is already the name of nodes[{self.indexes[name]}]")
        is_input = "input" in fields and fields["input"].flag()
        if is_input and "init" in fields:
            raise fields["init"].error(f'{quoted(name)} is an input, so it cannot have an "init"')
        if not is_input and "range" in fields:
            raise fields["range"].error(f'{quoted(name)} is not an input, so it cannot have a "range"')

        datapath = self._datapaths.of_node(value, fields)
        if datapath.products is None and self._is_pairwise:
            raise value.error('fused products are added one after another, so the "sum" cannot be "pairwise"')

        start = None if is_input else self._constants(datapath.numbers).code_or_zero(fields.get("init"))
        bounds = _range(fields["range"]) if "range" in fields else None
        constants = self._constants(datapath.accumulator)
        activation = read_activation(fields["activation"], constants) if "activation" in fields else "identity"
        biases = _biases(fields.get("bias"), activation, constants)
        return name, _Draft(start, activation, bounds, biases, datapath, self._constants(datapath.weights))

    def _add_edge(self, value: Value) -> None:
        fields = value.fields(("from", "to", "weight"), ("argument",))
        source, target = self.node_index(fields["from"]), self.node_index(fields["to"])
        sums, draft = self._weights[target], self.drafts[target]
        argument = fields["argument"].integer(1, MOST_NARY_ARGUMENTS) if "argument" in fields else 1
        if argument > len(sums):
            raise fields["argument"].error(f"{quoted(fields['to'].text())} has only {counted(len(sums), 'argument')}")
        if source in sums[argument - 1]:
            raise value.error(
                f"the edge from {quoted(fields['from'].text())} to {quoted(fields['to'].text())} is repeated"
            )
        if fault := operand_fault(draft.datapath, self._format_of(source)):
            raise value.error(f"{fault}; convert them in a node before")
        sums[argument - 1][source] = draft.weights.code(fields["weight"])

    def require_one_format(self, nodes: Sequence[int], what: str, place: Value) -> None:
        if len(formats := dict.fromkeys(map(self._format_of, nodes))) > 1:
            raise place.error(f"all {what} must have one format, but they have {' and '.join(map(str, formats))}")

    def _format_of(self, node: int) -> Format:
        return self.drafts[node].datapath.numbers

    def node_index(self, value: Value) -> int:
        return self._index(value.text("the name of a node"), value)

    def attention(self, value: Value) -> tuple[Clause[StartValues], ...]:
        clauses = tuple(map(self._clause, value.items()))
        if not clauses:
            raise value.error('the list is empty; leave "attention" out to make every round an output round')
        return clauses

    def _index(self, name: str, place: Value) -> int:
        if name not in self.indexes:
            raise place.error(f"no node is named {quoted(name)}{did_you_mean(name, self.indexes)}")
        return self.indexes[name]

    def _clause(self, value: Value) -> Clause[StartValues]:
        schedule: Schedule
        match value.variant(("rounds",), ("every", "start"), ("node", "threshold"), optional=("if",)):
            case "rounds":
                fields = value.fields(("rounds",), ("if",))
                schedule = Rounds(frozenset(item.integer(0, MOST_ROUND) for item in fields["rounds"].items()))
            case "every":
                fields = value.fields(("every",), ("start", "if"))
                start = fields["start"].integer(0, MOST_ROUND) if "start" in fields else 0
                schedule = Every(fields["every"].integer(1, MOST_ROUND), start)
            case _:
                fields = value.fields(("node", "threshold"), ("if",))
                node = self.node_index(fields["node"])
                schedule = When(node, self._constants(self._format_of(node)).code(fields["threshold"]))
        return Clause(schedule, self._start_values(fields["if"]) if "if" in fields else ())

    def _start_values(self, value: Value) -> StartValues:
        members = value.members()
        if COMMENT_KEY not in self.indexes:
            members.pop(COMMENT_KEY, None)
        values = []
        for name, member in members.items():
            index = self._index(name, value)
            if self.drafts[index].start is not None:
                raise value.error(f'{quoted(name)} is not an input, and "if" reads only inputs')
            values.append((index, self._constants(self._format_of(index)).code(member)))
        return tuple(values)


def _biases(value: Value | None, activation: Activation, constants: Constants) -> list[int]:
    arity = len(activation.table).bit_length() - 1 if isinstance(activation, Nary) else 1
    if value is None or not value.is_list or not isinstance(activation, Nary):
        return [constants.code_or_zero(value)] * arity
    items = value.items()
    if len(items) != arity:
        raise value.error(f"the activation has {counted(arity, 'argument')}, but the list has {len(items)}")
    return list(map(constants.code, items))
