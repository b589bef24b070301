"""A BNL program."""

from dataclasses import dataclass

from bitblast.circuit import Circuit
from verify.model.attention import Clause


@dataclass(frozen=True, eq=False)
class Program:
    """Predicates are numbered from 0. Predicate i is `logic.variables[i]`, which is node i + 1."""

    source: str
    """The file it came from, for messages."""
    names: tuple[str, ...]
    logic: Circuit
    """Every formula, as gates over the predicates. It has no cells."""
    rules: tuple[int, ...]
    """The literal of each predicate's next value."""
    start: tuple[int | None, ...]
    """Each predicate's value in round 0; None for an input."""
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    attention: tuple[Clause[int], ...]
    """Never empty. A condition is a literal of `logic`, TRUE if none was written."""
    lines: tuple[int, ...]
    """The source line of each predicate's rule."""
    abbreviations: int = 0
    """How many `let` names it has. Strict BNL has none."""
