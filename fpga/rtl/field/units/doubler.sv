// A value, doubled modulo m in each cycle after start_i: a, 2a, 4a and so on.
module doubler #(
    parameter int Width = 256
) (
    input  logic             clk_i,
    input  logic             start_i,
    input  logic [Width-1:0] value_i,
    input  logic [Width-1:0] modulus_i,
    output logic [Width-1:0] value_o
);

  logic [Width-1:0] doubled;

  reduce_once #(
      .Width(Width)
  ) u_reduce (
      .value_i  ({value_o, 1'b0}),
      .modulus_i({1'b0, modulus_i}),
      .residue_o(doubled)
  );

  always_ff @(posedge clk_i) value_o <= start_i ? value_i : doubled;

endmodule
