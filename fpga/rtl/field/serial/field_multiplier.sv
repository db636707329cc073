// a * b mod p, for secp256k1, with no DSP block: products are dealt in turn to copies of a
// bit-serial multiplier. Takes a new pair every second cycle at most, and a copy takes one every
// Width + 1. The product appears Width + 6 cycles after start_i and stays until the next replaces
// it.
//
// There is no reset, and none is needed. A start ends whatever its copy was doing, so a product of
// zeros for each copy wipes them all.
module field_multiplier
  import core_pkg::*;
(
    input  logic                    clk_i,
    input  logic                    set_modulus_i,
    input  logic     [ModeBits-1:0] digits_i,
    input  logic                    slow_i,
    input  logic                    start_i,
    input  limb_t                   a_i          [Limbs],
    input  limb_t                   b_i          [Limbs],
    output product_t                product_o    [Limbs]
);

  localparam int Width = Limbs * WordBits;
  typedef logic [Width-1:0] residue_t;
  localparam residue_t Prime = -(residue_t'(1) << FoldShift * WordBits) - residue_t'(FoldFactor);

  logic unused_modulus;  // It is built in.
  assign unused_modulus = ^{set_modulus_i, digits_i, slow_i};

  // a and then b pass through the normaliser, with zeros behind them.
  factor_t operand[Limbs];
  residue_t residue, earlier_q;

  for (genvar i = 0; i < Limbs; i++) begin : g_feed
    factor_t first_q, second_q;

    always_ff @(posedge clk_i) begin
      first_q  <= start_i ? a_i[i] : second_q;
      second_q <= start_i ? b_i[i] : '0;
    end

    assign operand[i] = first_q;
  end

  normaliser #(
      .Width  (Width),
      .Modulus(Prime)
  ) u_normaliser (
      .clk_i,
      .value_i  (operand),
      .residue_o(residue)
  );

  // age_q[n] is set n cycles after start_i. At age 4, earlier_q is a and `residue` is b.
  logic [4:1] age_q;

  always_ff @(posedge clk_i) begin
    age_q     <= {age_q[3:1], start_i};
    earlier_q <= residue;
  end

  logic [Copies-1:0] starts, dones;
  residue_t results[Copies], product;

  product_dealer #(
      .Copies(Copies),
      .Width (Width)
  ) u_dealer (
      .clk_i,
      .start_i  (age_q[4]),
      .starts_o (starts),
      .dones_i  (dones),
      .results_i(results),
      .product_o(product)
  );

  for (genvar i = 0; i < Copies; i++) begin : g_unit
    shift_sub_multiplier #(
        .Width(Width)
    ) u_unit (
        .clk_i,
        .rst_i    (1'b0),
        .start_i  (starts[i]),
        .a_i      (earlier_q),
        .b_i      (residue),
        .modulus_i(Prime),
        .result_o (results[i]),
        .done_o   (dones[i])
    );
  end

  for (genvar i = 0; i < Limbs; i++) begin : g_product
    assign product_o[i] = product_t'(product[i*WordBits+:WordBits]);
  end

endmodule
