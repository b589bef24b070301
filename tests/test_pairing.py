"""How the ports of two machines pair, and what their inputs range over."""

import json
import math
import random
import re
from fractions import Fraction
from itertools import product

import pytest

from bitblast.formats import NAMED_FORMATS, Ieee, Radix
from verify.errors import InputError
from verify.files import parse_network, parse_program
from verify.model.correspondence import Link, Reading, Row
from verify.model.domain import contains, domain_size
from verify.model.pairing import pair_ports

TINY = Ieee(2, 1)


def network(inputs, outputs, numbers="E2M1", source="n.json", **ranges):
    inputs, outputs = inputs.split(), outputs.split()
    nodes = [
        {"name": name, "input": name in inputs} | ({"range": ranges[name]} if name in ranges else {})
        for name in dict.fromkeys([*inputs, *outputs, "spare"])
    ]
    return parse_network(json.dumps({"numbers": numbers, "nodes": nodes, "outputs": outputs}), source)


def program(inputs, outputs, source="p.bnl"):
    names = dict.fromkeys([*outputs.split(), *inputs.split(), "spare"])
    starts = [f"{name}(0) := 0" for name in names if name not in inputs.split()]
    lines = [f"input {inputs}", f"print {outputs}", *starts, *(f"{name} := 0" for name in names)]
    return parse_program("\n".join(lines), source)


def bits(*stems):
    return " ".join(f"{stem}[{place}]" for stem in stems for place in (3, 2, 1, 0))


def summary(links):
    return [(link.name, link.sides[0].ports, link.sides[1].ports) for link in links]


def formats(links):
    return {tuple(side.number for side in link.sides) for link in links}


def raises(message):
    return pytest.raises(InputError, match=re.escape(message))


@pytest.mark.parametrize("holder", [program, network])
@pytest.mark.parametrize("order", [1, -1])
def test_numbers_to_their_bits(holder, order):
    machines = (network("x y", "z", y=[0, 1]), holder(bits("y", "x"), bits("c")))[::order]
    found = pair_ports(*machines)
    assert (found.machines, found.row) == (machines, Row.NUMBERS_TO_BITS)
    assert found.inputs == (
        Link("x", (Reading((0,), TINY), Reading((0, 1, 2, 3), TINY))[::order]),
        Link("y", (Reading((1,), TINY), Reading((4, 5, 6, 7), TINY))[::order], (0, 1)),
    )
    assert found.outputs == (Link("z", (Reading((0,), TINY), Reading((0, 1, 2, 3), TINY))[::order]),)


def test_the_network_with_fewer_ports_gives_the_format():
    found = pair_ports(network(bits("a"), bits("b"), "float32"), network("x", "y"))
    assert formats(found.inputs + found.outputs) == {(TINY, TINY)}


def test_binary_links_take_the_names_of_the_network():
    found = pair_ports(program("b a", "out"), network("a b", "y", b=[0.5, 7]))
    assert (found.row, formats(found.inputs + found.outputs)) == (Row.BINARY, {(None, None)})
    assert summary(found.inputs + found.outputs) == [("a", (1,), (0,)), ("b", (0,), (1,)), ("y", (0,), (0,))]
    assert [[contains(link, bit) for bit in (0, 1)] for link in found.inputs] == [[True, True], [False, True]]


def test_networks_keep_their_formats():
    machines, both = (network("x", "y"), network("x", "y", "S(1,1,3)")), {(TINY, Radix(1, 1, 3))}
    found = pair_ports(*machines)
    assert (found.row, formats(found.inputs), formats(found.outputs)) == (Row.NETWORKS, both, both)
    found = pair_ports(*machines, binary=True)
    assert (found.row, formats(found.inputs), formats(found.outputs)) == (Row.NETWORKS, {(None, None)}, both)


def test_programs_read_as_numbers():
    found = pair_ports(program(bits("a", "b"), "p q r s"), program(bits("b", "a"), bits("z")), numbers=TINY)
    low, high = (0, 1, 2, 3), (4, 5, 6, 7)
    assert (found.row, formats(found.inputs + found.outputs)) == (Row.PROGRAMS, {(TINY, TINY)})
    assert summary(found.inputs + found.outputs) == [("a", low, high), ("b", high, low), ("p..s", low, low)]


def test_zero_ports():
    assert pair_ports(network("", "y"), program("", bits("y"))).row == Row.NUMBERS_TO_BITS
    assert pair_ports(network("x", ""), program("x", "")).row == Row.BINARY
    found = pair_ports(program("", ""), network("", ""))
    assert found.inputs == found.outputs == ()


def test_inputs_and_outputs_must_fit_one_row():
    with raises(
        "the ports fit no correspondence: n.json has 1 input and 1 output, and p.bnl has 4 inputs and 1 output; "
        "both sides need equally many, or p.bnl needs 4 inputs and 4 outputs (4 bits for each E2M1 number)"
    ):
        pair_ports(network("x", "y"), program(bits("x"), "y"))


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "partners"),
    [
        ("a b c", "c a b", {}, [1, 2, 0]),
        ("a b c", "z y x", {}, [0, 1, 2]),
        ("a b c", "c a b", {"pair": "position"}, [0, 1, 2]),
        ("a b c", "c a x", {"pair": "position"}, [0, 1, 2]),
        ("a b c", "c a x", {"renames": {"b": "x"}}, [1, 2, 0]),
        ("a b", "a b", {"renames": {"a": "b", "b": "a"}}, [1, 0]),
        ("a b", "B A", {"renames": {"a": "A", "b": "B"}, "pair": "name"}, [1, 0]),
    ],
)
def test_names(ours, theirs, options, partners):
    expected = [(name, (port,), (partners[port],)) for port, name in enumerate(ours.split())]
    found = pair_ports(program(ours, ours), program(theirs, theirs), **options)
    assert summary(found.inputs) == summary(found.outputs) == expected


def test_inputs_and_outputs_pair_separately():
    found = pair_ports(program("a b", "a b"), program("b c", "p q"), renames={"a": "c"})
    assert [link.sides[1].ports for link in found.inputs + found.outputs] == [(1,), (0,), (0,), (1,)]


def test_repeated_outputs_pair_by_name():
    found = pair_ports(program("", "a a b"), program("", "b a b"))
    assert [(link.name, "bab"[link.sides[1].ports[0]]) for link in found.outputs] == [
        ("a", "a"),
        ("a", "a"),
        ("b", "b"),
    ]


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "message"),
    [
        (
            "a carry",
            "a cary",
            {},
            'the names of the inputs do not all match\n  unmatched in p.bnl: "carry" (near "cary")\n'
            '  unmatched in q.bnl: "cary" (near "carry")\nPair them with --map',
        ),
        ("a b", "B A", {}, 'unmatched in p.bnl: "a" (near "A"), "b" (near "B")'),
        ("a b", "x y", {"pair": "name"}, 'unmatched in q.bnl: "x", "y"'),
        ("a b", "x y", {"renames": {"a": "y"}}, 'unmatched in p.bnl: "b"'),
        ("a b", "b c", {"renames": {"a": "b"}}, 'unmatched in p.bnl: "b"'),
        ("a b", "x y", {"renames": {"a": "x", "b": "x"}}, '--map pairs both "a" and "b" with "x"'),
        ("a b", "x y", {"renames": {"a": "X"}}, 'q.bnl: --map "a=X": no input or output is named "X"; did you mean'),
        ("a b", "x y", {"renames": {"x": "a"}}, '--map "x=a" is the wrong way round'),
        ("a b", "x y", {"renames": {"a": "out"}}, '--map "a=out" pairs an input with an output'),
        ("a b", "x y", {"renames": {"a": "x"}, "pair": "position"}, "cannot go with --pair position"),
        ("a b", "a b", {"binary": True}, "--binary is for networks"),
        ("a b", "a b", {"numbers": TINY}, "--numbers E2M1 takes 4 bits for each number, but there is a total of 2"),
    ],
)
def test_programs_that_do_not_pair(ours, theirs, options, message):
    with raises(message):
        pair_ports(program(ours, "out"), program(theirs, "out", "q.bnl"), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"numbers": TINY}, "--numbers is for two programs"),
        ({"binary": True}, "--binary needs equally many ports"),
        ({"pair": "name"}, "numbers pair with their bits by position"),
        ({"renames": {"x": "x[0]"}}, "numbers pair with their bits by position"),
    ],
)
def test_options_that_do_not_go_with_numbers_and_bits(options, message):
    with raises(message):
        pair_ports(network("x", "y"), program(bits("x"), bits("y")), **options)


def test_a_range_on_either_side_narrows_the_input_it_pairs_with():
    found = pair_ports(network("a b c", "", a=[0, 1], c=[1, 2]), network("c a b", "", a=["0/3", 1.0], b=[-1, 0]))
    assert [link.range for link in found.inputs] == [(0, 1), (-1, 0), (1, 2)]


def test_bad_ranges():
    with raises('n.json: input "x": its range differs from that of input "u" in m.json'):
        pair_ports(network("x", "", x=[0, 1]), network("u", "", source="m.json", u=[0, 2]))
    with raises('n.json: input "x": its range holds no E2M1 number'):
        pair_ports(network("x", "", x=[1.1, 1.4]), program(bits("x"), ""))
    with raises("its range holds neither 0 nor 1"):
        pair_ports(program("x", ""), network("x", "", x=[2, 3]))
    with raises("its range holds no number that both float32 and S(2,1,10) hold"):
        pair_ports(network("x", "", "float32", x=[0.1, 0.2]), network("x", "", "S(2,1,10)"))


def test_a_range_on_one_bit_of_a_number_must_allow_both_values():
    assert pair_ports(network("x", ""), network("a b c d", "", a=[0, 1])).inputs[0].range is None
    with raises('m.json: input "a": this node is one bit of the number "x"'):
        pair_ports(network("x", ""), network("a b c d", "", source="m.json", a=[0, 0]))


def link_of(first, second, bounds=None):
    return Link("x", (Reading((0,), first), Reading((0,), second)), bounds)


def values_of(number):
    """Every input code of a small format, with its value."""
    if isinstance(number, Ieee):
        codes = range(1 << number.width)
    else:
        codes = map(number.at_rank, range(-number.top_rank, number.top_rank + 1))
    return {code: number.decode(code) for code in codes}


SMALL = [
    Ieee(2, 1),
    Ieee(2, 4, saturate=True),
    Ieee(4, 1),
    Ieee(3, 2, infinities=False),
    Radix(3, 2, 2),
    Radix(2, 1, 3),
    Radix(1, 1, 6),
    Radix(1, 1, 10),
]


@pytest.mark.parametrize(("first", "second"), list(product(SMALL, repeat=2)), ids=str)
def test_domains_against_enumeration(first, second):
    rng, number = random.Random(0), link_of(first, second).number
    ours, theirs = values_of(number), set(values_of(second if number == first else first).values())
    has_nan = any(value != value for value in theirs)
    shared = {code: value for code, value in ours.items() if (has_nan if value != value else value in theirs)}
    link = link_of(first, second)
    assert ({code for code in ours if contains(link, code)}, domain_size(link)) == (set(shared), len(shared))

    ends = [Fraction(value) for value in shared.values() if math.isfinite(value)]
    ends += [Fraction(rng.randint(-99, 99), rng.randint(1, 99)) for _ in ends] + [Fraction(10**12), Fraction(-(10**12))]
    for trial in range(20):
        low, high = sorted(rng.choices(ends, k=2))
        inside = {code for code, value in shared.items() if low <= value <= high}
        link = link_of(first, second, (low, high))
        assert domain_size(link) == len(inside)
        if not trial:
            assert {code for code in ours if contains(link, code)} == inside


def test_only_canonical_codes_are_inputs():
    number = Radix(2, 1, 3)
    link = link_of(number, number)
    assert {code for code in range(-1, 2 << number.width) if contains(link, code)} == set(values_of(number))


def test_wide_formats_are_counted_without_enumeration():
    single, double = NAMED_FORMATS["float32"], NAMED_FORMATS["float64"]
    assert domain_size(link_of(double, double)) == 2**64
    assert domain_size(link_of(single, double)) == 2**32
    assert domain_size(link_of(double, single, (Fraction(1), Fraction(2)))) == 2**23 + 1
    # Seven decimal digits hold the multiples of 2^-6 from 1 to 2.
    assert domain_size(link_of(double, Radix(7, 2, 10), (Fraction(1), Fraction(2)))) == 2**6 + 1
