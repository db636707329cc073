// The product of two half-width values: 8 x 8 limbs on 64 DSP blocks, a new pair every cycle.
// The result follows four cycles later. Its limbs are wide and signed; no carry ripples.
module limb_convolver
  import core_pkg::*;
(
    input  logic    clk_i,
    input  factor_t x_i      [Limbs/2],
    input  factor_t y_i      [Limbs/2],
    output column_t columns_o[  Limbs]
);

  localparam int Half = Limbs / 2;
  localparam int Rows = 4;  // One cycle has time for two levels of adders.
  localparam int Bands = Half / Rows;

  // quads[band][k] sums the products x[i] * y[k - i] over the rows i of one band.
  quad_t quads[Bands][Limbs];

  for (genvar band = 0; band < Bands; band++) begin : g_band
    for (genvar k = 0; k < Limbs; k++) begin : g_column
      quad_t terms[Rows];
      quad_t quad_q;

      for (genvar row = 0; row < Rows; row++) begin : g_row
        localparam int I = band * Rows + row;
        if (k >= I && k - I < Half) begin : g_product
          factor_t x_q, y_q;
          partial_t partial_q;

          // The blocks lie all across the chip, so each keeps its own copy of its operands.
          (* keep *)
          always_ff @(posedge clk_i) begin
            x_q <= x_i[I];
            y_q <= y_i[k-I];
          end

          always_ff @(posedge clk_i) partial_q <= partial_t'(longint'(x_q) * longint'(y_q));
          assign terms[row] = quad_t'(partial_q);
        end else begin : g_none
          assign terms[row] = '0;
        end
      end

      always_ff @(posedge clk_i) quad_q <= (terms[0] + terms[1]) + (terms[2] + terms[3]);
      assign quads[band][k] = quad_q;
    end
  end

  // Each quad leaves its low word in its own column and the rest in the next, which makes every
  // later adder a third narrower. The last column has no products, so it takes only that rest.
  for (genvar k = 0; k < Limbs; k++) begin : g_merge
    column_t words, rest, column_q;

    assign words = column_t'(quads[0][k][WordBits-1:0]) + column_t'(quads[1][k][WordBits-1:0]);
    if (k == 0) begin : g_first
      assign rest = '0;
    end else begin : g_next
      assign rest = column_t'(quads[0][k-1] >>> WordBits) + column_t'(quads[1][k-1] >>> WordBits);
    end

    always_ff @(posedge clk_i) column_q <= words + rest;
    assign columns_o[k] = column_q;
  end

endmodule
