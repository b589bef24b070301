// Rules for Yosys's techmap. Each gives a cell's result as x where Yosys would pick a value for an undefined one.

`define OPERANDS \
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1; \
  input [A_WIDTH-1:0] A; \
  input [B_WIDTH-1:0] B; \
  output [Y_WIDTH-1:0] Y; \
  wire [Y_WIDTH-1:0] value;
`define SIZES .B_SIGNED(B_SIGNED), .A_WIDTH(A_WIDTH), .B_WIDTH(B_WIDTH), .Y_WIDTH(Y_WIDTH)

(* techmap_celltype = "$div $mod" *)
module division_by_zero (A, B, Y);
  `OPERANDS
  parameter _TECHMAP_CELLTYPE_ = "";
  if (_TECHMAP_CELLTYPE_ == "$div") \$div #(.A_SIGNED(A_SIGNED), `SIZES) quotient (.A(A), .B(B), .Y(value));
  else \$mod #(.A_SIGNED(A_SIGNED), `SIZES) remainder (.A(A), .B(B), .Y(value));
  assign Y = value ^ {Y_WIDTH{!B}} & {Y_WIDTH{1'bx}};
endmodule

(* techmap_celltype = "$shiftx" *)
module selection_out_of_range (A, B, Y);
  `OPERANDS
  wire [Y_WIDTH-1:0] is_inside;
  \$shift #(.A_SIGNED(0), `SIZES) bits (.A(A), .B(B), .Y(value)), mask (.A({A_WIDTH{1'b1}}), .B(B), .Y(is_inside));
  assign Y = value ^ ~is_inside & {Y_WIDTH{1'bx}};
endmodule

(* techmap_celltype = "$mem_v2" *)
module address_out_of_range (RD_CLK, RD_EN, RD_ARST, RD_SRST, RD_ADDR, RD_DATA, WR_CLK, WR_EN, WR_ADDR, WR_DATA);
  parameter MEMID = "", SIZE = 1, OFFSET = 0, ABITS = 1, WIDTH = 1, INIT = 0;
  parameter RD_PORTS = 1, RD_CLK_ENABLE = 0, RD_CLK_POLARITY = 0, RD_TRANSPARENCY_MASK = 0, RD_COLLISION_X_MASK = 0;
  parameter RD_WIDE_CONTINUATION = 0, RD_CE_OVER_SRST = 0, RD_ARST_VALUE = 0, RD_SRST_VALUE = 0, RD_INIT_VALUE = 0;
  parameter WR_PORTS = 1, WR_CLK_ENABLE = 0, WR_CLK_POLARITY = 0, WR_PRIORITY_MASK = 0, WR_WIDE_CONTINUATION = 0;
  input [RD_PORTS-1:0] RD_CLK, RD_EN, RD_ARST, RD_SRST;
  input [RD_PORTS*ABITS-1:0] RD_ADDR;
  output [RD_PORTS*WIDTH-1:0] RD_DATA;
  // With no write port these have no bits, which needs the attribute.
  (* force_downto *) input [WR_PORTS-1:0] WR_CLK;
  (* force_downto *) input [WR_PORTS*ABITS-1:0] WR_ADDR;
  (* force_downto *) input [WR_PORTS*WIDTH-1:0] WR_EN, WR_DATA;
  wire [RD_PORTS*WIDTH-1:0] value;
  \$mem_v2 #(
      .MEMID("\\$word"), .SIZE(SIZE), .OFFSET(OFFSET), .ABITS(ABITS), .WIDTH(WIDTH), .INIT(INIT),
      .RD_PORTS(RD_PORTS), .RD_CLK_ENABLE(RD_CLK_ENABLE), .RD_CLK_POLARITY(RD_CLK_POLARITY),
      .RD_TRANSPARENCY_MASK(RD_TRANSPARENCY_MASK), .RD_COLLISION_X_MASK(RD_COLLISION_X_MASK),
      .RD_WIDE_CONTINUATION(RD_WIDE_CONTINUATION), .RD_CE_OVER_SRST(RD_CE_OVER_SRST),
      .RD_ARST_VALUE(RD_ARST_VALUE), .RD_SRST_VALUE(RD_SRST_VALUE), .RD_INIT_VALUE(RD_INIT_VALUE),
      .WR_PORTS(WR_PORTS), .WR_CLK_ENABLE(WR_CLK_ENABLE), .WR_CLK_POLARITY(WR_CLK_POLARITY),
      .WR_PRIORITY_MASK(WR_PRIORITY_MASK), .WR_WIDE_CONTINUATION(WR_WIDE_CONTINUATION)
  ) words (
      .RD_CLK(RD_CLK), .RD_EN(RD_EN), .RD_ARST(RD_ARST), .RD_SRST(RD_SRST), .RD_ADDR(RD_ADDR), .RD_DATA(value),
      .WR_CLK(WR_CLK), .WR_EN(WR_EN), .WR_ADDR(WR_ADDR), .WR_DATA(WR_DATA)
  );
  genvar port;
  for (port = 0; port < RD_PORTS; port = port + 1) begin
    wire [ABITS-1:0] address = RD_ADDR[port*ABITS+:ABITS], place = address - OFFSET;
    wire is_outside = place >= SIZE || $signed(OFFSET) > 0 && address < OFFSET;
    assign RD_DATA[port*WIDTH+:WIDTH] = is_outside ? {WIDTH{1'bx}} : value[port*WIDTH+:WIDTH];
  end
endmodule
