// Ananyi's a b mod p, for whichever of NIST's primes, of up to Width bits, is on modulus_i. The
// time depends on the prime alone.
//
// The reduction is the thesis's Algorithm 19 on one adder: to 8p, add eight terms and subtract
// four; then take away 8p, 4p, 2p and p, each only if it fits.
module solinas_multiplier
  import solinas_pkg::*;
#(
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

  if (Width < 192 || Width > MaxBits) begin : g_bad_width
    $error("solinas_multiplier's Width is 192 to 521");
  end

  localparam int Steps = Terms + 4;

  prime_e prime;
  logic [2*Width-1:0] product;
  logic multiplied;

  // Each prime is known by its highest bit.
  assign prime = 1'(modulus_i >> 520) ? P521 : 1'(modulus_i >> 383) ? P384 :
      1'(modulus_i >> 255) ? P256 : 1'(modulus_i >> 223) ? P224 : P192;

  word_multiplier #(
      .Width(Width)
  ) u_multiplier (
      .clk_i,
      .rst_i,
      .start_i,
      .a_i,
      .b_i,
      .words_i  (words(prime)),
      .product_o(product),
      .done_o   (multiplied)
  );

  typedef logic signed [Width+4:0] sum_t;

  // Each step's operand is chosen a cycle ahead, and complemented if it is to be subtracted.
  logic [$clog2(Steps)-1:0] next_q;
  logic reducing_q, subtract, subtract_q;
  sum_t eight_p, operand, operand_q, sum, sum_q;  // sum_q is in 0 ... 16p - 1

  assign eight_p = sum_t'({modulus_i, 3'b0});
  assign operand = next_q == 4'(Terms) ? eight_p :
      sum_t'(Width'(term(prime, next_q, product_t'(product))));
  assign subtract = next_q >= 4'(Added);
  assign sum = sum_q + operand_q + sum_t'({1'b0, subtract_q});
  assign result_o = sum_q[Width-1:0];

  always_ff @(posedge clk_i) begin
    operand_q  <= next_q > 4'(Terms) ? operand_q >>> 1 : subtract ? ~operand : operand;
    subtract_q <= subtract;

    if (multiplied) sum_q <= eight_p;
    else if (reducing_q && !sum[$high(sum)]) sum_q <= sum;

    // The count goes once round, and rests at zero.
    next_q     <= rst_i ? '0 : next_q + 4'(multiplied || next_q != '0);
    reducing_q <= !rst_i && (multiplied || next_q != '0);
    done_o     <= !rst_i && reducing_q && next_q == '0;
  end

endmodule
