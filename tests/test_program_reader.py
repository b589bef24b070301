"""The reader of programs. Formulas are checked as truth tables against an evaluator that shares nothing with it."""

import random
import re
from contextlib import suppress
from functools import reduce
from operator import and_, or_, xor

import pytest

from verify.errors import InputError
from verify.files import load, parse_program
from verify.model.attention import Clause, Every, Rounds, When

TALK = """\
# input 01 gives the one output 11
input X Z
print X Z
attention rounds 2

Y(0) := 0
X := Y & Z
Y := !X
Z := X | Z
"""

# A truth table over five variables is a 32-bit integer.
ALL = (1 << 32) - 1
COLUMNS = [sum((row >> variable & 1) << row for row in range(32)) for variable in range(5)]
A, B, C, D, E = COLUMNS


def tables(program, literals):
    logic = program.logic
    values = [0, *COLUMNS[: len(program.names)]]

    def value(literal):
        return values[literal >> 1] ^ ALL * (literal & 1)

    for node in range(len(values), len(logic)):
        values.append(value(logic.left[node]) & value(logic.right[node]))
    return [value(literal) for literal in literals]


def with_rule(formula, extra=""):
    return parse_program(f"input a b c d e\na := {formula}\nb := b\nc := c\nd := d\ne := e\n{extra}", "p.bnl")


def table(formula, extra=""):
    program = with_rule(formula, extra)
    return tables(program, program.rules)[0]


def meaning(program):
    rules = tables(program, program.rules)
    return program.names, rules, program.start, program.inputs, program.outputs, program.attention


def depth(program):
    depths = [0] * (len(program.names) + 1)
    for node in range(len(depths), len(program.logic)):
        depths.append(1 + max(depths[program.logic.left[node] >> 1], depths[program.logic.right[node] >> 1]))
    return depths[program.rules[0] >> 1]


def test_the_example_of_the_talk():
    program = parse_program(TALK, "talk.bnl")
    attention = (Clause(Rounds(frozenset({2})), 1),)
    assert meaning(program) == (("X", "Y", "Z"), [B & C, ALL ^ A, A | C], (None, 0, None), (0, 2), (0, 2), attention)
    assert (program.source, program.lines, program.abbreviations) == ("talk.bnl", (7, 8, 9), 0)
    assert program.logic.variables == [2, 4, 6]


@pytest.mark.parametrize(
    "text",
    [
        TALK.replace("\n", "\r\n"),
        TALK.replace("\n", "\r"),
        "\ufeff" + TALK,
        TALK.rstrip(),
        TALK.replace(" ", "\t"),
        TALK.replace(" ", "\u00a0"),
        TALK.replace("\n", '  # ("\n   '),
        TALK.replace("\n", ".\n"),
        TALK.replace("\n", " ;\n"),
        TALK.replace("\n", ",\n").replace("X Z", "X, Z"),
        TALK.replace(":=", ":-"),
        TALK.replace(" := ", "=").replace("(0)", "^0"),
        TALK.replace("X", '"X"').replace("Z\n", '"\\u005a"\n'),
        TALK.replace("(0) := 0", " ( 0 ) := FALSE"),
        TALK.replace("Y & Z", "(Y  # )\n\n  & Z\n)."),
        TALK.replace("input X Z", "input X") + "input Z",
    ],
)
def test_files_as_people_write_them(text, tmp_path):
    path = tmp_path / "Talk.BNL"
    path.write_bytes(text.encode())
    assert meaning(load(path)) == meaning(parse_program(TALK, "talk.bnl"))


# Loosest first: spellings, and the value of a chain.
OPERATORS = [
    (["<->", "↔"], lambda values: reduce(lambda a, b: ALL ^ a ^ b, values)),
    (["->", "→"], lambda values: reduce(lambda then, given: ALL ^ given | then, reversed(values))),
    (["|", "||", "∨", " or ", " OR ", " oR "], lambda values: reduce(or_, values)),
    (["^", "⊕", " xor ", " Xor "], lambda values: reduce(xor, values)),
    (["&", "&&", "∧", " and ", " AND "], lambda values: reduce(and_, values)),
]
ATOMS = [
    *list(zip("abcde", COLUMNS, strict=True)) * 6,
    ('"c"', C),
    *((word, 0) for word in ("0", "⊥", "false", "False")),
    *((word, ALL) for word in ("1", "⊤", "true", "TRUE")),
]


def random_formula(rng, size, lets, context=0):
    """Text and truth table, with parentheses only where precedence needs them or chance adds them."""
    choice = rng.random()
    if size == 0 or choice < 0.1:
        return rng.choice(ATOMS + [(name, value) for name, _, value in lets])
    if choice < 0.2:
        text, value = random_formula(rng, size - 1, lets)
        name = f"t.{len(lets)}[0]"
        lets.append((name, text, value))
        return name, value
    if choice < 0.4:
        text, value = random_formula(rng, size - 1, lets, len(OPERATORS))
        return rng.choice(["!", "~", "¬", "not ", "NOT "]) + text, ALL ^ value
    level = rng.randrange(len(OPERATORS))
    spellings, evaluate = OPERATORS[level]
    parts = [random_formula(rng, size - 1, lets, level + 1) for _ in range(rng.choice([2, 2, 2, 3, 4, 5]))]
    text = parts[0][0] + "".join(rng.choice(["", " "]) + rng.choice(spellings) + part for part, _ in parts[1:])
    if level < context or rng.random() < 0.1:
        text = "(" + rng.choice(["", "", " ", "\n", " # note\n"]) + text + ")"
    return text, evaluate([value for _, value in parts])


@pytest.mark.parametrize("seed", range(4))
def test_random_formulas_in_all_notations(seed):
    rng = random.Random(seed)
    for _ in range(400):
        lets = []
        text, value = random_formula(rng, rng.randint(1, 4), lets)
        rng.shuffle(lets)
        assert table(text, "".join(f"let {name} := {body}\n" for name, body, _ in lets)) == value


def test_a_long_chain_is_balanced_but_written_parentheses_are_kept():
    assert depth(with_rule("a & b & c & d")) == 2
    assert depth(with_rule("a & (b & (c & d))")) == 3
    assert depth(with_rule("((a | b) | c) | d")) == 3


def test_a_rule_of_100_000_terms():
    rng = random.Random(0)
    terms = [rng.sample(range(5), 2) for _ in range(100_000)]
    program = with_rule(" ^ ".join(f"{'abcde'[i]} & !{'abcde'[j]}" for i, j in terms))
    assert tables(program, program.rules)[0] == reduce(xor, (COLUMNS[i] & ~COLUMNS[j] for i, j in terms))
    assert depth(program) <= 1 + 2 * 17


def test_deep_nesting():
    assert table("(" * 10_000 + "b" + ")" * 10_000) == B
    assert table("!(b ^ " * 10_001 + "c" + ")" * 10_001) == ALL ^ B ^ C
    assert table("!" * 10_001 + "b") == ALL ^ B


@pytest.mark.parametrize("order", [list, reversed])
def test_a_long_chain_of_lets_in_any_order(order):
    lets = ["let t0 := b", *(f"let t{i + 1} := t{i} ^ c" for i in range(10_001))]
    program = with_rule("t10001", "\n".join(order(lets)))
    assert tables(program, program.rules)[0] == B ^ C
    assert program.abbreviations == 10_002


def test_names():
    text = 'input größe, x.y[3] "and" "a # \\"b" "1"\nprint "and" "1" "and"\n'
    text += 'größe := "1"\nx.y[3] := 1\n"and" := "a # \\"b"\n"a # \\"b" := x.y[3].\n"1" := "let"\nlet "let" := "and"'
    names, rules, _, inputs, outputs, _ = meaning(parse_program(text, "p.bnl"))
    assert names == ("größe", "x.y[3]", "and", 'a # "b', "1")
    assert (rules, inputs, outputs) == ([E, ALL, D, B, C], (0, 1, 2, 3, 4), (2, 4, 2))


def test_inputs_are_in_the_order_listed():
    assert parse_program("a := a\nb := b\nc := c\ninput c\ninput a b", "p.bnl").inputs == (2, 0, 1)


def test_attention():
    assert with_rule("a").attention == (Clause(Every(1, 0), 1),)
    clauses = ["rounds 1, 3", "every 3 from 6", "every 2 if t", "when c", "rounds 0 if !a & b", "when e if (d\n)."]
    program = with_rule("a", "let t := a | b\n" + "".join(f"attention {clause}\n" for clause in clauses))
    schedules = [Rounds(frozenset({1, 3})), Every(3, 6), Every(2, 0), When(2), Rounds(frozenset({0})), When(4)]
    assert [clause.schedule for clause in program.attention] == schedules
    conditions = tables(program, [clause.condition for clause in program.attention])
    assert conditions == [ALL, ALL, A | B, ALL, B & ~A, D]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("let t := x &", 'line 3, column 13: expected a name, 0, 1, "!" or "(", found the end of the line'),
        ("let t := x x", 'line 3, column 12: expected an operator, found "x"'),
        ("let t := x + x", 'line 3, column 12: expected an operator, found "+"'),
        ("let t := 2", 'line 3, column 10: expected a name, 0, 1, "!" or "(", found "2"'),
        ("let t := (x &\n # c\n  | x)", 'line 5, column 3: expected a name, 0, 1, "!" or "(", found "|"'),
        ("let t := x & (x | (x)\nlet u := x)", "line 3, column 14: this parenthesis is never closed"),
        ("let t := x) & (x", "line 3, column 11: this parenthesis closes nothing"),
        ("let t := x\n & x", 'line 4, column 2: this formula has no "NAME :=" before it; a formula goes on'),
        ("let t := X", 'line 3, column 10: "X" is not defined; did you mean "x"?'),
        ("let t := !t", 'line 3, column 11: the let name "t" is defined in terms of itself'),
        ("let t := u\nlet u := t", 'line 3, column 10: the let name "u" is defined in terms of itself, through "t"'),
        ("x := 1", 'line 3, column 1: "x" is already defined, on line 2'),
        ('let "x" := 1', 'line 3, column 5: "x" is already defined, on line 2'),
        ("let t x", 'line 3, column 7: expected ":=", found "x"'),
        ("y := x", 'line 3, column 1: "y" is no input and has no start value; list it after input, or add "y(0) := 0"'),
        ("y(0) := 1", 'line 3, column 1: "y" has no rule'),
        ("x(0) := 1", 'line 3, column 1: "x" is already an input, on line 1'),
        ("input x", 'line 3, column 7: "x" is already an input, on line 1'),
        ("y(0) := 1\ny^0 = 1", 'line 4, column 1: "y" already has a start value, on line 3'),
        ("y(1) := 1", 'line 3, column 3: expected "0", as in "Y(0) := 1", found "1"'),
        ("y(0) := x", 'line 3, column 9: expected a start value, 0 or 1, found "x"'),
        ("y(0) := 1 & 0", 'line 3, column 11: expected the end of the line after a start value, found "&"'),
        ("print x2", 'line 3, column 7: "x2" has no rule; did you mean "x"?'),
        ("let t := x\nprint t", 'line 4, column 7: "t" is a let name, but only a predicate can stand here'),
        ("let t := x\nattention when t", 'line 4, column 16: "t" is a let name'),
        ("Print x", 'line 3, column 1: unknown statement "Print"; did you mean "print"?'),
        ("show x", 'line 3, column 1: expected input, print, attention, let, a rule or a start value, found "show"'),
        ("y z := x", 'line 3, column 3: expected ":=", found "z"'),
        ("print := x", 'line 3, column 1: expected a name, found the keyword "print", which as a name goes in double'),
        ('print "x', "line 3, column 7: this quote is never closed"),
        ('print "\\q"', "line 3, column 7: a quoted name takes only JSON's escapes"),
        ('print ""', "line 3, column 7: a name cannot be empty"),
        ('print "\\ud800"', "line 3, column 7: a name cannot hold half of a surrogate pair"),
        ('print "\x1b[2J\u202e\x9b"', 'line 3, column 7: "\\u001b[2J\\u202e\\u009b" has no rule'),
        ("attention 2", 'line 3, column 11: expected "rounds", "every" or "when", found "2"'),
        ("attention rounds", "line 3, column 17: expected a whole number of at least 0, found the end of the line"),
        ("attention rounds -1", 'line 3, column 18: expected a whole number of at least 0, found "-"'),
        ("attention rounds 1.5", 'line 3, column 19: expected a whole number of at least 0, found "."'),
        ("attention rounds 1,000", "line 3, column 20: expected a number with no leading zero or thousands separator"),
        ("attention every 0", 'line 3, column 17: expected a whole number of at least 1, found "0"'),
        ("attention every 2 3", 'line 3, column 19: expected "if" or the end of the line, found "3"'),
        pytest.param("attention every " + "9" * 5000, "line 3, column 17: this number is past the limit", id="huge"),
    ],
)
def test_errors_give_the_place_and_the_cause(lines, message):
    with pytest.raises(InputError, match="^" + re.escape(f"p.bnl: {message}")):
        parse_program(f"input x\nx := x\n{lines}\n", "p.bnl")


def test_an_empty_program_is_an_error():
    with pytest.raises(InputError, match="the program has no rules"):
        parse_program("# nothing\n", "p.bnl")


def test_damaged_programs_raise_only_input_errors():
    rng = random.Random(0)
    words = re.findall(r"\w+|:=|.|\n", TALK + 'let t := (X -> "Y")\nattention every 2 from 1 if t\nattention when Y.')
    for _ in range(3000):
        damaged = list(words)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(damaged))
            damaged[start : start + rng.randint(0, 3)] = rng.choices(words, k=rng.randint(0, 2))
        with suppress(InputError):
            parse_program("".join(damaged), "p.bnl")
