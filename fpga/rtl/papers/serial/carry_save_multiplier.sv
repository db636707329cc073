// Li's SSMMCSA: shift_sub_multiplier with its product in carry-save form, in Width + 2 cycles. Only
// the multiplicand's doubling and the last cycle's sum have a long carry.
module carry_save_multiplier #(
    parameter int Width = 256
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

  // A value is the sum of the two halves, modulo 2^(Width + 1).
  typedef struct packed {logic [Width:0] carry, sum;} saved_t;

  function automatic saved_t add(saved_t x, logic [Width:0] y);
    return {((x.carry & x.sum) | (x.carry & y) | (x.sum & y)) << 1, x.carry ^ x.sum ^ y};
  endfunction

  logic round, b_bit, scanned;

  bit_scanner #(
      .Width(Width)
  ) u_scanner (
      .clk_i,
      .rst_i,
      .start_i,
      .value_i(b_i),
      .round_o(round),
      .bit_o  (b_bit),
      .done_o (scanned)
  );

  logic [Width-1:0] u;

  doubler #(
      .Width(Width)
  ) u_doubler (
      .clk_i,
      .start_i,
      .value_i(a_i),
      .modulus_i,
      .value_o(u)
  );

  saved_t product_q, more, less;  // below m; below 2m; -m ... m - 1
  logic negative;

  // The modulus is odd, so its negative needs no carry.
  assign more = add(product_q, {1'b0, u});
  assign less = add(more, {1'b1, ~modulus_i} | (Width + 1)'(1));

  sign_detector #(
      .Width(Width + 1)
  ) u_sign (
      .x_i       (less.carry),
      .y_i       (less.sum),
      .negative_o(negative)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) product_q <= '0;
    else if (round && b_bit) product_q <= negative ? more : less;
    result_o <= Width'(product_q.carry + product_q.sum);
    done_o   <= !rst_i && !start_i && scanned;
  end

endmodule
