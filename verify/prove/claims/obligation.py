"""An obligation, and the record of how it was proved."""

from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from bitblast.aig import TRUE, Word
from bitblast.circuit import Circuit
from bitblast.formats import Format


@dataclass(frozen=True, eq=False)
class Obligation:
    """For all values of the circuit's variables: if the assumptions are all true, so are the goals."""

    circuit: Circuit
    assumptions: tuple[int, ...]
    goals: tuple[int, ...]

    @property
    def is_trivial(self) -> bool:
        return {TRUE, *self.assumptions}.issuperset(self.goals)

    @cached_property
    def key(self) -> bytes:
        """Equal only for obligations that are the same node for node, formats and constants included."""
        circuit = self.circuit
        digest = sha256(repr((len(circuit), self.assumptions, self.goals, circuit.cells)).encode())
        digest.update(circuit.left)
        digest.update(circuit.right)
        return digest.digest()


Assignment = list[int]
"""0 or 1 for each variable of a circuit, in order."""


class Join(NamedTuple):
    """A step of an enumeration. It combines every value of some variables with every row of some earlier steps."""

    variables: tuple[int, ...]
    """Positions in the circuit's `variables`."""
    steps: tuple[int, ...] = ()


@dataclass(frozen=True)
class BySolver:
    """One call of a solver found no counterexample."""


@dataclass(frozen=True)
class ByEnumeration:
    """Every case was evaluated. Each variable, and each step but the last, is in exactly one step.

    A step evaluates the gates that its variables and steps determine, and drops the cases that break an assumption. Its
    rows are the distinct values of the signals that later steps still need.
    """

    steps: tuple[Join, ...]


@dataclass(frozen=True)
class ByGates:
    """The same obligation with its cells replaced by their gates."""

    expanded: Claim


@dataclass(frozen=True)
class BySweep:
    """A solver showed each node equal to an earlier literal, in this order. With them merged, `rest` remained."""

    merges: tuple[tuple[int, int], ...]
    rest: Claim


@dataclass(frozen=True)
class ByInstance:
    """With these literals for its variables, a more general claim assumes no more and has these goals among its own."""

    general: Claim
    inputs: tuple[int, ...]


class Number(NamedTuple):
    format: Format
    word: Word


@dataclass(frozen=True)
class ByIntervals:
    """Case 0 has every assignment, and split k replaces a case by the cases 2k + 1 and 2k + 2.

    In each case that is left, intervals show that the goals are true or that there is no such assignment.
    """

    numbers: tuple[Number, ...]
    splits: tuple[tuple[int, int, int], ...]
    """A case, an index among the variables and then the numbers, and the last place that goes to the first part."""


class Lemma(NamedTuple):
    """Facts about a circuit that hold whatever the values of the leaves are, given the assumed literals.

    Its claim has a variable for each leaf, the assumed literals as assumptions, and as goals the equality of each merge
    and then the truths. All of them are read through the merges of earlier lemmas, except at a leaf.
    """

    leaves: tuple[int, ...]
    """Nodes."""
    assumed: tuple[int, ...]
    merges: tuple[tuple[int, int], ...]
    """A node, and a literal that stands for it from now on."""
    truths: tuple[int, ...]
    claim: Claim


@dataclass(frozen=True)
class ByLemmas:
    """Each lemma assumes only assumptions and earlier truths, and every goal is among those."""

    circuit: Circuit
    """The obligation's circuit, with the further nodes that lemmas name."""
    lemmas: tuple[Lemma, ...]


Method = BySolver | ByEnumeration | ByGates | BySweep | ByInstance | ByIntervals | ByLemmas


@dataclass(eq=False)
class Claim:
    """An obligation and what is known of it. It is proved when it has a method whose own claims are proved."""

    obligation: Obligation
    method: Method | None = None
    counterexample: Assignment | None = field(default=None, repr=False)

    @property
    def is_open(self) -> bool:
        return self.method is None and self.counterexample is None

    def premises(self) -> list[Claim]:
        match self.method:
            case ByGates(claim) | BySweep(_, claim) | ByInstance(claim):
                return [claim]
            case ByLemmas(_, lemmas):
                return list(dict.fromkeys(lemma.claim for lemma in lemmas))
        return []
