// Folds a double-width value to single width in two cycles, by 2^256 = 2^32 + 977 (mod p).
module secp256k1_fold
  import core_pkg::*;
(
    input  logic    clk_i,
    input  wide_t   wide_i  [2*Limbs],
    output folded_t folded_o[  Limbs]
);

  if (FoldFactor != 17 + 15 * 64) begin : g_bad_prime
    $error("secp256k1_fold multiplies by 977 as 17 + 15 * 64");
  end

  // The top two limbs would land above the top again, so they are folded into the upper half first.
  wide_t above[Limbs];

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    typedef logic signed [$bits(wide_t)+4:0] scaled_t;  // up to 17 times a wide limb
    wide_t shifted;
    scaled_t limb, times15_q, times17_q, rest_q;
    folded_t folded_q;

    if (i < FoldShift) begin : g_bottom
      assign above[i] = wide_i[Limbs+i] + wide_i[2*Limbs-FoldShift+i];
      assign shifted  = '0;
    end else begin : g_other
      assign above[i] = wide_i[Limbs+i];
      assign shifted  = above[i-FoldShift];
    end

    assign limb = scaled_t'(above[i]);

    always_ff @(posedge clk_i) begin
      times15_q <= (limb <<< 4) - limb;
      times17_q <= (limb <<< 4) + limb;
      rest_q    <= scaled_t'(wide_i[i]) + scaled_t'(shifted);
      folded_q  <= (folded_t'(rest_q) + folded_t'(times17_q)) + (folded_t'(times15_q) <<< 6);
    end

    assign folded_o[i] = folded_q;
  end

endmodule
