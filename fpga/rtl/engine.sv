// Everything behind the two streams of bytes, which a UART or a PCIe window feeds alike.
module engine #(
  parameter bit Simulated = 1'b0  // Reported to the host, and changes nothing else.
) (
  input  logic       clk_i,
  input  logic       rst_i,   // Synchronous, for at least four cycles.
  output logic       busy_o,  // When low, nothing will happen until another byte comes.

  input  logic       rx_valid_i,
  output logic       rx_ready_o,
  input  logic [7:0] rx_data_i,
  output logic       tx_valid_o,
  input  logic       tx_ready_i,
  output logic [7:0] tx_data_o,

  input  logic       noise_valid_i,
  input  logic       noise_i,   // A raw sample of the entropy source.
  input  logic       tamper_i   // Asynchronous.
);

  logic        ready, start, request_read, reply_write, done;
  logic [7:0]  opcode, request_addr, reply_addr, status;
  logic [15:0] length, request_data, reply_data, reply_length;
  logic [31:0] cycles;

  link #(.Simulated(Simulated)) u_link (
    .ready_i(ready), .start_o(start), .opcode_o(opcode), .length_o(length),
    .request_read_i(request_read), .request_addr_i(request_addr), .request_data_o(request_data),
    .reply_write_i(reply_write), .reply_addr_i(reply_addr), .reply_data_i(reply_data),
    .done_i(done), .status_i(status), .reply_length_i(reply_length), .cycles_i(cycles),
    .*
  );

  warden #(.Simulated(Simulated)) u_warden (
    .clk_i, .rst_i, .noise_valid_i, .noise_i, .tamper_i,
    .ready_o(ready), .start_i(start), .opcode_i(opcode), .length_i(length),
    .request_read_o(request_read), .request_addr_o(request_addr), .request_data_i(request_data),
    .reply_write_o(reply_write), .reply_addr_o(reply_addr), .reply_data_o(reply_data),
    .done_o(done), .status_o(status), .reply_length_o(reply_length), .cycles_o(cycles)
  );

endmodule
