// Islam's Design 2: a b mod m from the bottom bit of b up, stopping at its highest one. The
// multiplicand is added as soon as it is doubled, and reduced meanwhile.
//
// NOT CONSTANT TIME: it takes a cycle for each significant bit of b, and one more.
module early_exit_multiplier #(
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

  logic [Width-1:0] x_q, y_q, x_d, product_d;
  logic [Width:0] u;  // below 2m
  logic first_q, round_q, last;

  assign u    = first_q ? {1'b0, x_q} : {x_q, 1'b0};
  assign last = y_q[Width-1:1] == '0;

  reduce_once #(
      .Width(Width)
  ) u_multiplicand (
      .value_i  (u),
      .modulus_i({1'b0, modulus_i}),
      .residue_o(x_d)
  );

  reduce_twice #(
      .Width(Width)
  ) u_product (
      .value_i  ({2'b0, result_o} + {1'b0, u}),
      .modulus_i,
      .residue_o(product_d)
  );

  always_ff @(posedge clk_i) begin
    x_q <= start_i ? a_i : x_d;
    y_q <= start_i ? b_i : y_q >> 1;
    if (start_i) result_o <= '0;
    else if (y_q[0]) result_o <= product_d;

    first_q <= start_i;
    round_q <= !rst_i && (start_i || (round_q && !last));
    done_o  <= !rst_i && !start_i && round_q && last;
  end

endmodule
