"""Designs under a protocol, against a search of all their states."""

import json
from dataclasses import replace
from itertools import product
from random import Random

import pytest

from bitblast.circuit import Circuit
from verify import InputError, check, equiv, export
from verify.api.pairs import load_pair
from verify.checker.judgement import judge
from verify.cli import main
from verify.files.aiger_writer import aiger_bytes
from verify.files.certificate import pack, unpack
from verify.model.netlist import Latch, Netlist
from verify.prove.engines import run_engine
from verify.prove.task import Engine, Found, Task
from verify.report.verdict import verdict_text
from verify.system.pair import make_pair


class Design:
    """Named ports and latches; `faults` are the numbers of the gates to turn from AND to OR or the reverse."""

    def __init__(self, ports, latches, faults=()):
        self.logic, self.ports, self.latches, self.faults, self.gates = Circuit(), ports, latches, faults, 0
        self.signals = dict(zip([*ports, *latches], self.logic.word(len(ports) + len(latches)), strict=True))

    def both(self, a, b):
        self.gates += 1
        return self.logic.or_(a, b) if self.gates in self.faults else self.logic.and_(a, b)

    def either(self, a, b):
        return self.both(a ^ 1, b ^ 1) ^ 1

    def mux(self, condition, then, otherwise):
        return self.either(self.both(condition, then), self.both(condition ^ 1, otherwise))

    def finished(self, following, outputs):
        latches = [
            Latch(name, value, start) for (name, start), value in zip(self.latches.items(), following, strict=True)
        ]
        return Netlist.of("design", self.logic, self.ports, latches, list(outputs.items()))


def model():
    design = Design(["p", "q"], {})
    p, q = design.signals.values()
    return design.finished([], {"y": design.both(p, q ^ 1)})


def serial(*faults):
    design = Design(["rst", "go", "a", "b"], dict.fromkeys(["busy", "done", "keep", "sum"]), faults)
    rst, go, a, b, busy, done, keep, total = design.signals.values()
    takes = design.both(go, busy ^ 1)
    following = [design.both(rst ^ 1, takes), design.both(rst ^ 1, busy), design.mux(takes, b, keep)]
    following.append(design.mux(takes, a, design.mux(busy, design.both(total, keep ^ 1), total)))
    options = {"reset": "rst", "start": "go", "ready": "idle", "valid": "valid"}
    return design.finished(following, {"idle": busy ^ 1, "valid": done, "z": total}), options


def pipelined(*faults):
    design = Design(["rst_n", "go", "a", "b"], dict.fromkeys(["v1", "v2", "a1", "b1", "z2"]), faults)
    running, go, a, b, v1, v2, a1, b1, z2 = design.signals.values()
    following = [design.both(running, go), design.both(running, v1), design.mux(go, a, a1), b]
    following.append(design.mux(v1, design.both(a1, b1 ^ 1), z2))
    return design.finished(following, {"valid": v2, "z": z2}), {"reset": "!rst_n:2", "start": "go", "valid": "valid"}


def burst(*faults):
    design = Design(["go", "d"], {"second": 0, "first": None, "z1": None}, faults)
    go, d, second, first, z1 = design.signals.values()
    following = [
        design.both(go, second ^ 1),
        design.mux(go, d, first),
        design.mux(second, design.both(first, d ^ 1), z1),
    ]
    return design.finished(following, {"z": z1}), {"start": "go", "feed": "burst", "latency": 1}


def paced(*faults):
    design = Design(["go", "d"], {"second": 0, "first": None}, faults)
    go, d, second, first = design.signals.values()
    following = [design.mux(go, second ^ 1, second), design.mux(go, d, first)]
    outputs = {"valid": design.both(go, second), "z": design.both(first, d ^ 1)}
    return design.finished(following, outputs), {"start": "go", "feed": "paced", "valid": "valid"}


def one_at_a_time(*faults):
    netlist, options = serial(*faults)
    return netlist, options | {"ready": None, "ignore": "idle", "in_flight": 1}


def is_right(netlist, options):
    """The queue holds each unanswered request's answer and age. No right design here keeps anyone for 8 cycles."""
    names, ports = netlist.names, netlist.names[: netlist.port_count]
    reset, _, cycles = options.get("reset", "").partition(":")
    length, feed = int(cycles or bool(reset)), options.get("feed")
    starts = product(*((0, 1) if bit is None else (bit,) for bit in netlist.start[len(ports) :]))
    pending = [(state, length, (), (), 0) for state in starts]
    seen = set(pending)
    for (state, resetting, words, queue, refused), bits in (
        (node, bits) for node in pending for bits in product((0, 1), repeat=len(ports))
    ):
        given, in_burst = dict(zip(ports, bits, strict=True)), feed == "burst" and bool(words)
        may_start = not (resetting or in_burst or (not words and len(queue) == options.get("in_flight")))
        if (reset and given[reset.lstrip("!")] ^ reset.startswith("!") != bool(resetting)) or given["go"] > may_start:
            continue
        values = [0, *bits, *state]
        for a, b in zip(netlist.logic.left[len(values) :], netlist.logic.right[len(values) :], strict=True):
            values.append((values[a >> 1] ^ a & 1) & (values[b >> 1] ^ b & 1))
        following, shown = ([values[bit >> 1] ^ bit & 1 for bit in part] for part in (netlist.rules, netlist.wires))
        out = dict(zip(names[len(netlist.rules) :], shown, strict=True))
        is_taken = in_burst or (given["go"] and out.get(options.get("ready"), 1))
        refused = refused + 1 if given["go"] and not is_taken and not queue else 0
        queue = tuple((answer, age + 1) for answer, age in queue)
        words += tuple(given[name] for name in "abd" if name in given and is_taken)
        if len(words) == 2:
            words, queue = (), (*queue, (words[0] & ~words[1], 0))
        if not resetting and (out["valid"] if "valid" in out else queue and queue[0][1] == options["latency"]):
            if not queue or queue[0][0] != out["z"]:
                return False
            queue = queue[1:]
        if refused > 8 or (queue and queue[0][1] > 8):
            return False
        node = tuple(following[len(ports) :]), max(resetting - 1, 0), words, queue, refused
        if node not in seen:
            seen.add(node)
            pending.append(node)
    return True


DESIGNS = {serial: (2, 2), pipelined: (2, 2), burst: (1, 1), paced: (0, 0), one_at_a_time: (2, 2)}


@pytest.mark.parametrize("build", DESIGNS)
def test_a_right_design_is_proved_with_its_latency_and_a_certificate(build, tmp_path):
    design, options = build()
    assert is_right(design, options)
    for sides in ((model(), design), (design, model())):
        result = equiv(*sides, certificate=tmp_path / "proof", jobs=1, **options)
        assert (result.verdict, result.latencies) == ("equivalent", DESIGNS[build])
        assert check(*sides, tmp_path / "proof", jobs=1, **options).verdict == "equivalent"


@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.PDR])
@pytest.mark.parametrize("build", DESIGNS)
def test_each_engine_agrees_with_a_search_on_every_fault(build, engine):
    refuted = 0
    for fault in range(14):
        design, options = build(fault)
        pair = make_pair(load_pair(model(), design, **options))
        try:
            proved = run_engine(engine, Task(pair, None, wants_certificate=True))
        except Found:
            assert not is_right(design, options), fault
            refuted += 1
            continue
        if proved or engine is Engine.PDR:
            assert is_right(design, options), fault
            assert judge(pair, proved.certificate).fault is None
    assert refuted >= 4


def test_a_certificate_covers_neither_another_design_nor_a_changed_graph():
    design, options = pipelined()
    pair = make_pair(load_pair(model(), design, **options))
    certificate = run_engine(Engine.INDUCTION, Task(pair, None, wants_certificate=True)).certificate
    for fault in range(1, 10):
        if not is_right(wrong := pipelined(fault)[0], options):
            assert judge(make_pair(load_pair(model(), wrong, **options)), certificate).fault is not None
    document, random = unpack(certificate), Random(0)
    states = document["proof"]["states"]
    edges = [(number, choice) for number, each in enumerate(states) for choice, edge in enumerate(each) if edge]
    for number, choice in random.sample(edges, 10):
        for edge in (None, [0, []]):
            changed = json.loads(json.dumps(document))
            changed["proof"]["states"][number][choice] = edge
            assert judge(pair, pack(changed)).fault is not None


def late_reader():
    design = Design(["go", "a", "b"], {"v1": 0, "v2": 0, "z2": 0})
    go, a, b, v1, v2, z2 = design.signals.values()
    return design.finished([go, v1, design.both(a, b ^ 1)], {"valid": v2, "z": z2})


def test_an_input_that_is_read_late_is_found_though_holding_it_would_hide_that(tmp_path):
    result = equiv(model(), late_reader(), start="go", valid="valid", testbench=tmp_path / "bench.v", jobs=1)
    example = result.counterexample
    assert example.kind == "value"
    asked, answered = example.rounds
    assert answered == asked + 2 == len(example.cycles) - 1
    assert [example.cycles[asked][port].code for port in "ab"] == [value.code for value in example.inputs.values()]
    assert f"gets a wrong answer in cycle {answered}" in verdict_text(result)
    assert "FAIL" in (tmp_path / "bench.v").read_text()


def test_overlapping_requests_are_claimed_unless_the_user_rules_them_out():
    design, options = one_at_a_time()
    result = equiv(model(), design, jobs=1, **options | {"in_flight": None})
    assert result.verdict == "different"
    assert "--in-flight 1" in verdict_text(result)


def with_ready(start, stays):
    design = Design(["go", "a", "b"], {"alive": start})
    go, a, b, alive = design.signals.values()
    outputs = {"ready": alive, "valid": design.both(go, alive), "z": design.both(a, b ^ 1)}
    return design.finished([alive if stays else design.both(alive, go ^ 1)], outputs)


@pytest.mark.parametrize(
    ("start", "stays", "verdict"),
    [(1, True, "equivalent"), (0, True, "vacuous"), (None, True, "different"), (1, False, "different")],
)
def test_a_design_must_take_requests_for_ever(start, stays, verdict):
    result = equiv(model(), with_ready(start, stays), start="go", ready="ready", valid="valid", jobs=1)
    assert result.verdict == verdict
    assert verdict != "different" or "is never taken" in verdict_text(result)


def test_an_assumption_narrows_every_request():
    design = Design(["go", "a", "b"], {"spoilt": 0})
    go, a, b, spoilt = design.signals.values()
    outputs = {"valid": go, "z": design.either(spoilt, design.both(a, b ^ 1))}
    netlist = design.finished([design.either(spoilt, design.both(go, design.both(a, b)))], outputs)
    verdicts = [
        equiv(model(), netlist, start="go", valid="valid", assume=formula, jobs=1).verdict
        for formula in ("p | q", "!(p & q)")
    ]
    assert verdicts == ["different", "equivalent"]


def test_a_port_can_be_tied_off():
    design = Design(["mode[0]", "mode[1]", "a", "b"], {"z1": None})
    low, high, a, b, z1 = design.signals.values()
    netlist = design.finished([design.both(design.both(high, low ^ 1), design.both(a, b ^ 1))], {"z": z1})
    verdicts = [equiv(model(), netlist, latency=1, tie={"mode": mode}, jobs=1).verdict for mode in ("0b10", 1)]
    assert verdicts == ["equivalent", "different"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"reset": None}, r"inputs that no option accounts for have 3: .*rst \(1 bit\)"),
        ({"ready": None}, r"outputs that no option accounts for have 2: .*idle \(1 bit\)"),
        ({"start": "og"}, 'no input port is named "og"'),
        ({"valid": "idle"}, '--ready and --valid both name "idle"'),
        ({"valid": None}, "either --valid or --latency"),
        ({"clock": "a"}, "is not the clock, since the logic reads it"),
        ({"reset": "rst:0"}, "the length of --reset must be from 1"),
        ({"tie": {"a": 2}}, '2 does not fit the 1 bit of "a"'),
        ({"hold_inputs": True}, "--hold-inputs"),
        ({"bound": 3}, "--bound does not apply"),
    ],
)
def test_a_wrong_protocol_names_its_fault(change, message):
    design, options = serial()
    with pytest.raises(InputError, match=message):
        equiv(model(), design, jobs=1, **options | change)


def test_a_protocol_can_be_a_file(tmp_path, capsys):
    design, _ = serial()
    for name, netlist in (("model", model()), ("design", design)):
        (tmp_path / f"{name}.aag").write_bytes(aiger_bytes(netlist, binary=False))
    file, text = tmp_path / "protocol.toml", 'reset = "rst:2"\nstart = "go"\nready = "idle"\nvalid = "valid"\n'
    command = ["equiv", *(str(tmp_path / f"{name}.aag") for name in ("model", "design")), "--protocol", str(file)]
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert main(command) == 0
    assert "latency  2 cycles" in capsys.readouterr().out
    for extra, message in [
        ("vaild = 1", 'did you mean "valid"'),
        ("in-flight = true", "expected a whole number"),
        ("clock = clk", "line 5"),
    ]:
        file.write_text(text + extra)
        assert main(command) == 2
        assert message in capsys.readouterr().err


def test_the_exported_problem_says_what_it_covers(tmp_path):
    design, options = serial()
    meaning = export(model(), replace(design), tmp_path / "p.aig", format="aiger", patience=3, **options)
    assert "within 4 cycles" in meaning


def stalling(is_eager):
    """It refuses a request's second word once. If eager, it keeps that word, and not the one that it takes."""
    design = Design(["go", "d"], {"second": 0, "waited": 0, "first": None, "last": None})
    go, d, second, waited, first, last = design.signals.values()
    ready, ends = design.either(second ^ 1, waited), design.both(go, waited)
    following = [
        design.mux(design.both(go, ready), second ^ 1, second),
        design.both(design.both(second, ends ^ 1), design.either(go, waited)),
        design.mux(second, first, d),
        design.mux(waited, last, d),
    ]
    outputs = {"ready": ready, "valid": ends, "z": design.both(first, (last if is_eager else d) ^ 1)}
    return design.finished(following, outputs), {"start": "go", "ready": "ready", "feed": "paced", "valid": "valid"}


@pytest.mark.parametrize("engine", [Engine.INDUCTION, Engine.PDR])
def test_a_word_that_is_refused_need_not_be_offered_again(engine):
    for is_eager in (False, True):
        design, options = stalling(is_eager)
        assert is_right(design, options) != is_eager
        try:
            assert run_engine(engine, Task(make_pair(load_pair(model(), design, **options)), None))
            is_refuted = False
        except Found:
            is_refuted = True
        assert is_refuted == is_eager


@pytest.mark.parametrize(("build", "when"), [(serial, "during the reset"), (burst, "with a request's later words")])
def test_the_verdict_says_when_no_start_comes(build, when):
    design, options = build()
    assert f"it is assumed that go is low {when}" in load_pair(model(), design, **options).notes


def test_a_certificate_with_a_bound_is_rejected():
    design, options = burst()
    pair = make_pair(load_pair(model(), design, **options))
    document = unpack(run_engine(Engine.INDUCTION, Task(pair, None, wants_certificate=True)).certificate)
    assert "no bound" in judge(pair, pack(document | {"bound": 3})).fault


def test_the_verdict_names_the_outputs_that_it_ignores():
    design, options = one_at_a_time()
    assert 'ignored, and so not compared: "idle"' in load_pair(model(), design, **options).notes
