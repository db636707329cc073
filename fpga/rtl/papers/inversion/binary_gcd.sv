// The gcd half of binary inversion (Hankerson, Menezes and Vanstone, "Guide to Elliptic Curve
// Cryptography", Algorithm 2.22). Its two sides start as a and m. In each step an even side is
// halved, or else the greater gives up the lesser. A divider does the same to their cofactors.
module binary_gcd #(
    parameter int Width = 256,
    parameter bit Fused = 0     // a subtraction is halved in the same step
) (
    input  logic             clk_i,
    input  logic             start_i,
    input  logic             step_i,
    input  logic [Width-1:0] a_i,
    input  logic [Width-1:0] modulus_i,
    output logic [      1:0] moves_o,     // which side this step changes
    output logic             subtract_o,
    output logic [      1:0] one_o,       // which side is 1
    output logic             zero_o       // the first side is 0
);

  logic [Width-1:0] u_q, v_q, v_less_u;
  logic [Width:0] u_less_v;  // signed

  assign u_less_v = {1'b0, u_q} - {1'b0, v_q};
  assign v_less_u = v_q - u_q;

  assign subtract_o = u_q[0] && v_q[0];
  assign moves_o = subtract_o ? {u_less_v[Width], !u_less_v[Width]} : {!v_q[0], !u_q[0]};
  assign one_o = {v_q == Width'(1), u_q == Width'(1)};
  assign zero_o = u_q == '0;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      u_q <= a_i;
      v_q <= modulus_i;
    end else if (step_i) begin
      if (moves_o[0]) u_q <= subtract_o ? u_less_v[Width-1:0] >> Fused : u_q >> 1;
      if (moves_o[1]) v_q <= subtract_o ? v_less_u >> Fused : v_q >> 1;
    end
  end

endmodule
