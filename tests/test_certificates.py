"""Certificates of every kind are accepted, and nothing is accepted for a claim that is false."""

import gzip
import json
import math
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import oracle
import pytest
import tiny_programs
from circuits import grow, truth_tables
from products import counter, holding, programs, prompt, tardy

import verify
from bitblast.circuit import Circuit
from bitblast.gates import expand
from verify.api import equivalence
from verify.api.pairs import load_pair
from verify.checker import enumeration, evaluation
from verify.checker.judgement import judge
from verify.cli import main
from verify.files import certificate as container
from verify.files import parse_network
from verify.files.certificate import pack, unpack
from verify.prove.certificate import encode
from verify.prove.claims.obligation import (
    ByEnumeration,
    ByGates,
    ByInstance,
    BySolver,
    BySweep,
    Claim,
    Join,
    Obligation,
)
from verify.prove.claims.sweeping import after_merges
from verify.prove.engines import run_engine
from verify.prove.segments.kernel import Segment, SegmentProof, Unrollers, start_cut
from verify.prove.segments.search import Search
from verify.prove.task import Engine, Task
from verify.system import frame
from verify.system.pair import make_pair

STORED = Path(__file__).parent / "data" / "certified"
STORED_FILES = [str(STORED / name) for name in ("net.json", "prog.bnl", "version-1.cert")]

KINDS = {
    Engine.INDUCTION: "segments",
    Engine.UNROLLING: "segments",
    Engine.ENUMERATION: "enumeration",
    Engine.BMC: "unrolling",
    Engine.PDR: "invariant",
}

TOGGLING = "input a b\nprint y\ny(0) := 0\na := a\nb := b ^ a\ny := y ^ (a & b)\n"
PAUSING = """
input a b
print y
attention when shown
shown(0) := 1
idle(0) := 0
y(0) := 0
let go := !shown & !idle
idle := shown & b
shown := go
a := a
b := (b & !(go & a)) | (!b & go & a)
y := (y | (go & a & b)) & !(y & go & a & b)
"""
"""`TOGGLING` with two rounds to an output, or three while b is true."""


def certify(pair, engine, bound=None):
    return run_engine(engine, Task(pair, bound, wants_certificate=True)).certificate


@cache
def pausing_certificate(engine):
    return certify(programs(TOGGLING, PAUSING), engine, 2 if engine is Engine.UNROLLING else None)


def network(numbers, **node):
    nodes = [{"name": "x", "input": True, **node}]
    edges = [{"from": "x", "to": "x", "weight": 1}]
    return parse_network(json.dumps({"numbers": numbers, "nodes": nodes, "edges": edges, "outputs": ["x"]}), "net.json")


@pytest.mark.parametrize("engine", KINDS)
def test_each_engine_certifies_control_that_depends_on_data(engine):
    certificate = pausing_certificate(engine)
    assert unpack(certificate)["proof"]["kind"] == KINDS[engine]
    assert judge(programs(TOGGLING, PAUSING), certificate) == (None, 2 if engine is Engine.UNROLLING else None, False)


@pytest.mark.parametrize("engine", KINDS)
def test_a_bounded_proof_holds_for_no_later_round(engine):
    start = holding(1) + counter(3) + "print y\ny(0) := 0\n"
    pair = programs(start + "y := x0", start + "y := x0 ^ (c0 & c2)")
    certificate = certify(pair, engine, 5)
    assert judge(pair, certificate) == (None, 5, False)
    for bound in (6, 100, None):
        assert judge(pair, pack(unpack(certificate) | {"bound": bound})).fault


@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.BMC])
def test_numbers_are_certified(engine):
    pair = make_pair(load_pair(*STORED_FILES[:2]))
    assert judge(pair, certify(pair, engine, 1)).fault is None


@pytest.mark.parametrize(
    ("first", "second", "bounds"),
    [("float32", "float32", [1, 1.01]), ("float32", "float8_e5m2", [1, 4]), ("S(1,1,10)", "S(1,1,10)", [1, 9])],
)
def test_enumeration_lists_the_few_values_of_wide_inputs(first, second, bounds):
    pair = make_pair(load_pair(network(first, range=bounds), network(second)))
    certificate = certify(pair, Engine.ENUMERATION)
    assert judge(pair, certificate).fault is None
    # Wrong only for the values from the break on, which lie at the very end of the range.
    broken = network(second, activation={"breaks": [bounds[1] - 1e-7], "pieces": [[0, 1], [0]]})
    assert "differ" in judge(make_pair(load_pair(network(first, range=bounds), broken)), certificate).fault


def test_branches_of_a_huge_circuit_merge_as_the_checker_merges_them(monkeypatch):
    """Each branch computes z. Had the second made a gate of its own, the merge would choose between the two."""
    monkeypatch.setattr(frame, "_MOST_SHARED_GATES", 0)
    text = "input a b c\na := a\nb := !b\nc := c\nz(0) := 0\nz := b & c\nprint z\nattention rounds 2"
    pair = programs(text, text.replace("b & c", "b & (c | !b)"))
    segment = Segment(Search(Task(pair, None, wants_certificate=True)).unrollers, start_cut(pair), None)
    kept, other = segment.split(segment.root, 0, [0], [0, 1])
    for branch in (kept, other):
        segment.step(branch, 0, 2)
    segment.merge(kept, other, other.guard)
    segment.step(kept, 1, 2)
    segment.compare(kept)
    segment.stop(kept)
    proof = SegmentProof(pair, (segment.finish(Claim(segment.obligation(), BySolver())),))
    assert judge(pair, encode(Task(pair, None), proof, (0, 0, 0))).fault is None


def test_the_stored_certificate_is_still_accepted():
    assert verify.check(*STORED_FILES).verdict == "equivalent"


# Methods that only large claims get from the engines, on a small one.

DISTRIBUTING = [
    f"{holding(3)}print y\nattention rounds 1\ny(0) := 0\ny := {rule}"
    for rule in ("x0 & (x1 | x2)", "(x0 & x1) | (x0 & x2)")
]


def by_joins(obligation):
    circuit, goals = expand(obligation.circuit, obligation.goals)
    joins = Join((1, 2)), Join((0,)), Join((), (0, 1))
    return ByGates(Claim(Obligation(circuit, (), tuple(goals)), ByEnumeration(joins)))


def by_sweep(obligation):
    tables = truth_tables(obligation.circuit)
    leaders = [(node, tables.index(tables[2 * node])) for node in range(len(obligation.circuit))]
    merges = [(node, literal) for node, literal in leaders if literal >> 1 < node]
    return BySweep(tuple(merges), Claim(after_merges(obligation, merges), BySolver()))


def by_instance(obligation):
    general = Circuit()
    _, c, b, a = general.word(4)
    goals = general.import_cone(obligation.circuit, obligation.goals, (a ^ 1, b, c))
    a, b, c = obligation.circuit.variables
    return ByInstance(Claim(Obligation(general, (), tuple(goals)), BySolver()), (1, c, b, a ^ 1))


def certificate_by(method):
    pair = programs(*DISTRIBUTING)
    segment = Segment(Unrollers(pair), start_cut(pair), None)
    for side in (0, 1):
        segment.step(segment.root, side)
    segment.compare(segment.root)
    segment.stop(segment.root)
    claim = Claim(segment.obligation(), method(segment.obligation()))
    return encode(Task(pair, None), SegmentProof(pair, (segment.finish(claim),)), (0, 0, 0))


@pytest.mark.parametrize("method", [by_joins, by_sweep, by_instance])
def test_each_method_is_accepted_only_where_it_holds(method):
    assert judge(programs(*DISTRIBUTING), certificate_by(method)).fault is None
    assert judge(programs(DISTRIBUTING[0], DISTRIBUTING[1].replace("|", "^")), certificate_by(method)).fault


@pytest.mark.parametrize("cases_worth_compiling", [0, math.inf])
def test_projection_agrees_with_truth_tables(cases_worth_compiling, monkeypatch):
    monkeypatch.setattr(evaluation, "_CASES_WORTH_COMPILING", cases_worth_compiling)
    for seed in range(6):
        circuit, random = Circuit(), Random(seed)
        circuit.word(10)
        condition, *kept = random.sample(grow(circuit, random, 60), 10)
        tables = truth_tables(circuit)
        chosen = [case for case in range(1 << 10) if tables[condition] >> case & 1]
        found = enumeration.project(circuit, condition, kept, [enumeration.EITHER] * 10, threads=1)
        assert sorted(map(tuple, found.T)) == sorted(
            {tuple(tables[bit] >> case & 1 for bit in kept) for case in chosen}
        )


@pytest.mark.parametrize("sizes", [(), (1,), (3, 700, 2), (5, 1, 7, 31, 11), (4, 0)])
@pytest.mark.parametrize("threads", [1, 2])
def test_blocks_hold_every_combination_and_no_other(sizes, threads):
    tables = [(np.arange(1, size + 1) >> np.arange(10)[:, None] & 1).astype(np.uint8) for size in sizes]
    seen = set()
    for bits in enumeration.map_cases(lambda block: np.unpackbits(block, axis=1), tables, 256, threads):
        seen.update(map(tuple, (bits.T.reshape(256, len(sizes), 10) @ (1 << np.arange(10))).tolist()))
    assert seen == set(product(*(range(1, size + 1) for size in sizes)))


# Right certificates for the wrong pair, and damaged ones.


@pytest.mark.parametrize("seed", range(5))
def test_a_certificate_is_accepted_for_a_mutant_only_if_brute_force_agrees(seed):
    random, rejections = Random(seed), 0
    first = tiny_programs.random_program(random)
    while oracle.Pair(first, first).truth(3).verdict != "bounded":
        first = tiny_programs.random_program(random)
    second = tiny_programs.disguised(random, first)
    pair = programs(*map(tiny_programs.program_text, (first, second)))
    certificates = [certify(pair, engine, 3) for engine in KINDS if engine is not Engine.INDUCTION]
    assert not any(judge(pair, certificate).fault for certificate in certificates)
    for change in [tiny_programs.mutated] * 10 + [tiny_programs.hanging, tiny_programs.late_bug]:
        mutant = change(random, second)
        pair, meaning = programs(*map(tiny_programs.program_text, (first, mutant))), oracle.Pair(first, mutant)
        for fault, bound, _ in (judge(pair, certificate) for certificate in certificates):
            assert fault or meaning.truth(bound).verdict in ("equivalent", "bounded")
            rejections += bool(fault)
    assert rejections


def corruptions(document):
    """The document with one value changed or removed. Each field gets every change once, wherever it first occurs."""
    seen, stack = set(), [((), document)]
    while stack:
        path, parent = stack.pop()
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            value = parent[key]
            if isinstance(value, dict | list) and key != "pairing":
                stack.append(((*path, key if isinstance(key, str) else None), value))
            place = (*path, key if isinstance(key, str) else (parent[0], key) if isinstance(parent[0], str) else None)
            if place in seen:
                continue
            seen.add(place)
            others = [None, "x", 1.0, True, [], [[]], {}, -1, 0, 1 << 70]
            if isinstance(value, int):
                others += value - 1, value + 1, value + 2
            elif isinstance(value, list):
                others += value[:-1], value * 2, value[::-1]
            for parent[key] in others:
                yield document
            del parent[key]
            yield document
            if isinstance(parent, dict):
                parent[key] = value
            else:
                parent.insert(key, value)


def packed_as_is(document):
    return gzip.compress(json.dumps(document).encode(), 1)


@pytest.mark.parametrize(
    "source", [*(each for each in KINDS if each is not Engine.UNROLLING), by_joins, by_sweep, by_instance]
)
def test_no_corruption_crashes_or_passes_for_a_different_pair(source):
    if source in KINDS:
        (first, second), certificate = (TOGGLING, PAUSING), pausing_certificate(source)
        wrong = second.replace("a := a", "a := a & !shown")
    else:
        (first, second), certificate = DISTRIBUTING, certificate_by(source)
        wrong = second.replace("|", "^")
    same, different, rejections = programs(first, second), programs(first, wrong), 0
    for document in corruptions(unpack(certificate)):
        rejections += bool(judge(same, packed_as_is(document)).fault)
        fault, bound, _ = judge(different, packed_as_is(document))
        # Both wrong programs are right in round 0.
        assert fault or bound == 0
    assert rejections > 50


@pytest.mark.parametrize(
    ("cell", "fault"),
    [
        ({"operator": "add float16 float16 float16"}, "not one of this pair's formats"),
        ({"operator": "add E2M1 bit E2M1"}, "not one of this pair's formats"),
        ({"operator": ["add"]}, "not one of this pair's formats"),
        ({"operands": [2]}, "wrong number of operand bits"),
        ({"operands": [1000] * 4}, "out of range"),
    ],
)
def test_a_malformed_cell_is_rejected(cell, fault):
    document = unpack(Path(STORED_FILES[2]).read_bytes())
    logic = (part for claim in document["proof"]["claims"] for part in claim["circuit"]["logic"])
    next(part for part in logic if isinstance(part, dict)).update(cell)
    assert fault in judge(make_pair(load_pair(*STORED_FILES[:2])), pack(document)).fault


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (b"", "cut short"),
        (b"{}", "not valid gzip"),
        (pack({})[:-3], "cut short"),
        (pack({}) + b"\n", "after its end"),
        (gzip.compress(b"\xff"), "no certificate"),
        (gzip.compress(b"[]"), "no certificate"),
        (gzip.compress(b"[" * 5000), "no certificate"),
        (gzip.compress(b"9" * 5000), "no certificate"),
        (gzip.compress(b" " * (3 << 20)), "more than the limit of 1 MiB"),
        (gzip.compress(b"[]," * 20_000), "brackets, braces and quotes"),
        (pack({"version": 2}), "version 1"),
        (pack({}), '"bound" is missing'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_certificate_is_rejected(data, fault, monkeypatch):
    monkeypatch.setattr(container, "MOST_FILE_BYTES", 1 << 20)
    monkeypatch.setattr(container, "MOST_STRUCTURES", 10_000)
    assert fault in judge(programs(TOGGLING, PAUSING), data).fault


# Forgeries: the pair differs, and the certificate breaks one rule. The input x is node 1, so literal 2, and !x is 3.


def printing(start, rule="y", attention="rounds 0"):
    return f"input x\nprint y\nx := x\ny(0) := {start}\ny := {rule}\nattention {attention}\n"


def claim(by="solver", goals=(), assumptions=(), variables=1, gates=(), **method):
    circuit = {"variables": variables, "logic": [gates]}
    return {"circuit": circuit, "assumptions": assumptions, "goals": goals, "by": by, **method}


def lemma(claim, leaves=(1,), assumed=(), merges=(), truths=()):
    return {"leaves": leaves, "assumed": assumed, "merges": merges, "truths": truths, "claim": claim}


def join(variables=(), joins=(), assumed=(), kept=()):
    return {"variables": variables, "joins": joins, "assumed": assumed, "kept": kept}


def fault_of(pair, proof, bound=None, witness=(0,)):
    return judge(pair, pack({"bound": bound, "witness": witness, "proof": proof})).fault


TAUTOLOGY = claim(goals=[2], assumptions=[2])
ABSURDITY = claim(goals=[3], assumptions=[0])

FORGED_CLAIMS = [
    ("a goal is false", [claim(goals=[3])]),
    ("is about other logic", [claim()]),
    ("assumes what is not known", [claim(goals=[3], assumptions=[3])]),
    ("another number of variables", [claim(variables=2)]),
    ("number of variables out of range", [claim(variables=10**12)]),
    ("two different literals of earlier nodes", [claim(goals=[3], gates=[0, 2])]),
    ("two different literals of earlier nodes", [claim(goals=[3], gates=[4, 2])]),
    ("method is unknown", [claim("trust", [3])]),
    ("earlier claim out of range", [claim("gates", [3], claim=0)]),
    ("earlier claim out of range", [claim("gates", [3], claim=1), claim("gates", [3], claim=0)]),
    ("earlier claim out of range", [claim("gates", [3], claim=-1)]),
    ("a goal is false", [claim(goals=[3]), claim("gates", [3], claim=0)]),
    ("is about other logic", [claim(), claim("gates", [3], claim=0)]),
    ("assumes what is not known", [ABSURDITY, claim("gates", [3], claim=0)]),
    ("assumes what is not known", [TAUTOLOGY, claim("instance", [3], inputs=[3], claim=0)]),
    ("is about other logic", [TAUTOLOGY, claim("instance", [3], inputs=[1], claim=0)]),
    ("is about other logic", [claim(), claim("sweep", [3], merges=[1, 0], claim=0)]),
    ("a merge is false", [claim(), claim("sweep", merges=[1, 0], claim=0), claim(goals=[3])]),
    ("merged with a later one", [claim(), claim("sweep", merges=[1, 2], claim=0), claim(goals=[3])]),
    ("name the constant", [claim(), claim("sweep", [3], merges=[0, 1], claim=0)]),
    ("leave a goal open", [claim("lemmas", [3], lemmas=[])]),
    ("it assumes what is not known", [ABSURDITY, claim("lemmas", [3], lemmas=[lemma(0, assumed=[0], truths=[3])])]),
    ("cites assumes what is not known", [ABSURDITY, claim("lemmas", [3], lemmas=[lemma(0, truths=[3])])]),
    ("is about other logic", [claim(), claim("lemmas", [3], lemmas=[lemma(0, truths=[3])])]),
    ("is about other logic", [claim(), claim("lemmas", [3], lemmas=[lemma(0, merges=[1, 0])])]),
    ("left out", [claim(variables=0), claim("lemmas", [3], lemmas=[lemma(0, leaves=[], truths=[3])])]),
    ("a node twice", [claim(variables=2), claim("lemmas", [3], lemmas=[lemma(0, leaves=[1, 1], truths=[3])])]),
    (
        "form a cycle",
        [claim(), claim(variables=0), claim("lemmas", [3], lemmas=[lemma(0, merges=[1, 2]), lemma(1, [], truths=[3])])],
    ),
    ("has no join", [claim("enumeration", [3], joins=[])]),
    ("a goal is false", [claim("enumeration", [3], joins=[join([1])])]),
    ("a goal is false", [claim("enumeration", [3], joins=[join([1], kept=[1]), join(joins=[0])])]),
    ("left out", [claim("enumeration", [3], joins=[join()])]),
    ("left out", [claim("enumeration", [3], joins=[join([1]), join(joins=[0])])]),
    ("earlier join out of range", [claim("enumeration", [3], joins=[join(joins=[0])])]),
    ("a join assumes what is not known", [claim("enumeration", [3], joins=[join([1], assumed=[3])])]),
]


@pytest.mark.parametrize(("fault", "claims"), FORGED_CLAIMS)
def test_a_forged_claim_is_rejected(fault, claims):
    """The last claim has to show that x is always false."""
    pair = programs(printing(0), "input x\nprint x\nx := x\nattention rounds 0")
    segment = {"cut": None, "moves": [COMPARE, STOP], "claim": len(claims) - 1}
    assert fault in fault_of(pair, {"kind": "segments", "segments": [segment], "claims": claims})


def test_a_sweep_may_not_prove_a_merge_from_an_assumption_read_through_it():
    # Node 3 is a & b, node 4 is its negation & a. Only with node 3 merged into a does the assumption 8 become absurd.
    forged = claim("sweep", [6], [8], variables=2, gates=[4, 2, 6, 1], merges=[3, 2], claim=1)
    rest = claim(goals=[2], assumptions=[8], variables=2, gates=[4, 2, 6, 1])
    proof = segments([COMPARE, STOP]) | {"claims": [claim(), rest, forged]}
    assert fault_of(programs(printing(0), printing(0)), proof) == "claim 2: a merge is false"


def test_an_enumeration_that_could_never_end_is_refused():
    endless = claim("enumeration", variables=60, joins=[join([*range(1, 61)])])
    proof = segments([COMPARE, STOP]) | {"claims": [claim(), endless]}
    assert "too many cases" in fault_of(programs(printing(0), printing(0)), proof)


LATE = printing(0, "y", "every 1"), printing(0, "1", "every 1")
"""They differ from round 1 on. Each has the registers x and y."""


def cut(first=(None, None), second=(None, None), assumptions=(), rounds=(0, 0), sources=()):
    circuit = {"variables": len(sources) // 2, "logic": []}
    registers = [first, second]
    return {
        "circuit": circuit,
        "assumptions": assumptions,
        "registers": registers,
        "sources": sources,
        "rounds": rounds,
    }


COMPARE, STOP, REACH, DROP = ["compare", 0], ["stop", 0], ["reach", 0, 1], ["split", 0, 0, [], []]
STEPS = [["step", 0, 0, 1], ["step", 0, 1, 1]]
TWINS = ["split", 0, 0, [], [0, 0]]
FALSE_GOAL = "is about other logic"

FORGED_MOVES = [
    ("left open", [COMPARE], None),
    ("may output again", [COMPARE, STOP], None),
    (FALSE_GOAL, [DROP], None),
    (FALSE_GOAL, [COMPARE, ["split", 0, 0, [0], [0]], ["reach", 1, 1]], (cut(), [])),
    ("case out of range", [["split", 0, 0, [0], [0, 2]]], None),
    ("nothing may reach the start", [COMPARE, ["reach", 0, 0]], None),
    ("cut out of range", [COMPARE, REACH], None),
    ("cut out of range", [COMPARE, ["reach", 0, -1]], (cut(), [])),
    ("stands still", [COMPARE, REACH], (cut(), [REACH])),
    ("not dealt with", [COMPARE, REACH], (cut(), [*STEPS, REACH])),
    ("says nothing about", [COMPARE, REACH], (cut(), [*STEPS, COMPARE, REACH])),
    ("of later rounds", [COMPARE, REACH], (cut(rounds=[9, 9]), [STOP])),
    ("rounds out of range", [COMPARE, REACH], (cut(rounds=[-1, 0]), [STOP])),
    ("number of rounds out of range", [COMPARE, ["step", 0, 0, -1]], None),
    (FALSE_GOAL, [COMPARE, REACH], (cut(assumptions=[0]), [DROP])),
    (FALSE_GOAL, [COMPARE, REACH], (cut([None, 1], [None, 1]), [*STEPS, COMPARE, REACH])),
    ("branch is not open", [COMPARE, ["merge", 0, 0, 1]], None),
    ("branch is not open", [TWINS, COMPARE], None),
    ("only one of the two branches", [TWINS, ["compare", 1], ["merge", 1, 2, 2]], None),
    ("no such move", [["assume", 0]], None),
]


def segments(moves, second=None):
    records = [{"cut": None, "moves": moves, "claim": 0}]
    if second:
        records.append({"cut": second[0], "moves": second[1], "claim": 1})
    return {"kind": "segments", "segments": records, "claims": [claim(), claim(variables=0)]}


@pytest.mark.parametrize(("fault", "moves", "second"), FORGED_MOVES)
def test_a_forged_move_is_rejected(fault, moves, second):
    assert fault in fault_of(programs(*LATE), segments(moves, second), bound=5)


def test_the_first_segment_cannot_choose_its_cut():
    proof = segments([DROP])
    proof["segments"][0]["cut"] = cut(assumptions=[0])
    assert "must begin at the start" in fault_of(programs(*LATE), proof)


def test_one_side_may_not_run_on_alone():
    """Only the second side has a later output. The first has a third register, which says that round 0 is over."""
    pair = programs(printing(0), printing(0, "y", "rounds 0 1"))
    alone = [STEPS[0], COMPARE, REACH]
    proof = segments([COMPARE, *alone], (cut([None, None, 1], [None] * 4), alone))
    assert fault_of(pair, proof) == "segment 1: move 2: a side stands still"


@pytest.mark.parametrize(
    ("pair", "bound", "moves"),
    [
        (LATE, 1, [COMPARE, *STEPS, STOP]),
        (LATE, 1, [COMPARE, *STEPS, COMPARE, STOP]),
        ((printing(0), printing(0, "y", "rounds 9")), 0, [COMPARE, STOP]),
        ((printing(0), printing(1)), 0, [*STEPS, STOP]),
    ],
)
def test_no_output_can_be_passed_over(pair, bound, moves):
    assert FALSE_GOAL in fault_of(programs(*pair), segments(moves), bound)


def test_stopping_covers_the_bound_and_no_more():
    assert fault_of(programs(*LATE), segments([COMPARE, STOP]), bound=0) is None
    assert "may output again" in fault_of(programs(*LATE), segments([COMPARE, STOP]), bound=1)


@pytest.mark.parametrize("selector", [0, 1, 2, 3])
@pytest.mark.parametrize("cases", [[0, 1], [1, 0]])
def test_a_merge_may_not_lose_a_branch(cases, selector):
    """Only the branch with x true differs."""
    pair = programs(printing(0, "y", "rounds 1"), printing(0, "x", "rounds 1"))
    moves = [["split", 0, 1, [0], cases], ["merge", 1, 2, selector], ["step", 1, 0, 1], ["step", 1, 1, 1]]
    assert FALSE_GOAL in fault_of(pair, segments([*moves, ["compare", 1], ["stop", 1]]))


NEEDLE_IN_ROUND_1 = [
    f"{holding(2)}print y\ny(0) := 0\ny := {rule}\nattention rounds 1" for rule in ("needle", "0", "x0 & x1")
]


def steered(moves):
    """The fault of a proof about a first side whose one gate is node 4, that leaves only goals which fold to true."""
    pair = programs(NEEDLE_IN_ROUND_1[0], NEEDLE_IN_ROUND_1[1])
    assert pair.systems[0].next[2] == 8
    proof = {
        "kind": "segments",
        "segments": [{"cut": None, "moves": moves, "claim": 0}],
        "claims": [claim(variables=2)],
    }
    return fault_of(pair, proof, witness=(0, 0))


def ending(branch):
    return [["step", branch, 1, 1], ["compare", branch], ["stop", branch]]


@pytest.mark.parametrize(
    ("fault", "moves"),
    [
        (FALSE_GOAL, [["force", 0, 0, [9]], *ending(0)]),
        (FALSE_GOAL, [["force", 0, 0, [8, 9]], *ending(0)]),
        (FALSE_GOAL, [["fork", 0, 0, [4], []]]),
        (FALSE_GOAL, [["fork", 0, 0, [4], [0]], ["force", 1, 0, [9]], *ending(1)]),
        (FALSE_GOAL, [["fork", 0, 0, [4], [0, 0]], *(m for b in (1, 2) for m in (["force", b, 0, [9]], *ending(b)))]),
        (FALSE_GOAL, [["fork", 0, 0, [4], [0, 1]], *(m for b in (1, 2) for m in (["force", b, 0, [9]], *ending(b)))]),
        (FALSE_GOAL, [["step", 0, 0, 1], ["force", 0, 0, []], ["step", 0, 1, 1], ["force", 0, 1, []], STOP]),
        ("left open", [["fork", 0, 0, [4], [0, 1]], ["force", 1, 0, [9]], *ending(1)]),
        ("only gates can be forced", [["force", 0, 0, [3]]]),
        ("only gates can be forced", [["force", 0, 0, [0]]]),
        ("literal out of range", [["force", 0, 0, [-1]]]),
        ("gate out of range", [["fork", 0, 0, [-1], [0]]]),
        ("case out of range", [["fork", 0, 0, [4], [0, 2]]]),
    ],
)
def test_a_forged_fork_or_force_is_rejected(fault, moves):
    """The sides differ only where the gate is true."""
    assert fault in steered(moves)


def test_a_gate_may_be_forced_to_the_value_that_its_branch_gives_it():
    forced = [["force", 1, 0, [9]], ["force", 2, 0, [8]]]
    moves = [["fork", 0, 0, [4], [0, 1]], *forced, ["merge", 1, 2, 6], *ending(1)]
    pair = programs(NEEDLE_IN_ROUND_1[0], NEEDLE_IN_ROUND_1[2])
    proof = segments(moves) | {"claims": [claim(variables=2, gates=[4, 2])]}
    assert fault_of(pair, proof, witness=(0, 0)) is None


def test_a_merge_keeps_the_earlier_round():
    """Both sides are silent until round 1, where they differ. Only the branch that is kept has left round 0."""
    late = "input x\nx := x\nprint y\ny := y\nattention when z\nz(0) := 0\nz := !x | z\ny(0) := "
    kept = [["step", 2, 0, 5], ["step", 2, 1, 5], ["compare", 2]]
    moves = [["split", 0, 0, [0], [0, 1]], ["compare", 1], *kept, ["merge", 2, 1, 3], ["stop", 2]]
    assert "may output again" in fault_of(programs(late + "0", late + "1"), segments(moves), bound=3)


def invariant(clauses=(), merges=(), patience=3):
    return {"kind": "invariant", "patience": patience, "merges": merges, "clauses": clauses}


SILENT = prompt(1), tardy(1, None)


@pytest.mark.parametrize(
    ("fault", "pair", "proof"),
    [
        # The product of LATE has the registers y, as node 1, and the other y, as node 2.
        ("allows a difference", LATE, invariant()),
        ("misses a start state", LATE, invariant([[]])),
        ("misses a start state", LATE, invariant(merges=[2, 3])),
        ("not inductive", LATE, invariant([[3], [5]])),
        ("not inductive", LATE, invariant(merges=[2, 2])),
        ("merged with a later one", LATE, invariant(merges=[1, 4])),
        ("merged with a later one", LATE, invariant(merges=[1, 2])),
        ("patience must be given", SILENT, invariant(patience=None)),
        ("allows a difference", SILENT, invariant()),
        # These never meet, so only the watchdog can object.
        ("allows a difference", (printing(0), printing(0, attention="rounds 0 if 0")), invariant()),
        *(
            (fault, pair, {"kind": kind, "steps": steps})
            for kind in ("unrolling", "enumeration")
            for fault, pair, steps in [
                ("past the last step", LATE, 0),
                ("outputs differ", LATE, 1),
                ("past the last step", SILENT, 40),
                ("steps out of range", LATE, -1),
            ]
        ),
        ("kind of proof is unknown", LATE, {"kind": "obvious"}),
    ],
)
def test_a_forged_proof_about_the_product_is_rejected(fault, pair, proof):
    assert fault in fault_of(programs(*pair), proof)


@pytest.mark.parametrize("kind", ["unrolling", "enumeration"])
def test_timing_that_repeats_is_not_enough_while_outputs_are_compared(kind):
    start = holding(1) + counter(3) + "print y\ny(0) := 0\n"
    pair = programs(start + "y := 0", start + "y := c0 & c1 & c2")
    assert "past the last step" in fault_of(pair, {"kind": kind, "steps": 7})


# A proof that compares nothing.


def test_a_proof_needs_an_input_with_an_output():
    proof, rarely = {"kind": "unrolling", "steps": 9}, programs(*[printing(0, "y", "rounds 2 if x")] * 2)
    assert fault_of(rarely, proof, witness=[1]) is None
    assert "has no output" in fault_of(rarely, proof, witness=[0])
    assert "has no output" in fault_of(rarely, proof, bound=1, witness=[1])
    assert "witness out of range" in fault_of(rarely, proof, witness=[3])
    assert "no output port" in fault_of(programs(*["input x\nx := x"] * 2), proof)
    ranged = make_pair(load_pair(network("E2M1", range=[1, 2]), network("E2M1")))
    assert "not an input of this pair" in fault_of(ranged, proof, witness=[0])


def test_a_witness_that_simulation_misses_is_still_stored():
    needle = " & ".join(f"(x{bit} ^ x{bit + 1})" for bit in range(39))
    pair = programs(*[f"{holding(40)}print x0\nattention when hit\nhit(0) := 0\nhit := {needle}"] * 2)
    assert unpack(certify(pair, Engine.BMC))["witness"] is None
    _, certificate = equivalence.decide(Task(pair, None, wants_certificate=True), math.inf, engines=[Engine.BMC])
    assert judge(pair, certificate).fault is None


# The commands.


@pytest.fixture
def files(tmp_path):
    (tmp_path / "a.bnl").write_text(TOGGLING)
    (tmp_path / "b.bnl").write_text(PAUSING)
    (tmp_path / "proof").write_bytes(pausing_certificate(Engine.INDUCTION))
    return [str(tmp_path / name) for name in ("a.bnl", "b.bnl", "proof")]


def test_what_equiv_writes_survives_reformatting(files, capsys):
    Path(files[2]).unlink()
    assert main(["equiv", *files[:2], "--certificate", files[2]]) == 0
    Path(files[1]).write_text("# A comment\n" + PAUSING.replace("&", " and ").replace("idle", "waiting"))
    capsys.readouterr()
    assert main(["check", *files]) == 0
    text = capsys.readouterr().out
    assert text.startswith("accepted: the outputs are the same for every input and in all rounds\n")
    assert "pairing  program to program" in text


def test_the_report_gives_the_bound(files, capsys):
    Path(files[2]).write_bytes(pausing_certificate(Engine.UNROLLING))
    assert main(["check", *files]) == 0
    assert "by round 2 agree" in capsys.readouterr().out
    assert main(["check", *files, "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"accepted": True, "verdict": "bounded", "bound": 2}.items()


def test_a_rejection_hints_at_the_pairing_only_if_that_changed(files, capsys):
    assert main(["check", *files, "--map", "a=b", "--map", "b=a"]) == 1
    assert "made with another pairing" in capsys.readouterr().out
    Path(files[1]).write_text(PAUSING.replace("a := a", "a := !a"))
    result = verify.check(*files)
    assert (bool(result), result.verdict, result.hint) == (False, "rejected", None)


def test_an_unreadable_file_is_bad_input(files, capsys):
    assert main(["check", *files[:2], files[2] + "-missing"]) == 2
    assert "proof-missing: cannot be read" in capsys.readouterr().err


def test_endless_work_ends_at_the_time_limit(files, capsys):
    document = unpack(pausing_certificate(Engine.INDUCTION))
    document["proof"]["segments"][0]["moves"].insert(0, ["step", 0, 0, 10**18])
    Path(files[2]).write_bytes(pack(document))
    assert main(["check", *files, "--timeout", "0.3"]) == 3
    assert capsys.readouterr().out.startswith("unknown: the time limit ran out")


@pytest.mark.parametrize(("name", "cause"), [("missing/proof", "its folder does not exist"), (".", "Is a directory")])
def test_an_unwritable_certificate_fails_before_the_proof(files, tmp_path, monkeypatch, name, cause):
    monkeypatch.delattr(equivalence, "decide")
    with pytest.raises(verify.InputError, match=cause):
        verify.equiv(*files[:2], certificate=tmp_path / name)


def test_no_file_is_left_without_a_proof(files, tmp_path):
    Path(files[1]).write_text(PAUSING.replace("y(0) := 0", "y(0) := 1"))
    assert verify.equiv(*files[:2], certificate=tmp_path / "new").verdict == "different"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.bnl", "b.bnl", "proof"]
