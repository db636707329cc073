// a b mod m in Width + 1 cycles, from the top bit of b down: double, add a, and reduce (Blakley,
// "A computer algorithm for calculating the product AB modulo M").
//
// With its two subtractions in turn, this is Li's IMM. With them side by side it is Hossain's
// Algorithm 1, and also Islam's Design 1.
module interleaved_multiplier #(
    parameter int Width    = 256,
    parameter bit Parallel = 1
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
      .Width   (Width),
      .MsbFirst(1)
  ) u_scanner (
      .clk_i,
      .rst_i,
      .start_i,
      .value_i(b_i),
      .round_o(round),
      .bit_o  (b_bit),
      .done_o
  );

  logic [Width-1:0] a_q, reduced;
  logic [Width+1:0] sum;  // below 3m

  assign sum = {1'b0, result_o, 1'b0} + {2'b0, b_bit ? a_q : '0};

  reduce_twice #(
      .Width   (Width),
      .Parallel(Parallel)
  ) u_reduce (
      .value_i  (sum),
      .modulus_i,
      .residue_o(reduced)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      a_q      <= a_i;
      result_o <= '0;
    end else if (round) begin
      result_o <= reduced;
    end
  end

endmodule
