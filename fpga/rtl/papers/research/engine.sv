// A research build, in place of the production engine: the same link, and no warden. It has no
// secrets and no session, runs whatever program it is sent, and says so to anyone who asks.
module engine #(
    parameter bit Simulated = 1'b0
) (
    input  logic clk_i,
    input  logic rst_i,
    output logic busy_o,

    input  logic       rx_valid_i,
    output logic       rx_ready_o,
    input  logic [7:0] rx_data_i,
    output logic       tx_valid_o,
    input  logic       tx_ready_i,
    output logic [7:0] tx_data_o,

    input logic noise_valid_i,
    input logic noise_i,
    input logic tamper_i
);

  import core_pkg::*;

  logic unused_pins;
  assign unused_pins = ^{noise_valid_i, noise_i, tamper_i};

  logic start, running;
  logic [7:0] opcode;
  logic [15:0] length, request_data;
  record_t record;
  logic load;

  answer_t core, loader, answer;
  logic core_ready, loader_ready;

  assign running = opcode == RunOpcode;
  assign answer  = running ? core : loader;

  logic [8:0] written_q;
  logic [31:0] cycles_q;

  always_ff @(posedge clk_i) begin
    written_q <= start ? '0 : written_q + 9'(answer.write);
    cycles_q  <= start ? '0 : cycles_q + 32'(!core_ready);
  end

  link #(
      .Simulated(Simulated)
  ) u_link (
      .ready_i       (core_ready && loader_ready),
      .start_o       (start),
      .opcode_o      (opcode),
      .length_o      (length),
      .request_read_i(answer.read),
      .request_addr_i(answer.address),
      .request_data_o(request_data),
      .reply_write_i (answer.write),
      .reply_addr_i  (answer.address),
      .reply_data_i  (answer.data),
      .done_i        (answer.done),
      .status_i      (answer.status),
      .reply_length_i(16'({written_q, 1'b0})),
      .cycles_i      (cycles_q),
      .*
  );

  loader u_loader (
      .clk_i,
      .rst_i,
      .ready_o       (loader_ready),
      .start_i       (start && !running),
      .opcode_i      (opcode),
      .length_i      (length),
      .request_data_i(request_data),
      .answer_o      (loader),
      .load_o        (load),
      .record_o      (record)
  );

  research_core u_core (
      .clk_i,
      .rst_i,
      .ready_o       (core_ready),
      .start_i       (start && running),
      .opcode_i      (opcode),
      .length_i      (length),
      .request_data_i(request_data),
      .answer_o      (core),
      .load_i        (load),
      .record_i      (record)
  );

endmodule
