// Sends each reply buffer as a frame.
//
// - If any word is not good, the CRC goes out inverted, so that no host accepts the frame.
// - A word enters the CRC in the cycle in which its parity is checked, and one counter gives both
//   its address and the frame's end. So a flipped bit fails this check or the host's.
// - A byte stays on offer until it is taken. data_o is zero when not valid.
module frame_sender
  import link_pkg::*;
  import buffer_pkg::*;
  import crc_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_i,

  input  logic       filled_i,
  output read_t      read_o,
  input  fetched_t   fetched_i,
  output logic       pop_o,

  output logic       valid_o,
  input  logic       ready_i,
  output logic [7:0] data_o
);

  typedef enum logic [2:0] {Idle, Read, Wait, Load, SendHigh, SendLow, SendCrc, Pop} state_e;

  (* fsm_encoding = "none" *) state_e state_q;  // The bits that synthesis makes are these.

  state_e      state_d;
  addr_t       addr_q, last_q;
  word_t       word_q;
  logic [31:0] crc_q;
  logic [1:0]  crc_sent_q;  // Bytes.
  logic        spoiled_q;

  assign read_o  = '{valid: state_q == Read, addr: addr_q};
  assign pop_o   = state_q == Pop;
  assign valid_o = state_q inside {SendHigh, SendLow, SendCrc};

  always_comb begin
    state_d = state_q;
    data_o  = '0;
    case (state_q)
      Idle: if (filled_i) state_d = Read;
      Read: state_d = Wait;
      Wait: state_d = Load;
      Load: state_d = SendHigh;
      SendHigh: begin
        data_o = word_q[15:8];
        if (ready_i) state_d = SendLow;
      end
      SendLow: begin
        data_o = word_q[7:0];
        if (ready_i) state_d = addr_q == last_q ? SendCrc : Read;
      end
      SendCrc: begin
        data_o = crc_q[8*crc_sent_q+:8] ^ {8{!spoiled_q}};
        if (ready_i && &crc_sent_q) state_d = Pop;
      end
      default: state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i) begin
    state_q <= rst_i ? Idle : state_d;
    case (state_q)
      Idle: begin
        {addr_q, last_q, crc_q}         <= {ReplyMagicAddr, addr_t'('1), CrcInitial};
        {word_q, crc_sent_q, spoiled_q} <= '0;
      end
      Load: begin
        word_q <= fetched_i.data;
        crc_q  <= crc_step(crc_q, fetched_i.data);
        if (!fetched_i.good) spoiled_q <= 1'b1;
        if (fetched_i.addr == ReplyLengthAddr) last_q <= last_addr(fetched_i.data);
      end
      SendLow: if (ready_i) addr_q <= addr_q + 1'b1;
      SendCrc: if (ready_i) crc_sent_q <= crc_sent_q + 1'b1;
      default: ;
    endcase
  end

endmodule
