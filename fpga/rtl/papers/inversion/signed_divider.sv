// Li's b / a mod m: binary inversion on signed cofactors, which are reduced only at the end, so
// that a step has one adder. Division by zero gives zero.
//
// NOT CONSTANT TIME: the number of steps depends on a, and the number of corrections on b too.
module signed_divider #(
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

  // A subtraction and its halving can widen the cofactors' range by m / 2, at most 2 Width times.
  // They seldom pass 3m, and the paper allows a fixed four bits, but this many are sure to do.
  localparam int Bits = Width + $clog2(Width + 1) + 2;

  typedef logic signed [Bits-1:0] cofactor_t;
  typedef enum logic [1:0] {
    Idle,
    Stepping,
    Correcting
  } state_e;

  state_e state_q;
  logic [1:0] moves, one;
  logic subtract, zero;

  binary_gcd #(
      .Width(Width)
  ) u_gcd (
      .clk_i,
      .start_i,
      .step_i    (state_q == Stepping),
      .a_i,
      .modulus_i,
      .moves_o   (moves),
      .subtract_o(subtract),
      .one_o     (one),
      .zero_o    (zero)
  );

  cofactor_t modulus, x_q, y_q, quotient_q, corrected;
  logic negative, reduced;

  function automatic cofactor_t step(cofactor_t own, cofactor_t other);
    cofactor_t even = own + (own[0] ? modulus : '0);
    return subtract ? own - other : even >>> 1;
  endfunction

  assign modulus   = cofactor_t'(modulus_i);
  assign negative  = quotient_q[Bits-1];
  assign corrected = quotient_q + (negative ? modulus : ~modulus | cofactor_t'(1));  // m is odd
  assign reduced   = !negative && corrected[Bits-1];
  assign result_o  = quotient_q[Width-1:0];

  always_ff @(posedge clk_i) begin
    done_o <= 1'b0;
    if (state_q == Stepping) begin
      if (moves[0]) x_q <= step(x_q, y_q);
      if (moves[1]) y_q <= step(y_q, x_q);
      quotient_q <= one[0] ? x_q : y_q;
      if (zero || one != '0) state_q <= Correcting;
    end else if (state_q == Correcting) begin
      if (reduced) state_q <= Idle;
      else quotient_q <= corrected;
      done_o <= reduced && !start_i && !rst_i;
    end

    if (start_i) begin
      x_q     <= cofactor_t'(b_i);
      y_q     <= '0;
      state_q <= Stepping;
    end
    if (rst_i) state_q <= Idle;
  end

endmodule
