// Wu and Liu's Montgomery multiplier in a residue number system, with both conversions. With c
// channels, whose first moduli have the product M, and any prime p of up to Width bits:
//
//   op_i        result_o                              needs       cycles
//   OpMultiply  a b / M mod p, below 3p, in RNS       a b < M p   2c + 15
//   OpToRns     the integer a, in RNS                             2c + 3
//   OpFromRns   the least residue of a, an integer    a < 3p      c (c + 7) + 4
//   OpLoad      none; row b of the constants is a                 2
//
// lutlock_fpga/papers/rns.py computes the rows for a prime.
module rns_multiplier
  import rns_pkg::*;
#(
    parameter int                    Width       = 256,
    parameter int                    ChannelBits = 54,
    parameter int                    Channels    = 5,
    parameter logic [8*Channels-1:0] Exponents   = 40'h0e08060200  // a byte for each channel
) (
    input  logic                              clk_i,
    input  logic                              rst_i,
    input  logic                              start_i,
    input  logic [                       1:0] op_i,
    input  logic [2*Channels*ChannelBits-1:0] a_i,
    input  logic [2*Channels*ChannelBits-1:0] b_i,
    input  logic [                 Width-1:0] modulus_i,
    output logic [2*Channels*ChannelBits-1:0] result_o,
    output logic                              done_o
);

  localparam int Rows = 3 * Channels + 9;
  localparam int RowBits = $clog2(Rows);
  // Of each residue, toward alpha. The bits left out come to less than a half in 15 channels.
  localparam int FractionBits = 5;

  if (Channels * ChannelBits < Width + 4 || Channels > 15) begin : g_bad_base
    $error("rns_multiplier needs a base of at least Width + 4 bits, in at most 15 channels");
  end

  typedef logic [ChannelBits-1:0] residue_t;
  typedef residue_t [Channels-1:0] half_t;

  control_t control;
  logic [RowBits-1:0] row;

  rns_sequencer #(
      .Channels(Channels),
      .RowBits (RowBits)
  ) u_sequencer (
      .clk_i,
      .rst_i,
      .start_i,
      .op_i     (op_e'(op_i)),
      .control_o(control),
      .row_o    (row),
      .done_o
  );

  // Factors: b's two halves, and after them the constants

  half_t constants[Rows], factor_q, waiting_q;
  logic multiply, multiply_q;

  assign multiply = start_i && op_i == OpMultiply;

  always_ff @(posedge clk_i) begin
    if (start_i && op_i == OpLoad) constants[b_i[RowBits-1:0]] <= half_t'(a_i);
    multiply_q <= multiply;
    factor_q   <= multiply_q ? waiting_q : constants[row];
    if (multiply) {waiting_q, factor_q} <= b_i;
  end

  // Channels

  half_t held_q, other_q, sum_q, sum_d;
  residue_t shared;
  logic [$clog2(Channels+1)+FractionBits-1:0] alpha_q;  // Kawamura et al.'s estimate

  // Of the product that is being reduced, and of the one that is being added.
  struct packed {logic issue, second, fresh;} reducing_q, adding_q;

  always_comb begin
    case (control.source)
      FromAlpha: shared = residue_t'(alpha_q) >> FractionBits;
      FromWord:  shared = sum_q[0];
      default:   shared = held_q[Channels-1];
    endcase
  end

  for (genvar i = 0; i < Channels; i++) begin : g_channel
    localparam int Exponent = int'(Exponents[8*i+:8]);
    localparam logic [ChannelBits:0] First = (ChannelBits + 1)'(modulus(ChannelBits, Exponent, 0));
    localparam logic [ChannelBits:0] Second = (ChannelBits + 1)'(modulus(ChannelBits, Exponent, 1));

    residue_t source, product;

    always_comb begin
      case (control.source)
        FromHeld:  source = held_q[i];
        FromOther: source = other_q[i];
        FromSum:   source = sum_q[i];
        default:   source = shared;
      endcase
    end

    channel_multiplier #(
        .Bits    (ChannelBits),
        .Exponent(Exponent)
    ) u_multiplier (
        .clk_i,
        .second_i     (control.second),
        .concatenate_i(control.concatenate),
        .high_i       (control.chain ? product : '0),
        .a_i          (source),
        .b_i          (factor_q[i]),
        .residue_o    (product)
    );

    reduce_once #(
        .Width(ChannelBits)
    ) u_sum (
        .value_i  ({1'b0, product} + {1'b0, adding_q.fresh ? '0 : sum_q[i]}),
        .modulus_i(adding_q.second ? Second : First),
        .residue_o(sum_d[i])
    );
  end

  logic [Width-1:0] least;

  reduce_twice #(
      .Width(Width)
  ) u_least (
      .value_i  ((Width + 2)'(other_q)),
      .modulus_i,
      .residue_o(least)
  );

  always_ff @(posedge clk_i) begin
    reducing_q <= {control.issue, control.second, control.fresh};
    adding_q   <= reducing_q;
    if (adding_q.issue) sum_q <= sum_d;

    if (control.capture) begin
      held_q  <= sum_q;
      alpha_q <= $bits(alpha_q)'(control.round) << FractionBits - 1;
    end else if (control.rotate) begin
      held_q  <= {held_q[Channels-2:0], held_q[Channels-1]};
      alpha_q <= alpha_q + $bits(alpha_q)'(held_q[Channels-1][ChannelBits-1-:FractionBits]);
    end

    if (control.save) other_q <= sum_q;
    if (control.emit) other_q <= {sum_q[0], other_q[Channels-1:1]};
    if (control.settle) {other_q, sum_q} <= $bits(result_o)'(least);
    if (start_i) {other_q, held_q} <= a_i;
  end

  assign result_o = {other_q, sum_q};

endmodule
