"""The option that makes a claim looser than equality."""

from dataclasses import replace
from fractions import Fraction

from bitblast.formats import Format, Radix
from verify.errors import InputError
from verify.files.conditions import blaming
from verify.files.numerals import format_real
from verify.files.values import finite
from verify.model.correspondence import Correspondence
from verify.model.tolerance import Tolerance, narrower_side
from verify.model.wording import counted

_CHOICES = "expected exact, argmax, abs:E (as in abs:0.01) or ulp:N (as in ulp:2)"


def is_loose(text: str | None) -> bool:
    return text is not None and text.strip().lower() != "exact"


def with_tolerance(pair: Correspondence, text: str) -> Correspondence:
    kind, colon, given = (part.strip() for part in text.lower().partition(":"))
    with blaming("--compare", text):
        if kind not in (("abs", "ulp") if given else ("exact", "argmax")) or (colon and not given):
            raise InputError(_CHOICES)
        if not is_loose(text) or not pair.outputs:
            return pair
        first, second = (side.number for side in pair.outputs[0].sides)
        if first is None or second is None:
            raise InputError("the outputs are bits, and it compares numbers; see --numbers")
        if kind == "argmax":
            tolerance = _argmax(len(pair.outputs))
        elif (amount := Fraction(finite(given))) < 0:
            raise InputError("a distance cannot be negative")
        else:
            tolerance = (_distance if kind == "abs" else _steps)(amount, first, second)
    casts = dict.fromkeys(
        f"the inputs are {side.number} numbers, and {label} is given them rounded to {side.cast}"
        for link in pair.inputs
        for label, side in zip("AB", link.sides, strict=True)
        if side.cast
    )
    claim = f"the claim is not equality, only that {tolerance.claim}"
    return replace(pair, tolerance=tolerance, notes=(*pair.notes, claim, *casts))


def _argmax(count: int) -> Tolerance:
    if count < 2:
        raise InputError("there is one output, so it is always the greatest")
    return Tolerance("argmax", Fraction(0), "argmax", "both sides have the same argmax", "has another argmax")


def _distance(amount: Fraction, first: Format, second: Format) -> Tolerance:
    if len({each.base if isinstance(each, Radix) else None for each in (first, second)}) > 1:
        raise InputError(f"an S(p, q, β) number is measured only against one of its base, not {first} against {second}")
    shown = format_real(amount)
    claim, fault = f"the outputs differ by at most {shown}", f"differs by more than {shown}"
    return Tolerance("abs", amount, f"abs:{shown}", claim, fault)


def _steps(amount: Fraction, first: Format, second: Format) -> Tolerance:
    if amount.denominator > 1:
        raise InputError("expected a whole number of steps")
    if isinstance(first, Radix) or isinstance(second, Radix):
        raise InputError("steps are counted in binary formats only; for S(p, q, β), use abs")
    shown = f"{counted(int(amount), 'ulp')} of {(first, second)[narrower_side(first, second)]}"
    claim, fault = f"the outputs differ by at most {shown}", f"differs by more than {shown}"
    return Tolerance("ulp", amount, f"ulp:{format_real(amount)}", claim, fault)
