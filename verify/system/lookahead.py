"""When a system can next output, judging by those of its registers that are constant."""

from collections.abc import Sequence

from bitblast.aig import FALSE, TRUE
from bitblast.circuit import Circuit
from verify.system.frame import UNKNOWN, Frame, Wiring
from verify.system.transition import System


class Lookahead:
    """Runs the registers behind the attention on the three values 0, 1 and unknown."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._frame = Frame(Wiring(system, system.timing_registers), Circuit())

    def next_chance(self, state: Sequence[int], most: int | None = None) -> int | None:
        """In how many rounds, from 1 to `most`, the attention may first be true. None if it provably never is."""
        known = [UNKNOWN] * len(state)
        for register in self._system.timing_registers:
            if state[register] in (FALSE, TRUE):
                known[register] = state[register]
        self._frame.follow(known)
        # Brent's cycle detection, keeping only how the state differs from the last marked one.
        marked: dict[int, int] = {}
        previous, rounds = list(known), 0
        while True:
            changed = self._frame.advance()
            rounds += 1
            if rounds == most or self._frame.value(self._system.attention) != FALSE:
                return rounds
            for register in changed:
                if marked.setdefault(register, previous[register]) == known[register]:
                    del marked[register]
                previous[register] = known[register]
            if not marked:
                return None
            if rounds.bit_count() == 1:
                marked.clear()
