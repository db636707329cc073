// The top bit of x + y, without the sum (Li, section 3.5). A window of bits either makes a carry,
// or passes one on, or neither, and two windows combine into one of twice the size. The paper
// starts from 4-bit windows, which here are the second level. Combinational.
module sign_detector #(
    parameter int Width = 257
) (
    input  logic [Width-1:0] x_i,
    input  logic [Width-1:0] y_i,
    output logic             negative_o
);

  // Of the window that ends at each bit. Only a tree of them reaches the output.
  logic [Width-2:0] makes, passes;

  always_comb begin
    makes  = x_i[Width-2:0] & y_i[Width-2:0];
    passes = x_i[Width-2:0] | y_i[Width-2:0];
    for (int window = 1; window < Width - 1; window *= 2) begin
      makes |= passes & (makes << window);
      passes &= passes << window;
    end
  end

  assign negative_o = x_i[Width-1] ^ y_i[Width-1] ^ makes[Width-2];

endmodule
