// The whole device on a UART. A board adds only a clock, a reset and the oscillators, and the
// simulator runs exactly this.
module lutlock_device #(
  parameter int unsigned ClockHz   = 100_000_000,
  parameter int unsigned Baud      = 3_000_000,
  parameter bit          Simulated = 1'b0
) (
  input  logic clk_i,
  input  logic rst_i,
  input  logic uart_rx_i,
  output logic uart_tx_o,
  output logic busy_o,
  input  logic noise_valid_i,
  input  logic noise_i,
  input  logic tamper_i
);

  logic       rx_valid, rx_ready, tx_valid, tx_ready;
  logic [7:0] rx_data, tx_data;

  uart_rx #(.ClockHz(ClockHz), .Baud(Baud)) u_uart_rx (
    .clk_i, .rst_i, .rx_i(uart_rx_i), .valid_o(rx_valid), .ready_i(rx_ready), .data_o(rx_data)
  );

  uart_tx #(.ClockHz(ClockHz), .Baud(Baud)) u_uart_tx (
    .clk_i, .rst_i, .valid_i(tx_valid), .ready_o(tx_ready), .data_i(tx_data), .tx_o(uart_tx_o)
  );

  engine #(.Simulated(Simulated)) u_engine (
    .rx_valid_i(rx_valid), .rx_ready_o(rx_ready), .rx_data_i(rx_data),
    .tx_valid_o(tx_valid), .tx_ready_i(tx_ready), .tx_data_o(tx_data),
    .*
  );

endmodule
