// Ananyi's combined adder and subtractor (Algorithm 10): a + b or a - b mod m, in two cycles. One
// adder makes the sum, and another takes m from it or adds m to it.
module modular_adder #(
    parameter int Width = 256
) (
    input  logic             clk_i,
    input  logic             rst_i,
    input  logic             start_i,
    input  logic             subtract_i,
    input  logic [Width-1:0] a_i,
    input  logic [Width-1:0] b_i,
    input  logic [Width-1:0] modulus_i,
    output logic [Width-1:0] result_o,
    output logic             done_o
);

  typedef logic [Width:0] sum_t;

  function automatic sum_t add(sum_t x, logic [Width-1:0] y, logic subtract);
    return x + ({1'b0, y} ^ {(Width + 1) {subtract}}) + sum_t'(subtract);
  endfunction

  sum_t sum_q, corrected;  // below 2m, or a signed difference
  logic subtract_q, started_q, correct;

  assign corrected = add(sum_q, modulus_i, !subtract_q);
  assign correct   = subtract_q ? sum_q[Width] : !corrected[Width];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      sum_q      <= add({1'b0, a_i}, b_i, subtract_i);
      subtract_q <= subtract_i;
    end
    result_o  <= Width'(correct ? corrected : sum_q);
    started_q <= !rst_i && start_i;
    done_o    <= !rst_i && started_q;
  end

endmodule
