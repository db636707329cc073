// b / a mod m by binary inversion, on cofactors that stay in 0 ... m - 1. Division by zero gives
// zero. The papers only invert, which is b = 1.
//
// Ananyi's (Algorithm 17) subtracts or halves in a step, and runs until a side is 0. Hossain's
// (Algorithm 2) is Fused: it does both in one step, and stops as soon as a side is 1.
//
// NOT CONSTANT TIME: the number of steps depends on a.
module unsigned_divider #(
    parameter int Width = 256,
    parameter bit Fused = 0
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

  logic [1:0] moves, one;
  logic running_q, subtract, zero, finished;

  binary_gcd #(
      .Width(Width),
      .Fused(Fused)
  ) u_gcd (
      .clk_i,
      .start_i,
      .step_i    (running_q),
      .a_i,
      .modulus_i,
      .moves_o   (moves),
      .subtract_o(subtract),
      .one_o     (one),
      .zero_o    (zero)
  );

  logic [1:0][Width-1:0] cofactor_q;

  for (genvar side = 0; side < 2; side++) begin : g_side
    logic [Width-1:0] other;
    logic [Width+1:0] difference, multiple, sum;  // -m < difference < m; 0 <= sum < 2m
    logic halve, negative;

    assign other      = subtract ? cofactor_q[1-side] : '0;
    assign difference = {2'b0, cofactor_q[side]} - {2'b0, other};
    assign negative   = difference[Width+1];
    assign halve      = Fused || !subtract;

    // The least multiple of m that leaves the sum not negative, and even if it is to be halved.
    always_comb begin
      multiple = '0;
      if (halve ? difference[0] : negative) multiple = {2'b0, modulus_i};
      else if (Fused && negative) multiple = {1'b0, modulus_i, 1'b0};
    end

    assign sum = difference + multiple;

    always_ff @(posedge clk_i) begin
      if (start_i) cofactor_q[side] <= side == 0 ? b_i : '0;
      else if (running_q && moves[side]) cofactor_q[side] <= Width'(sum >> halve);
    end
  end

  assign finished = zero || (Fused && one != '0);

  always_ff @(posedge clk_i) begin
    if (running_q) result_o <= Fused && one[0] ? cofactor_q[0] : cofactor_q[1];
    running_q <= !rst_i && (start_i || (running_q && !finished));
    done_o    <= !rst_i && !start_i && running_q && finished;
  end

endmodule
