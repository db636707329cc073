// a * b mod p, for secp256k1. Takes a new pair every third cycle at most; the product appears ten
// cycles after start_i and stays until the next replaces it. Between products the pipeline drains
// to zero.
//
// One level of Karatsuba and Ofman's method lets three passes through a half-width multiplier do
// the work of four. With a = a0 + a1 Y, b = b0 + b1 Y and Y = 2^128, the passes are
//   L = a0 b0,  H = a1 b1,  M = (a0 - a1)(b1 - b0),  and  a b = L + (L + H + M) Y + H Y^2.
// Differences, unlike sums, of two limbs still fit a DSP block's signed inputs.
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

  localparam int Half = Limbs / 2;
  localparam int Latency = 10;

  logic unused_modulus;  // It is built in.
  assign unused_modulus = ^{set_modulus_i, digits_i, slow_i};

  // age_q[n] is set n cycles after start_i.
  logic [Latency-1:1] age_q;
  always_ff @(posedge clk_i) age_q <= {age_q[Latency-2:1], start_i};

  factor_t x[Half], y[Half];
  column_t columns[Limbs];
  wide_t   wide[2*Limbs];

  for (genvar i = 0; i < Half; i++) begin : g_feed
    // The halves change places for the second pass, and are subtracted for the third.
    factor_t x_q, y_q, x_other_q, y_other_q;

    always_ff @(posedge clk_i) begin
      x_other_q <= start_i ? a_i[Half+i] : x_q;
      y_other_q <= start_i ? b_i[Half+i] : y_q;
      if (start_i) begin
        x_q <= a_i[i];
        y_q <= b_i[i];
      end else if (age_q[1]) begin
        x_q <= x_other_q;
        y_q <= y_other_q;
      end else if (age_q[2]) begin
        x_q <= x_other_q - x_q;
        y_q <= y_q - y_other_q;
      end else begin
        x_q <= '0;
        y_q <= '0;
      end
    end

    assign x[i] = x_q;
    assign y[i] = y_q;
  end

  limb_convolver u_convolver (
      .clk_i,
      .x_i      (x),
      .y_i      (y),
      .columns_o(columns)
  );

  // `columns` is L at age 5, H at age 6 and M at age 7, when `wide` is the whole product.
  for (genvar i = 0; i < Half; i++) begin : g_recombine
    column_t bottom_q, low_q, high_q;
    wide_t shared, second_q, third_q;

    assign shared = wide_t'(high_q) + wide_t'(columns[i]);

    always_ff @(posedge clk_i) begin
      low_q    <= columns[i];
      high_q   <= columns[Half+i];
      bottom_q <= low_q;
      second_q <= shared + wide_t'(low_q);
      third_q  <= shared + wide_t'(columns[Half+i]);
    end

    assign wide[i]        = wide_t'(bottom_q);
    assign wide[Half+i]   = second_q + wide_t'(columns[i]);
    assign wide[2*Half+i] = third_q + wide_t'(columns[Half+i]);
    assign wide[3*Half+i] = wide_t'(high_q);
  end

  folded_t  folded [Limbs];
  product_t carried[Limbs];

  secp256k1_fold u_fold (
      .clk_i,
      .wide_i  (wide),
      .folded_o(folded)
  );

  limb_carry #(
      .InBits ($bits(folded_t)),
      .OutBits($bits(product_t))
  ) u_carry (
      .limbs_i(folded),
      .limbs_o(carried)
  );

  for (genvar i = 0; i < Limbs; i++) begin : g_hold
    product_t product_q;
    always_ff @(posedge clk_i) if (age_q[Latency-1]) product_q <= carried[i];
    assign product_o[i] = product_q;
  end

endmodule
