"""Programs as BNL text. The reader makes the very same gates of it again."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import islice

from bitblast.aig import TRUE, Aig
from verify.files.tokens import spelling
from verify.model.attention import Clause, Every, Rounds, When
from verify.model.formulas import shared_gates, unused_stem, written_xor
from verify.model.program import Program
from verify.model.wording import printable

_NAMES_A_LINE = 16
_LINES_A_PIECE = 4096
_FIRST_JOINS, _SECOND_JOINS, _XOR = 1, 2, 4


def program_text(program: Program) -> str:
    """With no `abbreviations` the text is strict, and spells a shared gate out each time. Otherwise each is a `let`."""
    return "".join(program_pieces(program))


def program_pieces(program: Program) -> Iterator[str]:
    """Millions of separate lines would take several times the memory of their text."""
    lines = _lines(program)
    return iter(lambda: "".join(islice(lines, _LINES_A_PIECE)), "")


def _lines(program: Program) -> Iterator[str]:
    names = list(map(spelling, program.names))
    roots = [*program.rules, *(clause.condition for clause in program.attention)]
    shared = shared_gates(program.logic, roots) if program.abbreviations else ()
    formulas = _Formulas(program.logic, names, shared, unused_stem("t", program.names))
    for note in program.notes:
        yield f"# {printable(note)}\n"
    for keyword, ports in (("input", program.inputs), ("print", program.outputs)):
        for first in range(0, len(ports), _NAMES_A_LINE):
            yield f"{keyword} {' '.join(names[port] for port in ports[first : first + _NAMES_A_LINE])}\n"
    for clause in program.attention:
        yield f"attention {_clause(clause, names, formulas)}\n"
    yield "\n"
    for node in shared:
        yield f"let {formulas.text(2 * node)} := {formulas.definition(2 * node)}\n"
    for name, start, rule in zip(names, program.start, program.rules, strict=True):
        if start is not None:
            yield f"{name}(0) := {start}\n"
        yield f"{name} := {formulas.text(rule)}\n"


def _clause(clause: Clause[int], names: Sequence[str], formulas: _Formulas) -> str:
    match clause.schedule:
        case Rounds(rounds) if not rounds:
            return "rounds 0 if 0"
        case Rounds(rounds):
            schedule = f"rounds {' '.join(map(str, sorted(rounds)))}"
        case Every(period, start):
            schedule = f"every {period} from {start}"
        case When(index):
            schedule = f"when {names[index]}"
    return schedule if clause.condition == TRUE else f"{schedule} if {formulas.text(clause.condition)}"


class _Formulas:
    """Negations are pushed down to the names, so a negated gate is written with `|`."""

    def __init__(self, logic: Aig, predicates: Sequence[str], shared: Sequence[int], stem: str) -> None:
        self._names = ["0", *predicates, *[""] * (len(logic) - len(predicates) - 1)]
        for number, node in enumerate(shared):
            self._names[node] = f"{stem}{number}"
        self._first, self._second = array("i", logic.left), array("i", logic.right)
        self._shapes = bytearray(len(logic))
        self._find_shapes(logic, len(predicates) + 1)

    def text(self, literal: int) -> str:
        if literal == TRUE:
            return "1"
        name = self._names[literal >> 1]
        return "!" * (literal & 1) + name if name else self.definition(literal)

    def definition(self, literal: int) -> str:
        """The formula of a gate, even if it has a name."""
        names, first, second, shapes = self._names, self._first, self._second, self._shapes
        parts: list[str] = []
        waiting: list[tuple[str, int]] = []
        """Text that comes later, each with the gate that follows it, if any."""
        while True:
            node, negated = literal >> 1, literal & 1
            a, b, shape = first[node] ^ negated, second[node], shapes[node]
            if shape == _XOR:
                operator, a, b = " ^ ", a ^ b & 1, b & ~1
            else:
                operator, b = " | " if negated else " & ", b ^ negated
            # Only `&` within `|` goes without brackets, besides the links of a chain.
            is_or = negated and shape != _XOR
            if name := names[b >> 1]:
                waiting.append((f"{operator}!{name}" if b & 1 else operator + name, 0))
            elif shape & _SECOND_JOINS or (is_or and not b & 1 and shapes[b >> 1] != _XOR):
                waiting.append((operator, b))
            else:
                waiting += (")", 0), (f"{operator}(", b)
            if name := names[a >> 1]:
                parts.append(f"!{name}" if a & 1 else name)
                literal = 0
                while not literal:
                    if not waiting:
                        return "".join(parts)
                    text, literal = waiting.pop()
                    parts.append(text)
            else:
                if not (shape & _FIRST_JOINS or (is_or and not a & 1 and shapes[a >> 1] != _XOR)):
                    parts.append("(")
                    waiting.append((")", 0))
                literal = a

    def _find_shapes(self, logic: Aig, first_gate: int) -> None:
        """The reader makes a chain a balanced tree, so only such trees may lose their brackets.

        In those, the first operand is a chain whose length is a power of two, and the second is no longer.
        """
        names, first, second, shapes = self._names, self._first, self._second, self._shapes
        left, lengths = logic.left, array("i", [1]) * len(logic)
        for node, (a, b) in enumerate(zip(left[first_gate:], logic.right[first_gate:], strict=True), first_gate):
            length = 2
            if a & b & 1:
                if left[a >> 1] ^ left[b >> 1] == 1 and (operands := written_xor(logic, node)):
                    (first[node], second[node]), shapes[node], length = operands, _XOR, 1
            elif b >> 1 >= first_gate:
                ahead, behind = 1 if a & 1 else lengths[a >> 1], 1 if b & 1 else lengths[b >> 1]
                if behind.bit_count() == 1 and (behind > ahead or ahead.bit_count() > 1):
                    first[node], second[node], ahead, behind = b, a, behind, ahead
                ahead = ahead if ahead.bit_count() == 1 else 1
                behind = behind if behind <= ahead else 1
                shapes[node], length = _FIRST_JOINS * (ahead > 1) + _SECOND_JOINS * (behind > 1), ahead + behind
            if not names[node]:
                lengths[node] = length
