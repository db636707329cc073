// The register window: an AXI4-Lite slave on one side, and two streams of bytes on the other. It
// knows no more of frames than the length of the longest.
//
// - A read changes nothing. A write stores a word, or names the next of a count; any other number
//   is dropped. So every access may be repeated.
// - A new session needs nothing of the last host, nor of the streams.
// - An offset that is not in the map reads as zero, and so do the registers that are written.
module pcie_mailbox
  import pcie_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,
  input  logic        engine_busy_i,
  output logic        busy_o,  // When low, nothing will happen until the host writes.

  input  logic        awvalid_i,
  output logic        awready_o,
  input  offset_t     awaddr_i,
  input  logic        wvalid_i,
  output logic        wready_o,
  input  logic [31:0] wdata_i,
  input  logic [3:0]  wstrb_i,
  output logic        bvalid_o,
  input  logic        bready_i,
  output logic [1:0]  bresp_o,
  input  logic        arvalid_i,
  output logic        arready_o,
  input  offset_t     araddr_i,
  output logic        rvalid_o,
  input  logic        rready_i,
  output logic [31:0] rdata_o,
  output logic [1:0]  rresp_o,

  output logic        request_valid_o,
  input  logic        request_ready_i,
  output logic [7:0]  request_data_o,
  input  logic        reply_valid_i,
  output logic        reply_ready_o,
  input  logic [7:0]  reply_data_i
);

  function automatic logic within_range(offset_t offset, offset_t first, int unsigned bytes);
    return (offset & ~offset_t'(bytes - 1)) == first;
  endfunction

  logic        write;
  offset_t     write_offset, read_offset;
  logic [31:0] write_data, read_data;

  axi_lite_port u_port (
    .write_o(write), .write_offset_o(write_offset), .write_data_o(write_data),
    .read_offset_o(read_offset), .read_data_i(read_data), .*
  );

  count_t session_q, next_session, ticket_session, ticket_number;
  logic   new_session, restart, in_session;

  assign {ticket_number, ticket_session} = write_data[0+:2*$bits(count_t)];

  assign next_session = &session_q ? count_t'(1) : session_q + 1'b1;
  assign new_session  = write && write_offset == SessionOffset && ticket_session == next_session;
  assign in_session   = write && ticket_session == session_q;
  assign restart      = rst_i || new_session;

  always_ff @(posedge clk_i) begin
    if (new_session) session_q <= next_session;
    if (rst_i) session_q <= '0;
  end

  count_t        taken, filled;
  logic          requests_busy, replies_busy, reading_length;
  buffer_place_t reply_place;
  logic [31:0]   reply_word, reply_length;

  request_buffers u_requests (
    .clk_i, .restart_i(restart), .busy_o(requests_busy),
    .write_i(write && within_range(write_offset, RequestsOffset, Slots * BufferBytes)),
    .place_i(write_offset[2+:$bits(buffer_place_t)]), .word_i(write_data),
    .ring_i(in_session && write_offset == DoorbellOffset), .number_i(ticket_number),
    .taken_o(taken),
    .valid_o(request_valid_o), .ready_i(request_ready_i), .data_o(request_data_o)
  );

  assign reading_length = within_range(read_offset, LengthsOffset, Slots * 4);

  always_comb begin
    reply_place = read_offset[2+:$bits(buffer_place_t)];
    if (reading_length) reply_place.slot = read_offset[2+:$bits(slot_t)];
  end

  reply_buffers u_replies (
    .clk_i, .restart_i(restart), .busy_o(replies_busy),
    .valid_i(reply_valid_i), .ready_o(reply_ready_o), .data_i(reply_data_i),
    .filled_o(filled), .place_i(reply_place), .word_o(reply_word), .length_o(reply_length),
    .release_i(in_session && write_offset == ReleaseOffset), .number_i(ticket_number)
  );

  // A request's trailing zeros keep this high until the engine has seen the frame.
  assign busy_o = requests_busy || engine_busy_i || reply_valid_i || replies_busy;

  mailbox_status_t status;

  assign status = '{session: session_q, taken: taken, filled: filled, busy: count_t'(busy_o)};

  always_comb begin
    case (read_offset)
      IdentityOffset: read_data = Identity;
      VersionOffset:  read_data = MapVersion;
      StatusOffset:   read_data = status;
      default:        read_data = '0;
    endcase
    if (reading_length) read_data = reply_length;
    if (within_range(read_offset, RepliesOffset, Slots * BufferBytes)) read_data = reply_word;
  end

endmodule
