// a b / 2^Rounds mod m in Rounds + 2 cycles, from the bottom bit of b up: add a, add m if that
// leaves the sum odd, and halve (Montgomery, "Modular multiplication without trial division").
//
// Li's takes a round for each bit. Hossain's takes two more, and so admits any operands below 2m.
module montgomery_multiplier #(
    parameter int Width       = 256,
    parameter int ExtraRounds = 0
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

  logic round, b_bit, scanned;

  bit_scanner #(
      .Width (Width),
      .Rounds(Width + ExtraRounds)
  ) u_scanner (
      .clk_i,
      .rst_i,
      .start_i,
      .value_i(b_i),
      .round_o(round),
      .bit_o  (b_bit),
      .done_o (scanned)
  );

  logic [Width-1:0] a_q, reduced;
  logic [Width:0] product_q;  // below a + m, and at the end below 2m
  logic [Width+1:0] sum, even;

  assign sum  = {1'b0, product_q} + {2'b0, b_bit ? a_q : '0};
  assign even = sum + {2'b0, sum[0] ? modulus_i : '0};

  reduce_once #(
      .Width(Width)
  ) u_reduce (
      .value_i  (product_q),
      .modulus_i({1'b0, modulus_i}),
      .residue_o(reduced)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      a_q       <= a_i;
      product_q <= '0;
    end else if (round) begin
      product_q <= (Width + 1)'(even >> 1);
    end
    result_o <= reduced;
    done_o   <= !rst_i && !start_i && scanned;
  end

endmodule
