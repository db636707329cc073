// +-(a << shift) +- b, a new pair every cycle, with the result in the next.
// Every result of the core passes through here, and leaves in the register file's format. Exact
// limbs (0 .. 2^16 - 1) plus zero come out unchanged.
module field_adder
  import core_pkg::*;
(
    input  logic                     clk_i,
    input  product_t                 a_i       [Limbs],
    input  limb_t                    b_i       [Limbs],
    input  logic     [ShiftBits-1:0] shift_i,
    input  logic                     invert_a_i,
    input  logic                     invert_b_i,
    input  logic                     carry_i,           // completes the negation of a or of b
    output limb_t                    sum_o     [Limbs]
);

  sum_t sums[Limbs];

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    sum_t a, b, sum_q;

    assign a = (sum_t'(a_i[i]) <<< shift_i) ^ {$bits(sum_t) {invert_a_i}};
    assign b = sum_t'(b_i[i]) ^ {$bits(sum_t) {invert_b_i}};

    // The extra low bit makes the carry part of the same adder.
    always_ff @(posedge clk_i) sum_q <= sum_t'(({a, carry_i} + {b, carry_i}) >> 1);
    assign sums[i] = sum_q;
  end

  limb_carry #(
      .InBits ($bits(sum_t)),
      .OutBits($bits(limb_t))
  ) u_carry (
      .limbs_i(sums),
      .limbs_o(sum_o)
  );

endmodule
