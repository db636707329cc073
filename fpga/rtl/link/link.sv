// Everything between two streams of bytes and the core's ports:
//
//   bytes → frame_receiver → requests → dispatcher ⇄ core
//   bytes ← frame_sender   ← replies  ←─┘
//
// Receiving, computing and sending overlap. One flipped bit in here costs a FAULT, a frame that
// fails its CRC, or lost frames; it never yields a wrong result that a host would accept.
module link
  import buffer_pkg::*;
#(
  parameter bit Simulated = 1'b0
) (
  input  logic        clk_i,
  input  logic        rst_i,
  output logic        busy_o,  // When low, nothing will happen until another byte comes.

  input  logic        rx_valid_i,
  output logic        rx_ready_o,
  input  logic [7:0]  rx_data_i,
  output logic        tx_valid_o,
  input  logic        tx_ready_i,
  output logic [7:0]  tx_data_o,

  input  logic        ready_i,
  output logic        start_o,
  output logic [7:0]  opcode_o,
  output logic [15:0] length_o,
  input  logic        request_read_i,
  input  logic [7:0]  request_addr_i,
  output logic [15:0] request_data_o,
  input  logic        reply_write_i,
  input  logic [7:0]  reply_addr_i,
  input  logic [15:0] reply_data_i,
  input  logic        done_i,
  input  logic [7:0]  status_i,
  input  logic [15:0] reply_length_i,
  input  logic [31:0] cycles_i
);

  // All the wires of one frame_queue.
  typedef struct packed {
    logic     space;
    write_t   write;
    logic     push;
    logic     filled;
    read_t    read;
    fetched_t fetched;
    logic     pop;
    logic     busy;
    logic     alarm;
  } queue_t;

  queue_t requests  /* verilator split_var */;
  queue_t replies  /* verilator split_var */;
  logic   rst_q;

  // An alarm drops every frame and wipes every buffer. The core is left to finish, and to wipe
  // itself; the dispatcher no longer listens to it.
  always_ff @(posedge clk_i) begin
    rst_q  <= rst_i || requests.alarm || replies.alarm;
    busy_o <= requests.busy || replies.busy || !ready_i;
  end

  assign request_data_o = requests.fetched.data;

  frame_receiver u_receiver (
    .clk_i, .rst_i(rst_q),
    .valid_i(rx_valid_i), .ready_o(rx_ready_o), .data_i(rx_data_i),
    .space_i(requests.space), .write_o(requests.write), .push_o(requests.push)
  );

  frame_queue u_requests (
    .clk_i, .rst_i(rst_q), .busy_o(requests.busy), .alarm_o(requests.alarm),
    .space_o(requests.space), .write_i(requests.write), .push_i(requests.push),
    .filled_o(requests.filled), .read_i(requests.read), .fetched_o(requests.fetched),
    .pop_i(requests.pop)
  );

  dispatcher #(.Simulated(Simulated)) u_dispatcher (
    .rst_i(rst_q),
    .filled_i(requests.filled), .read_o(requests.read), .fetched_i(requests.fetched),
    .pop_o(requests.pop),
    .space_i(replies.space), .write_o(replies.write), .push_o(replies.push),
    .*
  );

  frame_queue u_replies (
    .clk_i, .rst_i(rst_q), .busy_o(replies.busy), .alarm_o(replies.alarm),
    .space_o(replies.space), .write_i(replies.write), .push_i(replies.push),
    .filled_o(replies.filled), .read_i(replies.read), .fetched_o(replies.fetched),
    .pop_i(replies.pop)
  );

  frame_sender u_sender (
    .clk_i, .rst_i(rst_q),
    .filled_i(replies.filled), .read_o(replies.read), .fetched_i(replies.fetched),
    .pop_o(replies.pop),
    .valid_o(tx_valid_o), .ready_i(tx_ready_i), .data_o(tx_data_o)
  );

endmodule
