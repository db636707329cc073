// Stands in for the engine: the real link, around echo_core.sv. In place of its cycles, a reply
// gives how many cycles the tamper input has been high, and the last 16 bits of noise.
module engine #(
  parameter bit Simulated = 1'b0
) (
  input  logic       clk_i, rst_i, rx_valid_i, tx_ready_i, noise_valid_i, noise_i, tamper_i,
  input  logic [7:0] rx_data_i,
  output logic       busy_o, rx_ready_o, tx_valid_o,
  output logic [7:0] tx_data_o
);

  logic        ready, start, request_read, reply_write, done;
  logic [7:0]  opcode, request_addr, reply_addr, status;
  logic [15:0] length, request_data, reply_data, reply_length, pressed_q, noise_q;

  always_ff @(posedge clk_i) begin
    pressed_q <= rst_i ? '0 : pressed_q + 16'(tamper_i);
    if (noise_valid_i) noise_q <= {noise_q[14:0], noise_i};
  end

  link #(.Simulated(Simulated)) u_link (
    .ready_i(ready), .start_o(start), .opcode_o(opcode), .length_o(length),
    .request_read_i(request_read), .request_addr_i(request_addr), .request_data_o(request_data),
    .reply_write_i(reply_write), .reply_addr_i(reply_addr), .reply_data_i(reply_data),
    .done_i(done), .status_i(status), .reply_length_i(reply_length),
    .cycles_i({pressed_q, noise_q}), .*
  );

  core u_core (
    .clk_i, .rst_i,
    .ready_o(ready), .start_i(start), .opcode_i(opcode), .length_i(length),
    .request_read_o(request_read), .request_addr_o(request_addr), .request_data_i(request_data),
    .reply_write_o(reply_write), .reply_addr_o(reply_addr), .reply_data_o(reply_data),
    .done_o(done), .status_o(status), .reply_length_o(reply_length), .cycles_o()
  );

endmodule
