"""States that simulation has reached, as a guide to what an invariant can say."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

from verify.prove.product.frames import Cube

MOST_BRANCHES = 20_000
"""Values of registers are listed only while their tree has at most so many nodes."""


class Reached:
    def __init__(self, histories: Mapping[int, int], count: int) -> None:
        """Each register's variable has an integer, whose bit i is its value in state i of so many."""
        self._histories, self._all = histories, (1 << count) - 1

    def meets(self, cube: Iterable[int]) -> bool:
        return all(self._narrowing(cube))

    def complement(self, variables: Sequence[int]) -> list[Cube] | None:
        """Cubes that cover exactly the values that these registers were not seen to take. None if they took many."""
        paths: list[tuple[tuple[int, ...], int]] = [((), self._all)]
        dead_ends, branches = [], 0
        for variable in variables:
            longer = [
                ((*path, literal), self._narrowed(inside, literal))
                for path, inside in paths
                for literal in (variable, variable ^ 1)
            ]
            paths = [(path, inside) for path, inside in longer if inside]
            dead_ends += [path for path, inside in longer if not inside]
            if (branches := branches + len(longer)) > MOST_BRANCHES:
                return None
        return list(dict.fromkeys(map(self._widened, dead_ends)))

    def _widened(self, path: Sequence[int]) -> Cube:
        """A part of a cube without reached states that still has none."""
        before = list(self._narrowing(path))
        kept, inside = [], self._all
        for place in reversed(range(len(path))):
            if before[place] & inside:
                kept.append(path[place])
                inside = self._narrowed(inside, path[place])
        return frozenset(kept)

    def _narrowing(self, literals: Iterable[int]) -> Iterator[int]:
        """All states, then those in which the first literal is true, then the second as well, and so on."""
        return accumulate(literals, self._narrowed, initial=self._all)

    def _narrowed(self, states: int, literal: int) -> int:
        ones = states & self._histories[literal & ~1]
        return states ^ ones if literal & 1 else ones
