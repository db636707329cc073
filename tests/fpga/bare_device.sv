// The core straight behind the link, with nothing between them, so that each can be tested alone.
module bare_device #(
  parameter int unsigned ClockHz   = 100_000_000,
  parameter int unsigned Baud      = 3_000_000,
  parameter bit          Simulated = 1'b0
) (
  input  logic clk_i,
  input  logic rst_i,  // Synchronous, for at least four cycles.
  input  logic uart_rx_i,
  output logic uart_tx_o,
  output logic busy_o,
  input  logic noise_valid_i, noise_i, tamper_i  // Unused: the simulator's harness drives them.
);

  logic       rx_valid, rx_ready, tx_valid, tx_ready;
  logic [7:0] rx_data, tx_data;

  logic        ready, start, request_read, reply_write, done;
  logic [7:0]  opcode, request_addr, reply_addr, status;
  logic [15:0] length, request_data, reply_data, reply_length;
  logic [31:0] cycles;

  uart_rx #(.ClockHz(ClockHz), .Baud(Baud)) u_uart_rx (
    .clk_i, .rst_i, .rx_i(uart_rx_i), .valid_o(rx_valid), .ready_i(rx_ready), .data_o(rx_data)
  );

  uart_tx #(.ClockHz(ClockHz), .Baud(Baud)) u_uart_tx (
    .clk_i, .rst_i, .valid_i(tx_valid), .ready_o(tx_ready), .data_i(tx_data), .tx_o(uart_tx_o)
  );

  link #(.Simulated(Simulated)) u_link (
    .clk_i, .rst_i, .busy_o,
    .rx_valid_i(rx_valid), .rx_ready_o(rx_ready), .rx_data_i(rx_data),
    .tx_valid_o(tx_valid), .tx_ready_i(tx_ready), .tx_data_o(tx_data),
    .ready_i(ready), .start_o(start), .opcode_o(opcode), .length_o(length),
    .request_read_i(request_read), .request_addr_i(request_addr), .request_data_o(request_data),
    .reply_write_i(reply_write), .reply_addr_i(reply_addr), .reply_data_i(reply_data),
    .done_i(done), .status_i(status), .reply_length_i(reply_length), .cycles_i(cycles)
  );

  core u_core (
    .clk_i, .rst_i,
    .ready_o(ready), .start_i(start), .opcode_i(opcode), .length_i(length),
    .request_read_o(request_read), .request_addr_o(request_addr), .request_data_i(request_data),
    .reply_write_o(reply_write), .reply_addr_o(reply_addr), .reply_data_o(reply_data),
    .done_o(done), .status_o(status), .reply_length_o(reply_length), .cycles_o(cycles)
  );

endmodule
