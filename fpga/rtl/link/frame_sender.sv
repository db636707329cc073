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

`ifdef FORMAL
  localparam int FHeader = 2 * (PayloadAddr - ReplyMagicAddr);

  // Bytes sent of this frame, the length that it gives, and whether any word was bad.
  logic [15:0] f_count_q, f_length_q;
  logic [16:0] f_body;
  logic        f_has_length_q, f_bad_q, f_waiting_q;
  logic [7:0]  f_data_q;
  read_t [1:0] f_read_q;

  assign f_body = 17'(FHeader) + f_length_q + f_length_q[0];

  always_ff @(posedge clk_i) begin
    f_read_q    <= rst_i ? '0 : {f_read_q[0], read_o};
    f_waiting_q <= !rst_i && valid_o && !ready_i;
    f_data_q    <= data_o;
    if (valid_o && ready_i) f_count_q <= f_count_q + 1'b1;
    if (f_read_q[1].valid && !fetched_i.good) f_bad_q <= 1'b1;
    if (f_read_q[1] == {1'b1, ReplyLengthAddr})
      {f_has_length_q, f_length_q} <= {1'b1, fetched_i.data};
    if (rst_i || pop_o) {f_count_q, f_has_length_q, f_bad_q} <= '0;
  end

  logic f_was_reset_q = 1'b0;
  always_ff @(posedge clk_i) if (rst_i) f_was_reset_q <= 1'b1;

  always_comb if (f_was_reset_q) begin
    if (f_read_q[1].valid) assume (fetched_i.addr == f_read_q[1].addr);  // As frame_queue proves.
    if (f_read_q[1] == {1'b1, ReplyLengthAddr}) assume (fetched_i.data <= MaxPayload);

    offer_stands : assert (!f_waiting_q || valid_o && data_o == f_data_q);
    zero_when_not_valid : assert (valid_o || data_o == '0);
    reads_in_order : assert (!read_o.valid || read_o.addr == ReplyMagicAddr + f_count_q / 2);
    sends_the_whole_frame : assert (!pop_o || f_count_q == f_body + 4);
    if (valid_o && f_has_length_q && f_count_q >= f_body)
      crc_is_right_unless_bad : assert (data_o == (crc_q[8*crc_sent_q+:8] ^ {8{!f_bad_q}}));

    assert (f_read_q[0].valid == (state_q == Wait) && f_read_q[1].valid == (state_q == Load));
    assert (!f_has_length_q || f_length_q <= MaxPayload);
    if (state_q == Wait) assert (f_read_q[0].addr == addr_q);
    if (state_q == Load) assert (f_read_q[1].addr == addr_q);
    case (state_q)
      Idle:    assert ({f_count_q, f_has_length_q, f_bad_q} == '0);
      SendCrc: assert (f_has_length_q && f_count_q == f_body + crc_sent_q && spoiled_q == f_bad_q);
      Pop:     ;
      default: begin
        assert (addr_q == ReplyMagicAddr + f_count_q / 2 && f_count_q[0] == (state_q == SendLow));
        assert (f_has_length_q == (addr_q + 10'(valid_o) > ReplyLengthAddr));
        assert (last_q == (f_has_length_q ? ReplyMagicAddr + f_body / 2 - 1 : addr_t'('1)));
        assert (addr_q <= last_q && crc_sent_q == '0 && spoiled_q == f_bad_q);
      end
    endcase
  end
`endif

endmodule
