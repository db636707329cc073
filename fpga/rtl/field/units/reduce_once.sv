// The least residue of a value below twice the modulus. Combinational.
module reduce_once #(
    parameter int Width = 256
) (
    input  logic [  Width:0] value_i,
    input  logic [  Width:0] modulus_i,  // at most 2^Width
    output logic [Width-1:0] residue_o
);

  logic [Width:0] less;  // signed: -modulus ... modulus - 1

  assign less      = value_i - modulus_i;
  assign residue_o = less[Width] ? value_i[Width-1:0] : less[Width-1:0];

endmodule
