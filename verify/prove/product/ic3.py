"""Bradley's IC3: strengthen the frames until one is inductive, or cubes lead from the start to a failure."""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from verify.prove.product.frames import Cube, Frames, GaveUp
from verify.prove.product.reached import Reached

MOST_HELPERS = 3
"""How many states in a row may be excluded merely to let a literal be dropped from another cube."""

MOST_LITERALS = 2_000_000
"""In all cubes together, which keeps them within about 300 MB."""


class Trace(NamedTuple):
    bits: list[int]
    """The parameters of its start state."""
    steps: int
    failure: int
    """The literal that is true after so many steps."""
    free: list[list[int]]
    """The free values of each step."""


class _Path(NamedTuple):
    """The free values that take a cube's states to a failure."""

    first: list[int]
    rest: _Path | None

    def trace(self, bits: list[int], failure: int) -> Trace:
        free, path = [self.first], self
        while path.rest:
            path = path.rest
            free.append(path.first)
        return Trace(bits, len(free) - 1, failure, free)


class Ic3:
    def __init__(self, frames: Frames, reached: Reached) -> None:
        self._frames, self._reached = frames, reached
        self._activity: Counter[int] = Counter()

    def run(self, failures: Sequence[int], on_safe: Callable[[int], None]) -> list[Cube] | Trace:
        """A trace, or cubes whose complement is inductive and has no failure. `on_safe` hears of each safe depth."""
        frames = self._frames
        while True:
            for failure in failures:
                while (cube := frames.cube_where(failure)) is not None:
                    if trace := self._block(cube, failure):
                        return trace
            on_safe(frames.top)
            frames.add_level()
            for level in range(1, frames.top):
                frames.push(level)
                if not frames.cubes[level]:
                    return [cube for cubes in (frames.never, *frames.cubes[level:]) for cube in cubes]

    def _block(self, failing: Cube, failure: int) -> Trace | None:
        """Each obligation is a cube whose states all fail along a path. The lowest and newest goes first."""
        frames, ages, path = self._frames, count(0, -1), _Path(self._frames.free_bits, None)
        if frames.off_start(failing) is None:
            return path.trace(frames.start_bits(), failure)
        obligations, held = [(frames.top, next(ages), path, failing)], len(failing)
        held += sum(len(cube) for cubes in frames.cubes for cube in cubes)
        while obligations:
            if held > MOST_LITERALS:
                raise GaveUp
            level, _, path, cube = obligations[0]
            if frames.excludes(cube, level):
                highest = level
            elif (part := self._unreachable_part(cube, level)) is not None:
                highest = self._learn(self._generalise(part, level, MOST_HELPERS), level)
            else:
                earlier = frames.predecessors(frames.state(), cube)
                path = _Path(frames.free_bits, path)
                if frames.off_start(earlier) is None:
                    return path.trace(frames.start_bits(), failure)
                heappush(obligations, (level - 1, next(ages), path, earlier))
                held += len(earlier)
                continue
            heappop(obligations)
            # Its states must be excluded at every level in the end, and this finds traces longer than the top one.
            if highest < frames.top:
                heappush(obligations, (highest + 1, next(ages), path, cube))
        return None

    def _learn(self, cube: Cube, level: int) -> int:
        """Exclude the cube at the highest level possible, and return that."""
        while level < self._frames.top and (part := self._unreachable_part(cube, level + 1)) is not None:
            cube, level = part, level + 1
        self._frames.exclude(cube, level)
        self._activity.update(cube)
        return level

    def _generalise(self, cube: Cube, level: int, helpers: int) -> Cube:
        """Drop literals, the least useful so far first, while the cube can still be excluded."""
        needed: set[int] = set()
        for literal in reversed(self._by_activity(cube)):
            if literal in cube:
                if (smaller := self._down(cube - {literal}, level, needed, helpers)) is None:
                    needed.add(literal)
                else:
                    cube = smaller
        return cube

    def _down(self, cube: Cube, level: int, needed: set[int], helpers: int) -> Cube | None:
        """A part of the cube that can be excluded (Hassan, Bradley and Somenzi's `ctgDown`).

        A state that stands in the way is itself excluded if that is easy. Otherwise the cube grows to hold it.
        """
        frames, helped = self._frames, 0
        while self._may_be_unreachable(cube):
            if (part := self._unreachable_part(cube, level)) is not None:
                return part
            state = frames.state()
            if helped < helpers and level > 1 and self._exclude_obstacle(frames.predecessors(state, cube), level - 1):
                helped += 1
            elif (cube - state) & needed:
                break
            else:
                cube, helped = cube & state, 0
        return None

    def _exclude_obstacle(self, cube: Cube, level: int) -> bool:
        if not self._may_be_unreachable(cube) or (part := self._unreachable_part(cube, level)) is None:
            return False
        self._learn(self._generalise(part, level, 0), level)
        return True

    def _may_be_unreachable(self, cube: Cube) -> bool:
        """A cube that simulation has reached is in no invariant, however long it takes to get there."""
        return not self._reached.meets(cube) and self._frames.off_start(cube) is not None

    def _unreachable_part(self, cube: Cube, level: int) -> Cube | None:
        return self._frames.unreachable_part(self._by_activity(cube), level)

    def _by_activity(self, cube: Cube) -> list[int]:
        return sorted(cube, key=lambda literal: (self._activity[literal], literal), reverse=True)
