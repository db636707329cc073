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

endmodule
