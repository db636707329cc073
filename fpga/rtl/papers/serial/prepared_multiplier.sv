// Li's SSMMPRE: shift_sub_multiplier, with u - m prepared a round ahead, so that p + u and
// p + (u - m) are added side by side. No path has more than one adder.
module prepared_multiplier #(
    parameter int Width = 256
) (
    input  logic             clk_i,
    input  logic             rst_i,
    input  logic             start_i,
    input  logic [Width-1:0] a_i,
    input  logic [Width-1:0] b_i,
    input  logic [Width-1:0] modulus_i,
    output logic [Width-1:0] result_o,
    output logic             done_o
);

  logic round, b_bit;

  bit_scanner #(
      .Width(Width)
  ) u_scanner (
      .clk_i,
      .rst_i,
      .start_i,
      .value_i(b_i),
      .round_o(round),
      .bit_o  (b_bit),
      .done_o
  );

  // Of the last round's u. Whichever of 2u - m and 2u - 2m is this round's u - m lies in
  // -m ... -1, so one bit of sign is enough for both.
  logic [Width:0] once, once_q, twice_q, less;
  logic [Width-1:0] u_q;

  assign once = {u_q, 1'b0} - {1'b0, modulus_i};
  assign less = {1'b0, result_o} + (once_q[Width] ? once_q : twice_q);

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      // The first sum is a itself, and needs no subtraction.
      u_q      <= a_i;
      once_q   <= '0;
      twice_q  <= {1'b0, a_i};
      result_o <= '0;
    end else begin
      u_q     <= once[Width] ? u_q << 1 : once[Width-1:0];
      once_q  <= once;
      twice_q <= {u_q - modulus_i, 1'b0};
      if (round && b_bit) result_o <= less[Width] ? result_o + u_q : less[Width-1:0];
    end
  end

endmodule
