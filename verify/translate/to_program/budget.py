"""How large a rule may be, and how much may be repeated to save rounds."""

from typing import NamedTuple

from verify.model.formulas import HUGE

_RUNGS = (0, *(2 << power for power in range(9)), *(1024 << 2 * power for power in range(10)))


class Budget(NamedTuple):
    size: int = HUGE
    """The most names in a rule."""
    depth: int = HUGE
    """The most operators that nest in a rule."""
    copies: int = HUGE
    """A shared gate gets a rule of its own if spelling it out for each reader would add more names than this."""

    @property
    def names(self) -> int:
        """The most names that both limits allow."""
        return min(self.size, 1 << min(self.depth, HUGE.bit_length()))

    def __str__(self) -> str:
        limits = [f"at most {self.size:,} names"] * (self.size < HUGE)
        return " and ".join(limits + [f"depth at most {self.depth:,}"] * (self.depth < HUGE))

    def admits(self, size: int, depth: int) -> bool:
        return size <= self.size and depth <= self.depth

    def ladder(self) -> list[Budget]:
        """Budgets with ever more copies, from none up to this one."""
        most = min(self.copies, 16 * self.names)
        return [*(self._replace(copies=rung) for rung in _RUNGS if rung < most), self]
