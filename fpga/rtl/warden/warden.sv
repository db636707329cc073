// Stands between the link and the core, with the core's own ports. It holds every secret that
// outlasts a command, and runs the handshake, the link's cipher, key wrapping, the generator and
// the signature schemes, with the core for their curve arithmetic.
//
// - Its processor exists twice, in lockstep. If their outputs ever differ, both restart, and the
//   core with them: the command gets FAULT, the session ends, and all memory is wiped.
// - Once zeroised, by command or by tamper_i, it cannot read the root secret until rst_i.
module warden
  import ports_pkg::*;
#(
  parameter bit Simulated = 1'b0
) (
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        noise_valid_i,
  input  logic        noise_i,
  input  logic        tamper_i,

  output logic        ready_o,
  input  logic        start_i,
  input  logic [7:0]  opcode_i,
  input  logic [15:0] length_i,
  output logic        request_read_o,
  output logic [7:0]  request_addr_o,
  input  logic [15:0] request_data_i,
  output logic        reply_write_o,
  output logic [7:0]  reply_addr_o,
  output logic [15:0] reply_data_o,
  output logic        done_o,
  output logic [7:0]  status_o,
  output logic [15:0] reply_length_o,
  output logic [31:0] cycles_o
);

  localparam int RestartCycles = 8;  // Enough to empty every pipeline.
  localparam int Groups = ($bits(outputs_t) + 7) / 8;

  from_link_t  from_link;
  from_core_t  from_core;
  outputs_t    outputs[2], agreed;
  logic [15:0] root_data;
  logic        restart_q, zeroised;

  assign from_link = '{start: start_i, opcode: opcode_i, length: length_i,
                       request_data: request_data_i};

  for (genvar copy = 0; copy < 2; copy++) begin : g_copy
    string_machine #(.Simulated(Simulated)) u_machine (
      .clk_i, .rst_i(restart_q), .link_i(from_link), .core_i(from_core), .root_data_i(root_data),
      .noise_valid_i, .noise_i, .zeroised_i(zeroised), .outputs_o(outputs[copy])
    );
  end

  // The second copy is only compared. A difference restarts both four cycles later, while the
  // program's wipe still lies between any word of the reply and its release.
  logic [Groups-1:0][7:0]   difference;
  logic [Groups-1:0]        differs_q;
  logic [RestartCycles-1:0] restarting_q;
  logic [2:0]               tamper_q;  // No one flip passes for two stages.
  logic                     tampered;

  assign agreed     = outputs[0];
  assign difference = $bits(difference)'(outputs[0]) ^ $bits(difference)'(outputs[1]);
  assign tampered   = &tamper_q[2:1];

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < Groups; i++) differs_q[i] <= !restart_q && difference[i] != '0;
    tamper_q     <= {tamper_q[1:0], tamper_i};
    restarting_q <= rst_i || differs_q != '0 || (tampered && !zeroised) ? '1 : restarting_q >> 1;
    restart_q    <= restarting_q[0];
  end

  // By a vote of three, so that one flip neither zeroises a device nor brings one back. Nor does
  // a reset of one cycle, which a flip in a board's own register could make.
  logic [2:0] votes;
  logic       rst_before_q;

  always_ff @(posedge clk_i) rst_before_q <= rst_i;

  assign zeroised = votes[0] && votes[1] || votes[1] && votes[2] || votes[0] && votes[2];

  for (genvar i = 0; i < 3; i++) begin : g_vote
    logic vote_q;
    (* keep *)
    always_ff @(posedge clk_i)
      vote_q <= !(rst_i && rst_before_q)
          && (zeroised || tampered || (agreed.zeroise && outputs[1].zeroise));
    assign votes[i] = vote_q;
  end

  word_ram #(.AddressBits(9), .Contents("root.hex")) u_root (
    .clk_i, .write_i('0), .write_address_i('0), .data_i('0),
    .read_i(agreed.root_read && !zeroised), .read_address_i(agreed.read_addr), .data_o(root_data)
  );

  logic        unused_done;
  logic [31:0] unused_cycles;

  core u_core (
    .clk_i, .rst_i(restart_q), .ready_o(from_core.ready), .start_i(agreed.core_start),
    .opcode_i(agreed.core_opcode), .length_i(agreed.core_length),
    .request_read_o(from_core.request_read), .request_addr_o(from_core.request_addr),
    .request_data_i(agreed.core_request_data), .reply_write_o(from_core.reply_write),
    .reply_addr_o(from_core.reply_addr), .reply_data_o(from_core.reply_data),
    .done_o(unused_done), .status_o(from_core.status), .reply_length_o(from_core.reply_length),
    .cycles_o(unused_cycles)
  );

  assign ready_o        = agreed.link.ready;
  assign request_read_o = agreed.request_read;
  assign request_addr_o = 8'(agreed.read_addr);
  assign reply_write_o  = agreed.link.reply_write;
  assign reply_addr_o   = agreed.link.reply_addr;
  assign reply_data_o   = agreed.link.reply_data;
  assign done_o         = agreed.link.done;
  assign status_o       = agreed.link.status;
  assign reply_length_o = 16'(agreed.link.reply_length);

  always_ff @(posedge clk_i) cycles_o <= start_i ? '0 : cycles_o + 32'(!ready_o);

endmodule
