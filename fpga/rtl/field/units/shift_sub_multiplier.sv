// Li's SSMM: a b mod m in Width + 1 cycles, from the bottom bit of b up. The multiplicand doubles
// beside the product, so each needs one subtraction, and no path has more than two adders.
module shift_sub_multiplier #(
    parameter int Width = 256,
    parameter     Form  = "mux"  // how a zero bit of b leaves the product alone; see the cases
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

  logic round, b_bit;

  bit_scanner #(
      .Width(Width)
  ) u_scanner (
      .clk_i,
      .rst_i,
      .start_i,
      .value_i(b_i),
      .round_o(round),
      .bit_o  (b_bit),
      .done_o
  );

  logic [Width-1:0] u, addend, reduced, product_d;
  logic write;

  doubler #(
      .Width(Width)
  ) u_doubler (
      .clk_i,
      .start_i,
      .value_i(a_i),
      .modulus_i,
      .value_o(u)
  );

  reduce_once #(
      .Width(Width)
  ) u_reduce (
      .value_i  ({1'b0, result_o} + {1'b0, addend}),
      .modulus_i({1'b0, modulus_i}),
      .residue_o(reduced)
  );

  case (48'(Form))
    48'("mux"): begin : g_mux
      assign addend    = u;
      assign product_d = b_bit ? reduced : result_o;
      assign write     = round;
    end
    48'("enable"): begin : g_enable
      assign addend    = u;
      assign product_d = reduced;
      assign write     = round && b_bit;
    end
    48'("and"): begin : g_and
      assign addend    = u & {Width{b_bit}};
      assign product_d = reduced;
      assign write     = round;
    end
    default: begin : g_bad_form
      $error("shift_sub_multiplier's Form is mux, enable or and");
    end
  endcase

  always_ff @(posedge clk_i) begin
    if (start_i) result_o <= '0;
    else if (write) result_o <= product_d;
  end

endmodule
