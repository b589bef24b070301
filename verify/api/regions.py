"""A pair's inputs narrowed to the region of a VNN-LIB file."""

import os
from dataclasses import replace
from fractions import Fraction

from bitblast.circuit import Circuit
from bitblast.formats import Format, Radix, ranks_within
from bitblast.operators import width_of
from verify.errors import InputError
from verify.files.numerals import format_real
from verify.files.text import read_text
from verify.files.vnnlib import Bound, Box, parse_vnnlib
from verify.model.correspondence import Assumption, Correspondence, Link
from verify.model.domain import domain_size, largest_value, least_value
from verify.model.edits import Bounds
from verify.model.wording import counted, printable, quoted, shortened
from verify.system.bounds import between


def with_region(pair: Correspondence, path: str | os.PathLike[str]) -> Correspondence:
    """X_i is the pair's input i. Several boxes become their hull for the ranges, and an assumption."""
    source = printable(os.fspath(path))
    region = parse_vnnlib(read_text(path), source)
    places = [place for place, link in enumerate(pair.inputs) if link.number]
    numbers = [pair.inputs[place] for place in places]
    if any(link.is_pinned for link in numbers):
        raise InputError("--vnnlib gives every input its range, so it cannot go with --rest")
    if len(numbers) != region.inputs:
        have = counted(len(numbers), "input number")
        raise InputError(f"it declares {counted(region.inputs, 'input')}, but the pair has {have}", source)
    moved: dict[int, None] = {}
    cases = (_ranges(numbers, region.common + box, moved, source) for box in region.boxes)
    if not (boxes := list(dict.fromkeys(filter(None, cases)))):
        raise InputError("no input meets its bounds", source)
    links = list(pair.inputs)
    for place, ranges in zip(places, zip(*boxes, strict=True), strict=True):
        lows, highs = zip(*ranges, strict=True)
        links[place] = replace(links[place], range=(min(lows), max(highs)))
        if not domain_size(links[place]):
            raise InputError(f"the bounds of {quoted(links[place].name)} hold no number of both formats", source)
    notes = [f"the ranges are from {source}, whose X_0, X_1, … are the inputs in this order"]
    if region.output_constraints:
        notes.append(
            f"{source} has {counted(region.output_constraints, 'constraint')} on outputs, neither checked nor assumed"
        )
    if moved:
        names = shortened([f"X_{index}" for index in moved])
        notes.append(f"the ranges of {names} reach out to the numbers that their bounds round to")
    pair = replace(pair, inputs=tuple(links), notes=(*pair.notes, *notes))
    return pair if len(boxes) == 1 else replace(pair, assumption=_in_some_box(pair, boxes, source))


def _ranges(links: list[Link], box: Box, moved: dict[int, None], source: str) -> tuple[Bounds, ...] | None:
    """The numbers that the box's reals round to; None for an empty box. `moved` gains the inputs that this widens."""
    tightest: dict[tuple[int, bool], Bound] = {}
    for bound in sorted(box, key=lambda each: (-each.value if each.is_upper else each.value, each.is_strict)):
        tightest[bound.input, bound.is_upper] = bound
    ends = [(tightest.get((index, False)), tightest.get((index, True))) for index in range(len(links))]
    for low, high in ends:
        if low and high and (low.value > high.value or (low.value == high.value and (low.is_strict or high.is_strict))):
            return None
    ranges = []
    for index, (link, (low, high)) in enumerate(zip(links, ends, strict=True)):
        formats = {side.number for side in link.sides if side.number}
        firsts, lasts = zip(*(_rounded_ends(number, low, high, source) for number in formats), strict=True)
        ranges.append((min(firsts), max(lasts)))
        if (low and min(firsts) < low.value) or (high and max(lasts) > high.value):
            moved[index] = None
    return tuple(ranges)


def _rounded_ends(number: Format, low: Bound | None, high: Bound | None, source: str) -> Bounds:
    """There is always a number between them: strictness is dropped where it would leave none."""
    for bound in filter(None, (low, high)):
        if number.overflows(bound.value) and not (isinstance(number, Radix) or number.saturate):
            cause = f"the bound {format_real(bound.value)} of X_{bound.input} overflows {number}"
            raise InputError(f"{cause}; narrow it, or leave it out to take every finite number on that side", source)

    def ends(heeds_strictness: bool) -> Bounds:
        first = _rounded_end(number, low.value, 1, low.is_strict and heeds_strictness) if low else least_value(number)
        if high is None:
            return first, largest_value(number)
        return first, _rounded_end(number, high.value, -1, high.is_strict and heeds_strictness)

    return ends(bool(ranks_within(number, *ends(True))))


def _rounded_end(number: Format, bound: Fraction, inward: int, is_strict: bool) -> Fraction:
    """A model is given a real input rounded, so at a bound it may see a number just outside."""
    rank = number.rank(number.round(bound))
    if (outside := inward * (bound - _value(number, rank))) < 0:
        return bound
    # A strict bound leaves out the number that it names, and the one that only a tie at the bound would give.
    has_neighbour = rank + inward in number.ranks
    is_left_out = is_strict and has_neighbour and outside in (0, abs(_value(number, rank + inward) - bound))
    return _value(number, rank + inward * is_left_out)


def _value(number: Format, rank: int) -> Fraction:
    value = number.decode(number.at_rank(rank))
    assert isinstance(value, Fraction)
    return value


def _in_some_box(pair: Correspondence, boxes: list[tuple[Bounds, ...]], source: str) -> Assumption:
    logic, text = Circuit(), f"one of the {len(boxes)} boxes of {source}"
    words = [(link, logic.word(width_of(link.number))) for link in pair.inputs]
    numbers = [(link.range, link.number, word) for link, word in words if link.number]
    literal = logic.any_(
        logic.all_(
            bit
            for (hull, number, word), ends in zip(numbers, box, strict=True)
            if ends != hull
            for bit in between(logic, number, word, *ends)
        )
        for box in boxes
    )
    if given := pair.assumption:
        (before,) = logic.import_cone(given.logic, [given.literal], logic.variables)
        literal, text = logic.and_(before, literal), f"{given.text}, and {text}"
    return Assumption(text, logic, literal)
