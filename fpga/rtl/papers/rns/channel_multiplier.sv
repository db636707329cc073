// Wu and Liu's unified multiplier: a b modulo 2^Bits - 2^Exponent - 1, or + 1, in two pipelined
// cycles. With Exponent 0 the moduli are 2^Bits - 1 and 2^Bits. The operands need not be reduced.
module channel_multiplier #(
    parameter int Bits     = 54,
    parameter int Exponent = 2
) (
    input  logic            clk_i,
    input  logic            second_i,       // the modulus with + 1
    input  logic            concatenate_i,  // reduce {high_i, a_i} in place of the product
    input  logic [Bits-1:0] high_i,
    input  logic [Bits-1:0] a_i,
    input  logic [Bits-1:0] b_i,
    output logic [Bits-1:0] residue_o
);

  if (Bits <= 2 * Exponent + 2 || Bits > 60) begin : g_bad_exponent
    $error("channel_multiplier needs 2 Exponent + 2 < Bits <= 60");
  end

  typedef logic [Bits+2:0] wide_t;

  localparam wide_t First = wide_t'(rns_pkg::modulus(Bits, Exponent, 1'b0));
  localparam wide_t Second = wide_t'(rns_pkg::modulus(Bits, Exponent, 1'b1));

  logic [Bits-1:0] high_q, low_q;
  logic second_q;
  wide_t folded;  // below 4m

  if (Exponent == 0) begin : g_mersenne
    assign folded = wide_t'(low_q) + (second_q ? '0 : wide_t'(high_q));
  end else begin : g_generalised
    // 2^Bits is 2^Exponent +- 1. That shift pushes the top bits out, so they fold a second time.
    // For the second modulus, the parts are subtracted by their complements, from m + 2.
    wide_t top, rest, flip;
    assign top = wide_t'(high_q[Bits-1-:Exponent]);
    assign rest = wide_t'(high_q[Bits-Exponent-1:0]);
    assign flip = {$bits(wide_t) {second_q}};
    assign folded = wide_t'(low_q) + (rest << Exponent) + (top << Exponent) +
        (wide_t'(high_q) ^ flip) + (top ^ flip) + (flip & (Second + wide_t'(2)));
  end

  wide_t once, twice, thrice;  // signed

  assign once   = folded + (second_q ? -Second : -First);
  assign twice  = folded + (second_q ? -(Second << 1) : -(First << 1));
  assign thrice = folded - (First << 1) - First;  // the second modulus never needs it

  always_ff @(posedge clk_i) begin
    {high_q, low_q} <= concatenate_i ? {high_i, a_i} : (2 * Bits)'(a_i) * (2 * Bits)'(b_i);
    second_q <= second_i;
    residue_o <= Bits'(!second_q && !thrice[Bits+2] ? thrice :
                       !twice[Bits+2] ? twice : !once[Bits+2] ? once : folded);
  end

endmodule
