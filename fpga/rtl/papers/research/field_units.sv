// A research build's adder, multipliers and dividers. Each `paper_` module is generated, and is one
// of the papers' units with its parameters set.
module field_units
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input op_e                   op_i,
    input logic   [ModeBits-1:0] mode_i,
    input logic                  divider_i,
    input value_t                a_i,
    input value_t                b_i,

    output value_t sum_o,       // two cycles after OpAdd
    output value_t product_o,   // from the cycle after a multiplier is done, until the next is
    output logic   dividing_o,  // from the cycle after OpDivide
    input  logic   quotient_i,  // which divider's
    output value_t quotient_o
);

  if (Dividers > 2) begin : g_bad_dividers
    $error("field_units has room for two dividers");
  end

  logic [Width-1:0] modulus_q;
  value_t bias_q;  // What the adder adds to a difference: the modulus, or in RNS a multiple of it.

  always_ff @(posedge clk_i) if (op_i == OpModulus) {modulus_q, bias_q} <= {Width'(a_i), b_i};

  paper_adder u_adder (
      .clk     (clk_i),
      .rst     (rst_i),
      .start   (op_i == OpAdd),
      .subtract(mode_i[InvertBBit]),
      .a       (a_i),
      .b       (b_i),
      .modulus (bias_q),
      .result  (sum_o),
      .done    ()
  );

  logic [Multipliers-1:0] dealt, multiplied;
  value_t products[Multipliers];

  product_dealer #(
      .Copies(Multipliers),
      .Width ($bits(value_t))
  ) u_dealer (
      .clk_i,
      .start_i  (op_i == OpMultiply),
      .starts_o (dealt),
      .dones_i  (multiplied),
      .results_i(products),
      .product_o
  );

  for (genvar i = 0; i < Multipliers; i++) begin : g_multiplier
    paper_multiplier u_multiplier (
        .clk    (clk_i),
        .rst    (rst_i),
        .start  (dealt[i]),
        .op     (mode_i[1:0]),
        .a      (a_i),
        .b      (b_i),
        .modulus(modulus_q),
        .result (products[i]),
        .done   (multiplied[i])
    );
  end

  logic [1:0] dividing;
  value_t quotients[2];

  for (genvar i = 0; i < 2; i++) begin : g_place
    if (i < Dividers) begin : g_divider
      logic start, done, dividing_q;

      assign start = op_i == OpDivide && divider_i == 1'(i);
      assign dividing[i] = dividing_q;

      paper_divider u_divider (
          .clk    (clk_i),
          .rst    (rst_i),
          .start,
          .a      (a_i),
          .b      (b_i),
          .modulus(modulus_q),
          .result (quotients[i]),
          .done
      );

      always_ff @(posedge clk_i) dividing_q <= !rst_i && (start || (dividing_q && !done));
    end else begin : g_empty
      assign dividing[i]  = 1'b0;
      assign quotients[i] = '0;
    end
  end

  assign dividing_o = dividing != '0;
  assign quotient_o = quotients[Dividers > 1 && quotient_i];

endmodule
