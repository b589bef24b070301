"""The options that load and pair machines, as a user gives them."""

from dataclasses import replace
from pathlib import Path

import pytest
from commands import PUBLIC, Shell, needs_public

import verify
from bitblast.circuit import Circuit
from verify.api.pairs import load_pair, machine_of
from verify.model.netlist import Netlist


def network(outputs, inputs, nodes, attention=({"rounds": [1]},), numbers="E2M1"):
    """Each of the nodes is a name with its weights and its other fields."""
    return {
        "numbers": numbers,
        "nodes": [{"name": name, "input": True} for name in inputs]
        + [{"name": name, **more} for name, _, more in nodes],
        "edges": [{"from": a, "to": b, "weight": w} for b, weights, _ in nodes for a, w in weights.items()],
        "outputs": outputs,
        "attention": list(attention),
    }


def bench(inputs, outputs, *gates):
    ports = [f"INPUT({name})" for name in inputs.split()] + [f"OUTPUT({name})" for name in outputs.split()]
    return "\n".join([*ports, *gates])


def bits(stem, order=(0, 1, 2, 3)):
    return " ".join(f"{stem}[{index}]" for index in order)


def negation(source, target, order):
    gates = [f"{target}[{index}] = {'NOT' if index == 3 else 'BUFF'}({source}[{index}])" for index in range(4)]
    return bench(bits(source, order), bits(target, order), *gates)


FILES = {
    "relu.json": network(["y"], ["x"], [("y", {"x": 1}, {"activation": "relu"})]),
    "same.json": network(["y"], ["x"], [("y", {"x": 1}, {})]),
    "minus.json": network(["y"], ["x"], [("y", {"x": -1}, {"bias": "-0.0"})]),
    "minus_u.json": network(["y"], ["u"], [("y", {"u": -1}, {"bias": "-0.0"})]),
    "count.json": network(["n"], ["x"], [("n", {"n": 1}, {"bias": 0.5}), ("m", {"n": 1}, {})]),
    "and.json": network(["y"], ["a", "b"], [("y", {"a": 1, "b": 1}, {"bias": -1})]),
    "and.bnl": "input a b\nprint y\nattention rounds 1\na := a\nb := b\ny(0) := 0\ny := a & b",
    "or.bnl": "input a b\nprint y\nattention rounds 1\na := a\nb := b\ny(0) := 0\ny := a | b",
    "and.bench": bench("a b", "y", "y = AND(a, b)"),
    "scan.bench": bench("test a b", "y", "n = AND(a, b)", "y = XOR(n, test)"),
    "clock.bench": bench("clk a b", "y", "y = AND(a, b)"),
    "late.bench": bench("a b", "y", "n = AND(a, b)", "y = DFF(n)"),
    "half.bench": bench("a b", "y", "p = DFF(a)", "y = AND(p, b)"),
    "gated.bench": bench("a b en", "y", "n = AND(a, b, en)", "y = DFF(n)"),
    "flag.bench": bench(
        "a b", "y done", "n = AND(a, b)", "y = DFF(n)", "na = NOT(a)", "one = OR(a, na)", "p = DFF(one)",
        "np = NOT(p)", "done = DFF(np)",
    ),
    "never.bench": bench("a", "bad", "na = NOT(a)", "p = DFF(a)", "q = DFF(na)", "bad = AND(p, q)"),
    "free.aag": "aag 2 1 1 1 0\n2\n4 2 4\n4\ni0 d\nl0 q\no0 y\n",
    "up.bench": negation("x", "y", (0, 1, 2, 3)),
    "down.bench": negation("p", "q", (3, 2, 1, 0)),
    "twice.json": network(["y", "y"], ["x"], [("y", {"x": 1}, {})]),
    "both.bench": negation("x", "p", range(4)) + "".join(f"\nOUTPUT(q[{i}])\nq[{i}] = NOT(x[{i}])" for i in range(4)),
    "one.json": network(["y"], ["x"], [("y", {}, {"bias": 1})]),
    "step.json": network(["y"], ["x", "e"], [("y", {"e": 1}, {"activation": "heaviside"})]),
    "low.bnl": "input a b c d\nprint z z z a\na := a\nb := b\nc := c\nd := d\nz(0) := 0\nz := 0",
    "wide.bnl": "input a b c d\nprint z a a a\na := a\nb := b\nc := c\nd := d\nz(0) := 0\nz := 0",
    "old.bnet": "a, a\nb, a & !c\nc, b",
    "new.bnet": "c, b\nb, a & !c & !drug\na, a\ndrug, drug",
    "case.bnet": "a, a\nC, b\nb, a & !C",
    "other.bnet": "p, p\nq, p & !r\nr, q",
}  # fmt: skip


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    return Shell(FILES, tmp_path, monkeypatch, capsys)


VERDICTS = [
    ("relu.json same.json", 1),
    ("relu.json same.json --range 0:6", 0),
    ("relu.json same.json --range -0.4:1", 0),
    ("relu.json same.json --range -0.5:1", 1),
    ("relu.json same.json --range -1:1 --range x=0:1", 0),
    ("relu.json same.json --b-range x=0:1", 0),
    ("relu.json same.json --assume '!(x < 0)'", 0),
    ("relu.json same.json --assume 'x > 1' --assume 'x < 1'", 3),
    ("relu.json same.json --fix x=2", 0),
    ("relu.json same.json --fix x=-2", 1),
    ("relu.json same.json --print x", 0),
    ("relu.json same.json --attention 'rounds 0'", 0),
    ("and.json and.bnl", 1),
    ("and.json and.bnl --logits 1", 0),
    ("or.bnl and.json --logits 1", 1),
    ("and.json or.bnl --logits 0.5 --assume '!a & !b'", 0),
    ("and.json and.bnl --logits 0.5", 1),
    ("and.json or.bnl --logits 1 --a-range 0:2", 0),
    ("and.bnl or.bnl --assume 'a <-> b'", 0),
    ("and.bnl or.bnl --assume 'a -> b'", 1),
    ("and.bnl and.bench", 0),
    ("and.bnl scan.bench --fix test=0", 0),
    ("and.bnl scan.bench --fix test=1", 1),
    ("and.bnl clock.bench", 0),
    ("and.bench late.bench", 1),
    ("and.bench late.bench --latency 1", 0),
    ("late.bench and.bench --latency -1", 0),
    ("late.bench and.bench --latency 1", 1),
    ("late.bench half.bench", 1),
    ("late.bench half.bench --hold-inputs", 0),
    ("late.bench half.bench --assume b", 0),
    ("late.bench gated.bench --fix en=1", 0),
    ("late.bench gated.bench --shared", 1),
    ("late.bench gated.bench --shared --rest 1", 0),
    ("and.bnl late.bench --hold-inputs --b-attention 'rounds 1'", 0),
    ("and.bnl flag.bench --hold-inputs --b-attention 'when done'", 0),
    ("never.bench 0", 0),
    ("0 never.bench", 0),
    ("never.bench 0 --init p=1,q=1", 1),
    ("late.bench 0", 1),
    ("late.bench 0 --fix y=0", 0),
    ("free.aag free.aag", 1),
    ("free.aag free.aag --init q=1", 0),
    ("free.aag free.aag --assume 'A.q = B.q'", 0),
    ("minus.json up.bench", 0),
    ("down.bench minus.json", 0),
    ("minus.json up.bench --pair position", 1),
    ("minus.json up.bench --bus 'x=x[0:3]'", 1),
    ("up.bench down.bench", 1),
    ("up.bench down.bench --numbers E2M1", 0),
    ("old.bnet case.bnet --map c=C", 0),
    ("old.bnet case.bnet --map c=C --fix C=1 --print a,b", 0),
    ("old.bnet other.bnet --pair position", 0),
    ("old.bnet new.bnet --shared", 1),
    ("old.bnet new.bnet --shared --fix drug=0", 0),
    ("old.bnet new.bnet --shared --init drug=0", 0),
    ("old.bnet new.bnet --shared --rest 0", 0),
    ("old.bnet new.bnet --shared --rest 1", 1),
    ("old.bnet new.bnet --shared --assume '!drug'", 0),
    ("old.bnet new.bnet --shared --fix a=0", 0),
    ("one.json step.json --shared --rest 1 --range 1:2", 0),
    ("one.json step.json --shared --rest 0 --range 1:2", 1),
    ("low.bnl low.bnl --numbers 'ufixed(4,0)'", 0),
    ("low.bnl wide.bnl --numbers 'ufixed(4,0)' --pair position", 1),
]


@pytest.mark.parametrize(("arguments", "code"), VERDICTS)
def test_verdicts(shell, arguments, code):
    shell(f"equiv {arguments}", code)


REFUSALS = [
    ("and.bnl or.bnl --fix yy=0", 'and.bnl: --fix is for both sides, but this one has no variable "yy"; did you mean'),
    ("count.json same.json --fix m=0", "for the other side alone, use --a-fix"),
    ("old.bnet case.bnet --shared --fix c=0", 'has no variable "c"; did you mean "C"?'),
    ("and.bnl or.bnl --b-fix yy=0", 'or.bnl: --fix: no variable is named "yy"; did you mean "y"?'),
    ("and.bnl or.bnl --fix a=2", '--fix "a=2": expected 0 or 1'),
    ("and.bnl or.bnl --fix a", "expected NAME=VALUE"),
    ("and.bnl or.bnl --fix a=1 --fix a=0", '--fix gives "a" twice'),
    ("and.bnl or.bnl --fix a=1 --init a=0", '--fix and --init both give "a"'),
    ("and.bnl or.bnl --fix a=1 --a-fix a=0", "cannot go with --a-fix"),
    ("relu.json same.json --fix x=100", "too large for E2M1"),
    ("relu.json same.json --fix x=nan", "expected a finite number"),
    ("late.bench half.bench --init a=0", "use --fix"),
    ("and.bench and.bench --fix y=0", 'no input or latch is named "y"'),
    ("and.bnl or.bnl --print y --a-print y", "cannot go with --a-print"),
    ("and.bnl or.bnl --range 0:1", "--range has no effect"),
    ("relu.json same.json --range xx=0:1", 'no input is named "xx"; did you mean "x"?'),
    ("relu.json same.json --range 1", "expected LO:HI"),
    ("relu.json same.json --range 1:0", "the range is empty"),
    ("relu.json same.json --range 1.1:1.2", "holds no E2M1 number"),
    ("relu.json same.json --sum pairwise", "neither side is an ONNX file"),
    ("relu.json same.json --a-numbers float16", "relu.json: --numbers has no effect here"),
    ("and.bnl or.bnl --attention 'round 1'", 'expected "rounds", "every" or "when"'),
    ("and.bnl or.bnl --attention ''", "it is empty"),
    ("and.bnl or.bnl --attention 'when yy'", 'did you mean "y"?'),
    ("relu.json same.json --attention 'when y < 1'", "when NODE >= NUMBER"),
    ("relu.json same.json --attention 'rounds 1 if y = 1'", '"y" is not an input'),
    ("and.json and.json --attention 'rounds 1 if a | b'", "give several clauses"),
    ("and.bnl or.bnl --assume 'a & bb'", '--assume "a & bb": no input is named "bb"; did you mean "b"?'),
    ("and.bnl or.bnl --assume 'a &'", "found the end of the line"),
    ("and.bnl or.bnl --assume 'a | !a'", "always holds"),
    ("and.bnl or.bnl --assume 'a & !a'", "never holds"),
    ("relu.json same.json --assume x", "is a number, so compare it"),
    ("relu.json same.json --assume 'x = nan'", "is no NaN"),
    ("relu.json same.json --assume '1 < 2'", "compares no input"),
    ("and.json and.bnl --logits 0.25", "--logits rounds to 0 in E2M1"),
    ("and.json and.bnl --logits 4", "--logits overflows E2M1"),
    ("and.json and.bnl --logits -1", "above 0"),
    ("and.json and.bnl --logits 1 --binary", "cannot go with --logits"),
    ("and.json and.bnl --logits 1 --a-range 2:3", "neither of the values of --logits"),
    ("and.bnl or.bnl --logits 1", "--logits is for networks"),
    ("and.bnl late.bench", "--hold-inputs"),
    ("and.bnl and.bench --hold-inputs", "is for circuits with latches"),
    ("and.bench and.bench --latency 1", "is for circuits with latches"),
    ("late.bench late.bench --latency 1 --hold-inputs", "--latency is for lockstep"),
    ("late.bench late.bench --latency 5000", "from -1024 to 1024"),
    ("late.bench late.bench --attention 'rounds 1'", "--attention needs --hold-inputs"),
    ("and.bnl scan.bench", 'unmatched in scan.bench: "test"'),
    ("and.bnl 0", "only a circuit can be compared with 0"),
    ("never.bench 0 --b-print bad", "--b-print has no effect on the constant 0"),
    ("minus.json up.bench --bus 'xx=x[3:0]'", '--bus "xx" fits no number; did you mean "x"?'),
    ("and.bnl or.bnl --bus x=a,b", "--bus is for a circuit"),
    ("old.bnet case.bnet", '"c" (near "C")'),
    ("old.bnet case.bnet --shared", '"c" (near "C")'),
    ("old.bnet case.bnet --pair position", "the order of a Boolean network's rules means nothing"),
    ("old.bnet other.bnet", 'unmatched in other.bnet: "p", "q", "r"'),
    ("old.bnet other.bnet --shared", "no output that both sides have"),
    ("old.bnet new.bnet", 'unmatched in new.bnet: "drug"\nCompare the ports that both have with --shared'),
    ("old.bnet old.bnet --shared", "--shared has no effect"),
    ("old.bnet new.bnet --rest 0", "goes with --shared"),
    ("old.bnet new.bnet --shared --rest 0 --fix drug=0", "--rest has no effect"),
    ("one.json step.json --shared --rest 0 --range e=1:2", '--range and --rest both give "e"'),
    ("low.bnl wide.bnl --numbers 'ufixed(4,0)'", 'low.bnl: the output "z" is listed more than once'),
    ("twice.json both.bench --bus 'y=p[3:0]'", 'the several outputs named "y"'),
    ("up.bench up.bench --numbers E2M1 --bus 'x=X[0:3]'", '--bus "x=X[0:3]" names no port'),
    ("up.bench up.bench --range x=1:10", 'the inputs "x" are bits'),
    ("relu.json same.json --a-range x=-1:1 --range 0:1", "cannot go with --a-range"),
    ("old.bnet case.bnet --map c=C --fix c=0,C=1", "two values"),
    ("minus.json minus_u.json --map x=u --range x=0:1 --range u=0:2", "one input two ranges"),
]


@pytest.mark.parametrize(("arguments", "message"), REFUSALS)
def test_refusals(shell, arguments, message):
    assert message in shell(f"equiv {arguments}", 2)


@pytest.mark.parametrize(
    ("arguments", "stated"),
    [
        ("relu.json same.json --fix x=1.1", "A and B: fixed in every round: x = 1 (rounded)"),
        ("and.bnl clock.bench", 'nothing reads them: the inputs "clk"'),
        ("late.bench half.bench --hold-inputs", "assumed to be held"),
        ("late.bench and.bench --latency -1", "latency -1: A gives each output 1 cycle after B"),
        ("and.json and.bnl --logits 1.5", "A is given -1.5 for 0 and 1.5 for 1"),
        ("minus.json up.bench", "sign bit first: x = x[3:0]"),
        ("old.bnet new.bnet --shared --rest 0", 'inputs of B alone (given 0): "drug"'),
        ("old.bnet new.bnet --shared --rest 0", "synchronous update"),
    ],
)
def test_the_verdict_states_what_it_is_about(shell, arguments, stated):
    assert stated in shell(f"equiv {arguments}")


def test_one_sided_inputs_are_in_the_counterexample(shell):
    inputs = shell.json("equiv free.aag free.aag", 1)["counterexample"]["inputs"]
    assert list(inputs) == ["d", "A.q", "B.q"]
    assert inputs["A.q"] != inputs["B.q"]


def test_links_have_distinct_names(shell):
    Path("clash.aag").write_text(FILES["free.aag"].replace("i0 d", "i0 A.q"))
    assert [link.name for link in load_pair("clash.aag", "clash.aag").inputs] == ["A.q", "A.q#2", "B.q"]


def test_signals_with_one_name():
    logic = Circuit()
    a, b = logic.word(2)
    twins, swapped = (Netlist.of("twins", logic, ports, (), [("y", a), ("y", b), ("b", a)]) for ports in ("ab", "ba"))
    assert [link.name for link in load_pair(twins, swapped).outputs] == ["y", "y#2", "b"]
    assert verify.run_many(twins, ["10"])[0].outputs[0].values.keys() == {"y", "y_2", "b_2"}
    with pytest.raises(verify.InputError, match='several signals are named "y"'):
        machine_of(twins, print="y")
    with pytest.raises(verify.InputError, match='several outputs are named "y"'):
        load_pair(twins, replace(twins, outputs=twins.outputs[::-1]))


@pytest.mark.parametrize(
    ("clause", "x", "rounds"),
    [
        ("when n", 0, [1, 2, 3, 4]),
        ("when m >= 1.5", 0, [4]),
        ("attention every 2 from 1 if x = -1.5", -1.5, [1, 3]),
        ("every 2 from 1 if x = -1.5", 1.5, []),
        ("rounds 2 if x", 1, [2]),
        ("rounds 2 if !x", 1, []),
    ],
)
def test_attention_for_a_network(shell, clause, x, rounds):
    assert [each.round for each in verify.run("count.json", [x], 4, attention=clause).outputs] == rounds


@pytest.mark.parametrize(("x", "rounds"), [(1, [2]), (2, [])])
def test_fixing_an_input_settles_the_conditions_on_it(shell, x, rounds):
    trace = verify.run("count.json", [], 4, attention="rounds 2 if x = 1", fix={"x": x})
    assert [each.round for each in trace.outputs] == rounds


def test_a_flag_is_compared_only_if_printed(shell):
    assert shell.json("show flag.bench --attention 'when done'")["outputs"] == ["y"]
    assert shell.json("show flag.bench --attention 'when done' --print 'done y'")["outputs"] == ["done", "y"]


def test_loading_leaves_the_machine_given_as_it_was(shell):
    machine = machine_of("flag.bench")
    gates, changed = len(machine.logic), machine_of(machine, fix={"b": 1}, attention="when done if a & !p")
    assert (len(machine.logic), machine.port_count, changed.port_count) == (gates, 2, 1)
    assert [(each.round, each.values["y"].code) for each in verify.run(changed, "1", 4).outputs] == [(1, 1)]
    assert verify.run(changed, "0", 4).outputs == []


def test_a_nan_under_one_name_is_not_two_values(shell):
    with pytest.raises(verify.InputError, match="expected a finite number"):
        load_pair("relu.json", "same.json", fix={"x": float("nan")})


def test_unknown_keywords(shell):
    for options in ({"fixed": {}}, {"b": {"shared": True}}):
        with pytest.raises(TypeError):
            load_pair("and.bnl", "or.bnl", **options)


def test_running_a_circuit(shell):
    assert "the inputs are held" in shell("run late.bench --input 11")
    assert shell("run and.bench --input 11").split() == ["round", "output", "a", "b", "y", "0", "#1", "1", "1", "1"]
    assert verify.run("up.bench", {"x": "0001"}).outputs[0].values["y"].bits == "1001"
    assert verify.run("up.bench", [1.5], numbers="E2M1").outputs[0].values["y"].number == -1.5
    assert [each.values["y"].code for each in verify.run("free.aag", {"d": 0, "q": 1}, 1).outputs] == [1, 0]


def test_showing_a_circuit(shell):
    shown = shell.json("show free.aag")
    assert (shown["kind"], shown["inputs"], shown["uninitialised"]) == ("circuit", ["d"], ["q"])
    assert "4 bits: x[3]..x[0]" in shell("show up.bench")


@pytest.mark.parametrize(
    ("files", "proved", "false"),
    [
        ("relu.json same.json", "--range 0:1", "--range -1:1"),
        ("and.bnl or.bnl", "--assume 'a = b'", "--assume a"),
        ("and.json and.bnl", "--logits 1", "--logits 0.5"),
        ("and.bench late.bench", "--latency 1", "--latency 2"),
        ("late.bench half.bench", "--hold-inputs", ""),
        ("old.bnet new.bnet", "--shared --fix drug=0", "--shared --fix drug=1"),
        ("old.bnet new.bnet", "--shared --rest 0", "--shared"),
    ],
)
def test_a_certificate_needs_its_options(shell, files, proved, false):
    shell(f"equiv {files} {proved} --certificate proof")
    shell(f"check {files} proof {proved}")
    shell(f"check {files} proof {false}", 1)
    shell(f"export {files} {proved} --format aiger -o problem.aig")


@needs_public
def test_two_spellings_of_the_cell_cycle(shell):
    command = f"equiv {PUBLIC}/bnet/faure_cellcycle.bnet {PUBLIC}/bnet/boolnet_cellcycle.bnet"
    for options in ("", "--shared", "--steady-states", "--pair name"):
        assert '"cdh1" (near "Cdh1")' in shell(f"{command} {options}", 2)
    shell(f"{command} --pair position", 2)
    for options in ("", "--fix Rb=0", "--steady-states"):
        assert shell(f"{command} --map cdh1=Cdh1 {options}").startswith("equivalent")
