"""Pairs for the tests of the product: seeded small ones, and programs with a chosen timing."""

from functools import cache

import tiny_pairs

from verify.api.pairs import load_pair
from verify.files import parse_program
from verify.system.pair import make_pair

SMALL_SEEDS = (137, 293, 7, 341, 17, 103, 197, 265, 521, 389, 253, 283, 29, 139, 379, 281, 235, 437, 19, 229, 269, 1)
"""Pairs of few gates, which is what a solver's time depends on. Among the first eight already are fixed and varying
schedules, numbers and bits, and differences within the bound, beyond it and nowhere."""


@cache
def tiny(seed):
    return make_pair(tiny_pairs.make_pair(seed).correspondence())


def is_different(seed, bound):
    return tiny_pairs.make_pair(seed).truth(bound).verdict == "different"


def bound_for(seed):
    return (0, 1, 2, 3, 5, 9, 14)[seed % 7]


def programs(first, second):
    return make_pair(load_pair(parse_program(first, "first.bnl"), parse_program(second, "second.bnl")))


def holding(inputs):
    """Statements for inputs x0, x1, … that keep their values, and `needle`, which says that all are 1."""
    names = [f"x{index}" for index in range(inputs)]
    rules = "".join(f"{name} := {name}\n" for name in names)
    return f"input {' '.join(names)}\n{rules}let needle := {' & '.join(names)}\n"


def prompt(inputs):
    """Prints x0 once, in round 1."""
    return f"{holding(inputs)}print x0\nattention rounds 1\n"


def tardy(inputs, late_round):
    """Like `prompt`, but on the needle it prints in the late round, or never if that is None."""
    late = "" if late_round is None else f"attention rounds {late_round} if needle\n"
    return f"{holding(inputs)}print x0\nattention rounds 1 if !needle\n{late}"


def counter(bits):
    """Statements for c0, c1, …, which count the rounds."""
    carries = [" & ".join(["1", *(f"c{lower}" for lower in range(bit))]) for bit in range(bits)]
    return "".join(f"c{bit}(0) := 0\nc{bit} := c{bit} ^ ({carry})\n" for bit, carry in enumerate(carries))
