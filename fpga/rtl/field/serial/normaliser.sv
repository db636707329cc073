// The least residue of a register's value, a new one every cycle, two cycles later.
//
// The value may stray a little below 0 or above 2^Width. If its top limb is in the lower half of a
// word or below, it is given one modulus more, which leaves every value in 0 .. 2 Modulus - 1.
module normaliser
  import core_pkg::*;
#(
    parameter int Width = Limbs * WordBits,
    parameter logic [Width-1:0] Modulus = '1
) (
    input  logic                clk_i,
    input  factor_t             value_i  [Limbs],
    output logic    [Width-1:0] residue_o
);

  localparam int CarryBits = $bits(factor_t) - WordBits;
  localparam logic [WordBits-1:0] Sign = 1 << CarryBits - 1;

  typedef logic [Width:0] total_t;  // Sums wrap, and only the whole of one is in range.

  // With its sign inverted a carry is too large by Sign, but never negative, so the carries of all
  // limbs lie side by side in one integer.
  localparam total_t Excess = total_t'({{Limbs{Sign}}, WordBits'(0)});

  logic [Limbs-1:0][WordBits-1:0] words, carries;

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    assign words[i]   = value_i[i][WordBits-1:0];
    assign carries[i] = WordBits'(value_i[i][WordBits+:CarryBits]) ^ Sign;
  end

  total_t offset, total_q;
  logic [Width-1:0] reduced;

  assign offset = value_i[Limbs-1] >>> WordBits - 1 > 0 ? -Excess : total_t'(Modulus) - Excess;

  reduce_once #(
      .Width(Width)
  ) u_reduce (
      .value_i  (total_q),
      .modulus_i({1'b0, Modulus}),
      .residue_o(reduced)
  );

  always_ff @(posedge clk_i) begin
    total_q   <= total_t'(words) + total_t'({carries, WordBits'(0)}) + offset;
    residue_o <= reduced;
  end

endmodule
