// Stands in for the core: returns its request, last word first in time, with the opcode as the
// status. Some opcodes misbehave, or reach into the link to flip a bit. See echo.py.
module core (
  input  logic        clk_i,
  input  logic        rst_i,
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
  import link_pkg::*;

  typedef enum logic [7:0] {
    Slow = 8'h80, ReadBeyond, SkipWrite, FlipRequest, FlipReply, FlipPointer, FlipOpcode, CountUnwiped
  } trick_e;

  logic [8:0]      left_q;
  logic [1:0]      reading_q;
  logic [1:0][7:0] addr_q;
  logic [31:0]     elapsed_q, unwiped;

  assign done_o         = !ready_o && elapsed_q == (opcode_i == Slow ? 30_000 : 300);
  assign status_o       = opcode_i >= Slow ? StatusOk : opcode_i;
  assign reply_length_o = status_o == StatusOk ? length_i : '0;
  assign cycles_o       = opcode_i == CountUnwiped ? unwiped : elapsed_q;

  always_ff @(posedge clk_i) begin
    request_read_o <= left_q != '0;
    request_addr_o <= 8'(left_q - 1'b1);
    reading_q      <= {reading_q[0], request_read_o};
    addr_q         <= {addr_q[0], request_addr_o};
    reply_write_o  <= reading_q[1] && !(opcode_i == SkipWrite && addr_q[1] == '0);
    reply_addr_o   <= addr_q[1];
    reply_data_o   <= request_data_i;
    elapsed_q      <= elapsed_q + 1;
    if (left_q != '0) left_q <= left_q - 1'b1;
    if (start_i) begin
      {ready_o, elapsed_q} <= '0;
      left_q <= 9'((length_i + 1'b1) >> 1) + 9'(opcode_i == ReadBeyond);
    end
    if (done_o || rst_i) {ready_o, left_q} <= {1'b1, 9'b0};
  end

`ifdef VERILATOR
  /* verilator lint_off MULTIDRIVEN */
  always @(posedge clk_i) begin
    if (!ready_o && elapsed_q == 0) begin
      unwiped = 0;
      foreach (u_link.u_requests.ram[i]) unwiped += 32'(u_link.u_requests.ram[i] != '0);
      foreach (u_link.u_replies.ram[i]) unwiped += 32'(u_link.u_replies.ram[i] != '0);
      if (opcode_i == FlipRequest)
        u_link.u_requests.ram[{u_link.u_requests.oldest_q.slot, PayloadAddr}].data[3] <=
            !u_link.u_requests.ram[{u_link.u_requests.oldest_q.slot, PayloadAddr}].data[3];
      if (opcode_i == FlipPointer)
        u_link.u_requests.oldest_q.slot[0] <= !u_link.u_requests.oldest_q.slot[0];
      if (opcode_i == FlipOpcode) u_link.u_dispatcher.command_q.data[6] <= 1'b1;
    end
    if (done_o && opcode_i == FlipReply)
      u_link.u_replies.ram[{u_link.u_replies.newest_q.slot, PayloadAddr}].data[3] <=
          !u_link.u_replies.ram[{u_link.u_replies.newest_q.slot, PayloadAddr}].data[3];
  end
`else
  assign unwiped = '0;
`endif

endmodule
