// The warden's end of the core: a request buffer, a reply buffer, and how the last command ended.
//
// The core checks each word as it writes it, but not where it lands. So the reply's addresses are
// summed, and the program accepts only the sum that a whole reply has.
module mailbox
  import ports_pkg::*;
  import warden_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic [1:0]  write_i,
  input  logic        wipe_i,    // With write_i: that word of the reply too.
  input  logic [7:0]  write_address_i,
  input  logic [15:0] data_i,
  input  logic        read_i,
  input  logic [7:0]  read_address_i,
  output logic [15:0] data_o,
  input  logic        start_i,
  output logic        idle_o,
  output verdict_t    verdict_o,

  input  from_core_t  core_i,
  output logic        start_o,
  output logic [15:0] request_data_o
);

  logic waiting_q, running_q;

  assign idle_o = !waiting_q && !start_o && !running_q;

  // An upset core may say that it is done when it is not, so the end is when it is ready again.
  always_ff @(posedge clk_i) begin
    waiting_q <= !rst_i && (start_i || (waiting_q && !core_i.ready));
    start_o   <= !rst_i && waiting_q && core_i.ready;
    running_q <= !rst_i && (start_o || (running_q && !core_i.ready));
    if (running_q) {verdict_o.status, verdict_o.length} <= {core_i.status, 8'(core_i.reply_length)};
    if (running_q && core_i.reply_write)
      verdict_o.addresses <= verdict_o.addresses + 16'(core_i.reply_addr);
    if (rst_i || start_i) verdict_o <= '0;
  end

  word_ram u_request (
    .clk_i, .write_i, .write_address_i, .data_i,
    .read_i(core_i.request_read), .read_address_i(core_i.request_addr), .data_o(request_data_o)
  );

  // The core's words arrive from across the chip, and take a cycle to.
  logic        store_q;
  logic [7:0]  store_address_q;
  logic [15:0] store_data_q;

  always_ff @(posedge clk_i) begin
    store_q         <= wipe_i || (running_q && core_i.reply_write);
    store_address_q <= wipe_i ? write_address_i : core_i.reply_addr;
    store_data_q    <= wipe_i ? '0 : core_i.reply_data;
  end

  word_ram u_reply (
    .clk_i, .write_i({2{store_q}}), .write_address_i(store_address_q), .data_i(store_data_q),
    .read_i, .read_address_i, .data_o
  );

endmodule
