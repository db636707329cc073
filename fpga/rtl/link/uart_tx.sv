// UART transmitter, 8N1. It takes the next byte during a stop bit, so bytes follow with no gap.
module uart_tx #(
  parameter int unsigned ClockHz = 12_000_000,
  parameter int unsigned Baud    = 3_000_000
) (
  input  logic       clk_i,
  input  logic       rst_i,
  input  logic       valid_i,
  output logic       ready_o,
  input  logic [7:0] data_i,
  output logic       tx_o
);

  logic [3:0] bits_left_q;  // 0 … 10
  logic [8:0] shift_q;      // Fills with ones: the stop bit, and nothing of the byte is left.
  logic       tick;

  bit_timer #(.ClockHz(ClockHz), .Baud(Baud)) u_timer (.clk_i, .restart_i(rst_i), .tick_o(tick));

  assign ready_o = bits_left_q == '0;

  always_ff @(posedge clk_i) begin
    if (ready_o) begin
      tx_o <= 1'b1;
      if (valid_i) {bits_left_q, shift_q} <= {4'd10, data_i, 1'b0};
    end else if (tick) begin
      {shift_q, tx_o} <= {1'b1, shift_q};
      bits_left_q     <= bits_left_q - 1'b1;
    end

    if (rst_i) {bits_left_q, shift_q, tx_o} <= {4'd0, 9'h1ff, 1'b1};
  end

`ifdef FORMAL
  // The line through one byte, from bit 0: idle, start, data, stop. It moves on only at a tick.
  logic [10:0] f_line_q;
  logic [3:0]  f_ticks_q;

  always_ff @(posedge clk_i) begin
    if (tick && f_ticks_q < 10) f_ticks_q <= f_ticks_q + 1'b1;
    if (valid_i && ready_o) {f_line_q, f_ticks_q} <= {1'b1, data_i, 2'b01, 4'd0};
    if (rst_i) {f_line_q, f_ticks_q} <= {11'h7ff, 4'd10};
  end

  logic f_was_reset_q = 1'b0;
  always_ff @(posedge clk_i) if (rst_i) f_was_reset_q <= 1'b1;

  always_comb if (f_was_reset_q) begin
    sends_the_byte_taken : assert (tx_o == f_line_q[f_ticks_q]);
    ready_from_stop_bit : assert (ready_o == (f_ticks_q == 10));
    assert (f_ticks_q <= 10 && bits_left_q == 10 - f_ticks_q && f_line_q[10]);
    assert (shift_q == 9'({9'h1ff, f_line_q[10:1]} >> f_ticks_q));
  end
`endif

endmodule
