"""The reader of networks, its schema, and the numerals and files beneath it."""

import json
import math
import os
import random
import re
from fractions import Fraction
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from bitblast.formats import NAMED_FORMATS, Fixed, Ieee, Mode, Radix
from bitblast.operators import Rounding
from verify.errors import InputError
from verify.files import load, parse_network, parse_program
from verify.files.document import Value
from verify.files.numerals import format_real, parse_format, parse_numeral
from verify.files.output import write_atomically
from verify.model.attention import Clause, Every, Rounds, When
from verify.model.limits import MOST_FILE_BYTES
from verify.model.network import Datapath, Nary, Node, Piecewise, Sum

ROOT = Path(__file__).parent.parent
SCHEMA = json.loads(files("verify.files").joinpath("network.schema.json").read_text(encoding="utf-8"))
VALIDATOR = Draft202012Validator(SCHEMA)
X = {"name": "x", "input": True}
EDGE = {"from": "x", "to": "h", "weight": 1}


def half(value):
    return int(np.float16(value).view(np.uint16))


def document(h=(), **top):
    return {"numbers": "float16", "nodes": [X, {"name": "h", **dict(h)}], "edges": [EDGE], "outputs": ["h"], **top}


def read(h=(), **top):
    """Every good example also passes the schema."""
    VALIDATOR.validate(document(h, **top))
    return parse_network(json.dumps(document(h, **top)), "n.json")


def raises(message):
    return pytest.raises(InputError, match=re.escape(message))


def test_the_schema_is_one():
    Draft202012Validator.check_schema(SCHEMA)


def test_defaults():
    network = read()
    assert network.nodes == (Node("x", None, (Sum((), 0),)), Node("h", 0, (Sum(((0, half(1)),), 0),)))
    assert (network.order, network.outputs, network.rounded) == ("sequential", (1,), ())
    assert network.attention == (Clause(Every(1, 0), ()),)


def test_terms_are_in_node_order():
    network = read(edges=[{"from": "h", "to": "h", "weight": 2}, EDGE], sum="pairwise")
    assert network.nodes[1].sums[0].terms == ((0, half(1)), (1, half(2)))
    assert network.order == "pairwise"


@pytest.mark.parametrize(
    ("top", "number"),
    [
        ({"numbers": {"p": 2, "q": 1, "base": 10, "description": "decimal"}}, Radix(2, 1, 10)),
        ({"numbers": "S(2,1,10)", "overflow": "saturate"}, Radix(2, 1, 10)),
        ({"numbers": {"exponent_bits": 3, "fraction_bits": 2}}, Ieee(3, 2)),
        ({"numbers": "float8_e4m3fn", "overflow": "saturate"}, Ieee(4, 3, infinities=False, saturate=True)),
        *(({"numbers": name}, number) for name, number in NAMED_FORMATS.items()),
    ],
)
def test_formats(top, number):
    assert read(**top).numbers == number
    assert parse_format(str(number)) == number


def test_a_numeral_is_rounded_once():
    # Through a double this would become the tie 1 + 2^-11, and then round down.
    just_over = "1.00048828125000000000000000001"
    text = json.dumps(document({"bias": "?", "init": "2/3"})).replace('"?"', just_over)
    network = parse_network(text, "n.json")
    assert network.nodes[1].sums[0].bias == half(1) + 1
    assert {each.number for each in network.rounded} == {network.numbers}
    assert tuple(each[:3] for each in network.rounded) == (
        ("nodes[1].init", Fraction(2, 3), half(2 / 3)),
        ("nodes[1].bias", Fraction(just_over), half(1) + 1),
    )


def test_every_use_of_a_rounded_constant_is_listed():
    assert [each.place for each in read({"init": 0.1, "bias": 0.1}).rounded] == ["nodes[1].init", "nodes[1].bias"]


def test_minus_zero_keeps_its_sign_where_there_is_one():
    network = read({"init": -0.0, "bias": "-0"})
    assert (network.nodes[1].start, network.nodes[1].sums[0].bias, network.rounded) == (0x8000, 0x8000, ())
    assert read({"init": -0.0}, numbers="S(1,1,2)").nodes[1].start == 0b00_10_10


def test_ranges_are_exact():
    node = read(nodes=[{**X, "range": [0.1, "1e9"]}, {"name": "h"}]).nodes[0]
    assert node.range == (Fraction(1, 10), 10**9)


def test_piecewise():
    activation = read({"activation": {"breaks": [0], "pieces": [[0], [1, 2, 0.5]]}}).nodes[1].activation
    assert activation == Piecewise((0,), ((0,), (half(1), half(2), half(0.5))))


def test_nary_arguments():
    edges = [{**EDGE, "argument": 2, "weight": 3}, EDGE]
    node = read({"activation": {"table": [1, 2, 3, 4]}, "bias": [5, 6]}, edges=edges).nodes[1]
    assert node.activation == Nary(tuple(map(half, [1, 2, 3, 4])))
    assert node.sums == (Sum(((0, half(1)),), half(5)), Sum(((0, half(3)),), half(6)))
    node = read({"activation": {"table": [1, 2, 3, 4]}, "bias": 5}).nodes[1]
    assert [each.bias for each in node.sums] == [half(5)] * 2


@pytest.mark.parametrize("arity", [1, 2, 3, 4])
def test_theta_is_multiplied_by_the_kronecker_power(arity):
    rng, matrix = random.Random(arity), np.ones((1, 1))
    for _ in range(arity):
        matrix = np.kron(matrix, [[1, 1], [-1, 1]])
    # These need more than float16's 11 bits, and sum exactly in doubles.
    theta = [rng.randint(-(10**5), 10**5) / 1024 for _ in range(2**arity)]
    assert read({"activation": {"theta": theta}}).nodes[1].activation.table == tuple(map(half, theta @ matrix))


def test_one_half_is_rounded_in_an_odd_base():
    [rounded] = read({"activation": {"table": [0, 1]}}, numbers="S(2,1,3)").rounded
    assert (rounded.place, rounded.written) == ("nodes[1].activation.table (the factor 1/2)", Fraction(1, 2))


def test_a_node_overrides_its_layer_and_that_the_top():
    layers = {"description": "one layer", "wide": {"accumulator": "float32 (saturating)", "rounding": "nearest"}}
    node = {"layer": "wide", "numbers": "ufixed(8,4) (saturating)", "flush_to_zero": True}
    top = {"weights": "fixed(8, 6)", "products": "fused", "bias_first": True, "rounding": "toward_zero"}
    result, wide = Fixed(8, 4, signed=False, saturate=True), Ieee(8, 23, saturate=True)
    expected = Datapath(result, Fixed(8, 6), None, wide, True, Rounding(Mode.NEAREST, True))
    assert read(node, layers=layers, **top).nodes[1].datapath == expected


def test_attention():
    clauses = [
        {"rounds": [3, 1.0, "2"]},
        {"start": 6, "every": 3, "description": "later"},
        {"every": 2, "if": {"x": 1.1, "description": "one input"}},
        {"node": "h", "threshold": 0.5},
    ]
    assert read(attention=clauses).attention == (
        Clause(Rounds(frozenset({1, 2, 3})), ()),
        Clause(Every(3, 6), ()),
        Clause(Every(2, 0), ((0, half(1.1)),)),
        Clause(When(1, half(0.5)), ()),
    )


BAD_SHAPES = [
    ([], "top level: expected an object, found a list"),
    ({"numbers": "float16", "nodes": [X]}, 'top level: the key "outputs" is missing'),
    (document({"bais": 1}), 'nodes[1]: unknown key "bais"; did you mean "bias"?'),
    (document({"\x1b[2J": 1}), 'nodes[1]: unknown key "\\u001b[2J"; expected one of "name", "input"'),
    (document(numbers="flaot16"), 'numbers: unknown number format "flaot16"; did you mean "float16"?'),
    (document(numbers={"p": 2, "q": 1}), 'numbers: the key "base" is missing'),
    (document(numbers={"p": 2, "q": 1, "base": 1}), "numbers: S(p,q,base) needs p and q of at least 1 and a base of"),
    (document(numbers={"exponent_bits": 18, "fraction_bits": 2}), "numbers: E18M2 holds numbers past the limit"),
    (document(overflow="wrap"), 'overflow: unknown overflow rule "wrap"; expected one of "saturate"'),
    (document(sum="kahan"), 'sum: unknown order of summation "kahan"'),
    (document(accumulator="fixed(8)"), 'accumulator: unknown number format "fixed(8)"'),
    (document(weights="fused"), 'weights: unknown number format "fused"'),
    (document(products="fuse"), 'products: unknown number format "fuse"; did you mean "fused"?'),
    (document({"rounding": "up"}), 'nodes[1].rounding: unknown rounding "up"'),
    (document({"layer": 1}), "nodes[1].layer: expected the name of a layer, found 1"),
    (document(layers={"a": {"bias_first": 1}}), "layers.a.bias_first: expected true or false, found 1"),
    (document(layers={"a": {"sum": "pairwise"}}), 'layers.a: unknown key "sum"'),
    (document(nodes=[]), "nodes: a network needs at least one node"),
    (document({"name": ""}), "nodes[1].name: a name cannot be empty"),
    (document({"name": 7}), "nodes[1].name: expected a name in double quotes, found 7"),
    (document({"input": 1}), "nodes[1].input: expected true or false, found 1"),
    (document({"input": True, "init": 0}), 'nodes[1].init: "h" is an input, so it cannot have an "init"'),
    (document({"range": [0, 1]}), 'nodes[1].range: "h" is not an input, so it cannot have a "range"'),
    (document({"input": True, "range": [0]}), "nodes[1].range: a range is [low, high], but this has 1 item"),
    (document({"bias": True}), "nodes[1].bias: expected a number, found true"),
    (document({"bias": "0,5"}), 'nodes[1].bias: "0,5" is not a number'),
    (document({"bias": "1/0"}), 'nodes[1].bias: "1/0" divides by zero'),
    (document({"bias": "inf"}), 'nodes[1].bias: expected a finite number, found "inf"'),
    (document({"activation": "ReLU"}), 'nodes[1].activation: unknown activation "ReLU"; did you mean "relu"?'),
    (document({"activation": {"table": [0, 1], "theta": [0, 1]}}), "nodes[1].activation: expected exactly one of"),
    (document({"activation": {"table": [0] * 8192}}), "nodes[1].activation.table: 13 arguments are past the limit"),
    (document({"activation": {"breaks": [], "pieces": [[]]}}), "nodes[1].activation.pieces[0]: a piece needs at least"),
    (document(edges=[{"from": "x", "to": "h"}]), 'edges[0]: the key "weight" is missing'),
    (document(edges=[{**EDGE, "argument": 0}]), "edges[0].argument: expected a whole number of at least 1, found 0"),
    (document(outputs="h"), 'outputs: expected a list, found "h"'),
    (document(attention=[]), "attention: the list is empty"),
    (document(attention=[{"start": 1}]), 'attention[0]: the key "every" is missing'),
    (document(attention=[{"every": 0}]), "attention[0].every: expected a whole number of at least 1, found 0"),
    (document(attention=[{"rounds": [1.5]}]), "attention[0].rounds[0]: expected a whole number of at least 0"),
    (document(attention=[{"rounds": [10**19]}]), "attention[0].rounds[0]: this number is past the limit"),
    (document(attention=[{"rounds": [1], "every": 2}]), 'attention[0]: expected exactly one of: "rounds"; "every"'),
]
BAD_MEANINGS = [
    (document({"name": "x"}), 'nodes[1].name: "x" is already the name of nodes[0]'),
    (document(outputs=["H"]), 'outputs[0]: no node is named "H"; did you mean "h"?'),
    (document(edges=[EDGE, {**EDGE, "argument": 1}]), 'edges[1]: the edge from "x" to "h" is repeated'),
    (document(edges=[{**EDGE, "argument": 2}]), 'edges[0].argument: "h" has only 1 argument'),
    (document({"input": True, "range": [1, 0]}), "nodes[1].range: the range is empty"),
    (document({"bias": 65520}), "nodes[1].bias: this constant overflows float16, whose largest number is 65504"),
    (document({"bias": 1e6}, overflow="saturate"), "nodes[1].bias: this constant overflows"),
    (document({"bias": "1e999999999"}), 'nodes[1].bias: the exponent of "1e999999999" is past the limit'),
    (document({"bias": "1" * 100_001}), "nodes[1].bias: a numeral of 100,001 characters is past the limit"),
    (document({"bias": math.nan}), "nodes[1].bias: expected a finite number, found NaN"),
    (document({"bias": [1]}), "nodes[1].bias: expected a number, found a list"),
    (document({"bias": [1, 2], "activation": {"table": [0, 1]}}), "nodes[1].bias: the activation has 1 argument, but"),
    (document({"activation": {"table": [0, 1, 2]}}), "nodes[1].activation.table: expected 2, 4, 8, ... numbers"),
    (document({"activation": {"theta": [6e4, 6e4]}}), "nodes[1].activation.theta (table entry 1): this constant over"),
    (document({"activation": {"breaks": [1, 1], "pieces": [[0]] * 3}}), "nodes[1].activation.breaks[1]: breaks must"),
    (document({"activation": {"breaks": [1], "pieces": [[0]]}}), "nodes[1].activation.pieces: expected 2 pieces"),
    (document(attention=[{"every": 1, "if": {"h": 1}}]), 'attention[0].if: "h" is not an input'),
    (document(numbers={"p": 2, "q": 9, "base": 10}), "numbers: S(2,9,10) holds numbers past the limit"),
    (document(numbers="S(99999999999,99999999999,10)"), "numbers: S(99999999999,99999999999,10) is 1,999,999,999,982"),
]


@pytest.mark.parametrize(("bad", "message"), BAD_SHAPES + BAD_MEANINGS)
def test_errors_give_the_path_and_the_cause(bad, message):
    with raises(f"n.json: {message}"):
        parse_network(json.dumps(bad), "n.json")


@pytest.mark.parametrize("bad", [bad for bad, _ in BAD_SHAPES])
def test_the_schema_refuses_what_the_reader_does(bad):
    assert not VALIDATOR.is_valid(bad)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "the file is empty"),
        ('{"sum": 1, "sum": 1}', 'top level: the key "sum" is repeated'),
        ('{"nodes": [', "line 1, column 12: not valid JSON: the file ends too early"),
        ('{"nodes": [1,\n]}', "line 1, column 13: not valid JSON: a comma cannot follow the last item"),
        ("{\n  // note\n}", 'line 2, column 3: not valid JSON: it has no comments; use a "description" key'),
        ("{'nodes': []}", "line 1, column 2: not valid JSON: strings go in straight double quotes"),
        ('{"input": True}', 'line 1, column 11: not valid JSON: expecting value at "True}"'),
        pytest.param("[" * 100_000, "nested far more deeply", id="deep"),
    ],
)
def test_bad_json(text, message):
    with raises(message):
        parse_network(text, "n.json")


def test_a_file_saved_on_windows(tmp_path):
    text = json.dumps(document({"name": "höhe"}, edges=[], outputs=["höhe"]), indent="\t", ensure_ascii=False)
    (tmp_path / "NET.JSON").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load(tmp_path / "NET.JSON").names == ("x", "höhe")


def test_files_that_cannot_be_loaded(tmp_path):
    (tmp_path / "wide.json").write_text("{}", encoding="utf-16")
    with (tmp_path / "huge.bnl").open("wb") as file:
        file.truncate(MOST_FILE_BYTES + 1)
    for name, message in [
        ("wide.json", "wide.json: line 1: this is not UTF-8 text"),
        ("huge.bnl", "past the limit of 256 MiB"),
        ("gone\a.json", "gone\\u0007.json: cannot be read: "),
        ("net.txt", "net.txt: expected a network (.json, .onnx), a program (.bnl, .bnet) or a circuit"),
    ]:
        with raises(message):
            load(tmp_path / name)


def test_the_examples_in_the_manual():
    manual = (ROOT / "docs" / "file-formats.md").read_text(encoding="utf-8")
    [network], [program] = (re.findall(rf"```{kind}\n(.*?)```", manual, re.DOTALL) for kind in ("json", "bnl"))
    VALIDATOR.validate(json.loads(network))
    assert parse_network(network, "manual").outputs and parse_program(program, "manual").outputs


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("0", "0"),
        ("-0", "-0.0"),
        ("-0/5", "-0.0"),
        (" +.50 ", "0.5"),
        ("−1.25E2", "-125"),
        ("1e-7", "0.0000001"),
        ("-4 / 6", "-2/3"),
        ("3/40", "0.075"),
        ("NaN", "nan"),
        ("-Infinity", "-inf"),
    ],
)
def test_numerals(text, printed):
    assert format_real(parse_numeral(text)) == printed


@pytest.mark.parametrize("text", ["", ".", "--1", "1_000", "0x10", "1e", "1.5/2", "1 2", "snan"])
def test_what_is_no_numeral(text):
    with raises("is not a number"):
        parse_numeral(text)


@pytest.mark.parametrize("name", ["float64", "E17M4078", "S(3,2,7)", "S(40,4,10)"])
def test_any_number_can_be_printed_and_read_back(name):
    number = parse_format(name)
    for rank in (1, -number.top_rank, random.Random(0).randrange(number.top_rank)):
        value = number.decode(number.at_rank(rank))
        assert parse_numeral(format_real(value)) == value


def test_writing_replaces_a_file_whole_or_not_at_all(tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    write_atomically(path, b"old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_atomically(path, b"new")
    monkeypatch.setattr(os, "fsync", disk_full)
    with raises("out: cannot be written: No space left on device"):
        write_atomically(path, b"lost")
    assert (list(tmp_path.iterdir()), path.read_bytes(), path.stat().st_mode) == ([path], b"new", mode)


def test_places_that_cannot_be_written(tmp_path):
    with raises("cannot be written: its folder does not exist"):
        write_atomically(tmp_path / "missing" / "out", b"")
    with raises("cannot be written"):
        write_atomically(tmp_path, b"")


def test_the_schema_has_just_the_keys_and_words_that_the_reader_takes(monkeypatch):
    """The reader states them whenever it reads an object or a choice, and these files have every kind of both."""
    objects, choices, fields, choice = set(), set(), Value.fields, Value.choice

    def noting_fields(value, required, optional=()):
        # `variant` first allows the keys of all its shapes together.
        if required or value.path == "layers.wide":
            objects.add((frozenset(required), frozenset([*required, *optional, "description"])))
        return fields(value, required, optional)

    monkeypatch.setattr(Value, "fields", noting_fields)
    monkeypatch.setattr(Value, "choice", lambda *given: choices.add(frozenset(given[2])) or choice(*given))
    for file in (ROOT / "benchmarks/fuzz/seeds/network").iterdir():
        VALIDATOR.validate(json.loads(file.read_bytes()))
        load(file)
    # These two are read through `variant` alone.
    objects |= {(frozenset([key]), frozenset([key, "description"])) for key in ("table", "theta")}

    parts = list(parts_of(SCHEMA))
    closed = [part for part in parts if part.get("additionalProperties") is False]
    assert objects == {(frozenset(part.get("required", ())), frozenset(part["properties"])) for part in closed}
    words = {frozenset(part["enum"]) for part in parts if "enum" in part}
    assert words == choices - {frozenset(["saturate"])} | {frozenset(NAMED_FORMATS)}


def parts_of(schema):
    if isinstance(schema, dict):
        yield schema
    for each in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from parts_of(each)
