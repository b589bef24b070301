"""Random numbers of a format."""

from fractions import Fraction
from random import Random

from bitblast.formats import Format, Ieee


def sample(number: Format | None, random: Random, wildness: float) -> int:
    """The code of a number of ordinary size or, with probability `wildness`, of an edge value or any number at all."""
    if number is None:
        return random.getrandbits(1)
    if random.random() >= wildness:
        return number.round(Fraction(random.gauss(0, 1)))
    top = number.top_rank
    if random.getrandbits(1):
        return number.at_rank(random.choice((0, 1, top - 1, top)) * random.choice((-1, 1)))
    return random.getrandbits(number.width) if isinstance(number, Ieee) else number.at_rank(random.randint(-top, top))
