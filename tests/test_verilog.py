"""What Verilog leaves undefined must not get the value that suits a proof."""

import re
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest
from netlists import reads_verilog, trace

from bitblast.circuit import Circuit
from verify import InputError, check, convert, equiv
from verify.api.loading import machine_of
from verify.api.unknowns import without_masked_unknowns
from verify.files.blif import parse_blif
from verify.model.netlist import Netlist

PLAIN = "input [2:0] d, input [1:0] i, output y"
CLOCKED = "input clk, input a, input b, output y"
STRUCT = "typedef struct packed {logic [1:0] a, b;} pair;"
COUNTER = "integer k; function f(input v); begin k = k + 1; f = v; end endfunction"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def design(ports, body, name="design.v"):
    Path(name).write_text(f"module top({ports});\n{body}\nendmodule\n")
    return machine_of(name)


@reads_verilog
@pytest.mark.parametrize(
    ("body", "chosen", "defined"),
    [
        ("assign y = i ? d[0] : 1'bx;", "d[0]", "i[0] | i[1]"),
        ("assign y = d[i];", "i == 3 ? d[1] : d[i]", "!(i[0] & i[1])"),
        ("reg m [0:1]; initial {m[1], m[0]} = 2; assign y = m[i];", "i[0]", "!i[1]"),
        ("reg m [1:2]; initial {m[2], m[1]} = 2; assign y = m[i];", "i[1]", "i[0] ^ i[1]"),
        ("wire [2:0] q = d / i; assign y = q[2];", "i == 0 || i == 1 && d[2]", "i[0] | i[1]"),
        (
            "reg r; assign y = r; always @* (* parallel_case *) case (1'b1) i[0]: r = d[0]; i[1]: r = d[1];"
            "default: r = 0; endcase",
            "|(i & d[1:0])",
            "!(i[0] & i[1])",
        ),
        (
            "reg r; assign y = r; always @* (* full_case *) case (i) 0: r = d[0]; 1: r = d[1]; endcase",
            "i[0] ? d[1] : d[0]",
            "!i[1]",
        ),
    ],
    ids=["x", "selection", "address", "offset", "division", "parallel_case", "full_case"],
)
def test_an_undefined_result_may_be_anything(body, chosen, defined):
    sides = design(PLAIN, body), design(PLAIN, f"assign y = {chosen};", "model.v")
    assert equiv(*sides, jobs=1).verdict == "different"
    assert equiv(*sides, assume=defined, jobs=1).verdict == "equivalent"


def values(body):
    """The output for `s` from 0 to 3, with x where it is undefined. `n` is `s` as a signed number."""
    netlist = design("input [1:0] s, output reg y", f"wire signed [1:0] n = s;\n{body}")
    random = Random(0)
    rests = [[random.getrandbits(1) for _ in range(netlist.unknown_count)] for _ in range(40)]
    seen = [set(trace(netlist, [(s & 1, s >> 1, *rest) for rest in rests])) for s in range(4)]
    return "".join("x" if len(each) > 1 else each.pop() for each in seen)


@reads_verilog
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("always @* unique casez (s) 2'b1?: y = 0; 2'b?1: y = 1; default: y = 0; endcase", "010x"),
        ("always @* begin y = 0; (* parallel_case *) case (1'b1) s[0]: ; s[1]: y = 1; endcase end", "001x"),
        ("always @* begin y = 0; case (s) /* synopsys parallel_case */ 1: ; 1: y = 1; endcase end", "0x00"),
        ("always @* unique case (1'b1) s[0], s[1]: y = 1; !s: y = 0; endcase", "0111"),
        ("wire m [0:1]; assign m[0] = 0, m[1] = 1, y = m[s];", "01xx"),
        ("wire m [0:1]; assign m[0] = 0, m[1] = 1, y = m[{s[1], 39'b0, s[0]}];", "01xx"),
        ("wire m [0:1]; assign m[0] = 0, m[1] = 0, y = m[1'bx];", "xxxx"),
        ("wire m [0:3]; assign {m[0], m[1], m[2], m[3]} = 5, y = m[n];", "01xx"),
        ("wire m [0:3]; assign {m[0], m[1], m[2], m[3]} = 5, y = m[s + 2'd1];", "1010"),
        ("reg m [0:1]; always @* begin m[0] = 0; m[1] = 0; m[s] = 1; y = m[1]; end", "0100"),
        ("reg m [1:2]; always @* begin m[1] = 0; m[2] = 0; m[s] = 1; y = m[s]; end", "x11x"),
        ("reg m [0:3]; integer k; initial for (k = 0; k < 4; k++) m[k] = k; assign y = m[n];", "01xx"),
        ("reg m [-2:1]; integer k; initial for (k = -2; k < 2; k++) m[k] = k; assign y = m[n];", "0101"),
        (f"{COUNTER} reg t; always @* begin k = 0; t = f(0); y = k; end", "1111"),
        (
            "function f(input [1:0] v); reg t; begin t = s <= v; f = !t; end endfunction "
            "wire m [0:1]; assign m[0] = 0, m[1] = 1, y = s ? m[f(1)] : 1;",
            "1011",
        ),
        ("always @* case (1'b1) s[0] && s[1]: y = 1; default: y = 0; endcase", "0001"),
        ("if (1) begin : b wire [3:0] m [0:1]; assign m[0] = 0, m[1] = 6; end assign y = &b.m[1][s +: 2];", "0100"),
        ("reg m [0:1][0:1]; integer k; initial for (k = 0; k < 4; k++) m[k/2][k%2] = k; assign y = m[0][s];", "01xx"),
        (
            "if (1) begin : b wire m [0:1]; for (genvar g = 0; g < 2; g++) assign m[g] = g; end assign y = b.m[s];",
            "01xx",
        ),
    ],
)
def test_overlaps_and_indexes_that_yosys_would_lose(body, expected):
    assert values(body) == expected


@reads_verilog
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("always @* unique if (s[0]) y = 0; else if (s[1]) y = 1; else y = 0;", "001x"),
        ("wire [1:0][1:0] v = 10; assign y = v[0][s];", "01xx"),
        ("reg [1:0][1:0] v; always @* begin v = 0; v[0][s] = 1; y = |v[1]; end", "0000"),
        ("typedef logic [1:0] row; row [1:0] v; assign v = 10, y = v[0][s];", "01xx"),
        ("struct packed {logic [1:0] a, b;} v; assign v = 10, y = v.b[s];", "01xx"),
        ("wire [1:0][3:0] v = 240; assign y = &v[s][3:1];\n`default_nettype none", "01xx"),
        ("wire [1:0][3:0] v = 240; assign y = &v[0][s +: 2];", "design.v:3: a part-select"),
        ("wire [1:0][3:0] v = 240; assign y = &v[0][4:3];", "design.v:3: a part-select"),
        ("wire [1:0][3:0] v = 240; assign y = &v[0][s +: 2];\n`default_nettype none", "a part-select"),
        ("typedef logic [1:0][3:0] grid; localparam grid v = 240; assign y = &v[1];", "v[1]: Yosys loses"),
        ("integer k, t; always @* begin k = 0; t = s ? k++ : 0; y = k; end", "an operand of"),
        ("if (1) begin : b typedef logic [1:0][3:0] g; localparam g v = 240; end assign y = &b.v[1];", "Yosys loses"),
        ("reg m [0:1]; integer k; always @* begin k = 0; m[k++] = 1; y = k; end", "m[k++]: an index assigns"),
    ],
)
def test_what_only_a_recent_yosys_reads(body, expected):
    try:
        assert values(body) == expected
    except InputError as refusal:
        if re.search("syntax error|Unsupported expression|use Yosys 0.69", refusal.cause):
            pytest.skip("this Yosys is too old")
        assert expected in str(refusal)


@reads_verilog
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"{STRUCT} pair m [0:1]; assign m[0] = 0, m[1] = 15, y = &m[1];", "m: Yosys misreads an array of structs"),
        (f"{STRUCT} pair [1:0] v; assign v = 240, y = v >> 4;", "v: Yosys misreads an array of structs"),
        (f"{COUNTER} reg m [0:1]; always @* begin k = 0; m[f(0)] = 1; y = k; end", "an index assigns"),
        (f"{COUNTER} reg t; always @* begin k = 0; t = s ? f(0) : 0; y = k; end", "an operand of"),
        (
            f"{COUNTER} function g(input v); g = f(v); endfunction always @* begin k = 0; y = s && !(g(0)); end",
            "an operand of",
        ),
        ("reg k; function f(input v); {f, k} = v; endfunction always @* y = s || f(0);", "an operand of"),
        ("endmodule interface bus; logic signed [1:0] d; endinterface module other;", "d: Yosys takes a signal"),
        ("endmodule interface bus; logic [0:1] d; endinterface module other;", "d: Yosys takes a signal"),
    ],
)
def test_what_yosys_would_misread_is_refused(body, cause):
    with pytest.raises(InputError) as refusal:
        values(body)
    assert cause in str(refusal.value)


@reads_verilog
def test_a_typedef_whose_dimensions_are_lost_is_not_misread():
    try:
        assert values("typedef logic [1:0][3:0] grid; grid v; assign v = 240, y = &v[1];") == "1111"
    except InputError as refusal:
        assert re.search("without a typedef|syntax error", refusal.cause)


@reads_verilog
def test_a_write_at_a_negative_index_does_nothing():
    body = "reg m [0:3]; initial m[3] = 0; always @(posedge clk) m[$signed({a, b})] <= 1; assign y = m[3];"
    assert equiv(design(CLOCKED, body), "0", jobs=1).verdict == "equivalent"


@reads_verilog
def test_an_overlap_with_an_arm_that_holds_a_register_is_undefined():
    start = "reg r = 0; assign y = r; always @(posedge clk)"
    held = design(CLOCKED, f"{start} unique case (1'b1) a: ; b: r <= 1; default: ; endcase")
    model = design(CLOCKED, f"{start} if (b) r <= 1;", "model.v")
    assert equiv(held, model, jobs=1).verdict == "different"
    assert equiv(held, model, assume="!(a & b)", jobs=1).verdict == "equivalent"


@reads_verilog
@pytest.mark.parametrize(
    "body",
    [
        "reg r; always @(posedge clk) r <= 1; assign y = r & a;",
        "reg p, q; always @(posedge clk) {p, q} <= {b, b}; assign y = p ^ q ^ a;",
    ],
)
def test_a_register_with_no_start_value_is_not_optimised_away(body):
    sides = design(CLOCKED, body), design("input a, input b, output y", "assign y = a;", "model.v")
    assert equiv(*sides, jobs=1).counterexample.output == 1


@reads_verilog
def test_the_temporaries_of_branches_leave_no_x():
    body = """reg [2:0] t, r; assign y = ^r;
        always @* if (i[0]) begin if (i[1]) t = d; else t = ~d; r = t * d; $display(r); end else r = d[i[1]];"""
    assert design(PLAIN, body).unknown_count == 0


@reads_verilog
def test_a_memory_keeps_its_name_and_ignores_a_write_out_of_range():
    body = "reg m [0:1]; always @(posedge clk) m[{a, 1'b0}] <= b; assign y = m[0];"
    model = design(CLOCKED, "reg r = 1; always @(posedge clk) if (!a) r <= b; assign y = r;", "model.v")
    wide = design(CLOCKED, body.replace("m [0:1]", "[1:0] m [0:1]").replace("m[0];", "m[0][0];"))
    assert equiv(model, wide, b={"init": {"m[0][0]": 1}}, jobs=1).verdict == "equivalent"


@reads_verilog
def test_an_x_is_new_in_every_cycle():
    body = "reg p = 0, q = 0; always @(posedge clk) {p, q} <= {1'bx, p}; assign y = q & !p;"
    changing = design(CLOCKED, body)
    assert equiv(changing, "0", jobs=1).verdict == "different"
    with pytest.raises(InputError, match=r"may be x.*--fix: \$undef\[0\]"):
        equiv(changing, "0", hold_inputs=True)
    assert equiv(changing, "0", hold_inputs=True, a={"fix": {"$undef[0]": 1}}, jobs=1).verdict == "equivalent"


@reads_verilog
def test_an_x_between_answers_does_no_harm_under_a_protocol():
    model = design("input a, output y", "assign y = a;", "model.v")
    ports, options = "input clk, input go, input a, output reg y", {"start": "go", "latency": 1, "jobs": 1}
    idle = design(ports, "always @(posedge clk) y <= go ? a : 1'bx;")
    assert equiv(model, idle, certificate="proof", **options).verdict == "equivalent"
    assert check(model, idle, "proof", **options).verdict == "equivalent"
    wrong = design(ports, "always @(posedge clk) y <= a ? 1'b1 : 1'bx;")
    assert equiv(model, wrong, testbench="bench.v", **options).verdict == "different"
    assert "undef" not in Path("bench.v").read_text()


@reads_verilog
def test_a_level_sensitive_latch_is_refused():
    with pytest.raises(InputError, match="level-sensitive"):
        design(PLAIN, "reg r = 0; always @* if (i) r = d[0]; assign y = r;")


@reads_verilog
def test_an_asynchronous_reset_acts_within_its_cycle():
    body = "reg r = 1; always @(posedge clk or posedge a) if (a) r <= 0; else r <= b; assign y = r;"
    assert trace(design(CLOCKED, body), [(0, 1), (1, 1), (0, 1), (0, 0)]) == list("1001")


@reads_verilog
def test_circuits_on_opposite_edges_are_not_compared():
    rising, falling = (
        parse_blif(f".inputs clk a\n.outputs y\n.latch a y {edge} clk 0\n", "c.blif") for edge in ("re", "fe")
    )
    with pytest.raises(InputError, match="falling edge"):
        equiv(rising, falling)
    convert(falling, "c.v")
    assert equiv(falling, "c.v", jobs=1).verdict == "equivalent"


def test_each_use_of_undef_in_blif_is_free():
    Path("c.blif").write_text(".inputs a\n.outputs y\n.names $undef\n.names $undef $undef y\n10 1\n")
    assert equiv("c.blif", "0", jobs=1).verdict == "different"


def test_a_latch_that_stores_an_undefined_net_may_hold_anything():
    Path("c.bench").write_text("INPUT(a)\nOUTPUT(y)\ny = NOT(a)\nkept = DFF(nowhere)\n")
    assert equiv("c.bench", "c.bench", jobs=1).verdict == "equivalent"
    assert equiv("c.bench", "0", a={"print": "kept"}, jobs=1).verdict == "different"


def test_only_unknowns_that_cannot_matter_are_dropped():
    counts = set()
    for seed in range(200):
        random, logic = Random(seed), Circuit()
        literals = list(logic.word(6))
        for _ in range(8):
            literals.append(logic.and_(*(each ^ random.getrandbits(1) for each in random.sample(literals[-7:], 2))))
        netlist = Netlist.of("c", logic, "abcdef", (), list(zip("yz", literals[-2:], strict=True)))
        reduced = without_masked_unknowns(replace(netlist, unknown_count=3))
        counts.add(reduced.unknown_count)
        for given in product((0, 1), repeat=3):
            before, after = (
                set(trace(each, [(*given, *rest) for rest in product((0, 1), repeat=each.port_count - 3)]))
                for each in (netlist, reduced)
            )
            assert before == after, seed
    assert counts == {0, 1, 2, 3}


@reads_verilog
@pytest.mark.parametrize("text", ["", "// one line\rmodule m(input a, output y); assign y = a; endmodule\r"])
def test_a_file_with_no_module_is_refused(text):
    Path("none.v").write_bytes(text.encode())
    with pytest.raises(InputError, match="it has no module"):
        machine_of("none.v")
