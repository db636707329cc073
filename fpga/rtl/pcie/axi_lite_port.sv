// An AXI4-Lite slave, as plain reads and writes of whole words.
//
// - Nothing behind it can hold it up, so every access is answered within three cycles, and with
//   OKAY: a PCIe bridge may turn any other answer into an error that halts the host.
// - A write of less than a word is answered and dropped.
// - No output depends on an input of the same cycle. rdata_o is zero when not valid.
module axi_lite_port
  import pcie_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_i,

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

  output logic        write_o,  // Never in two cycles running.
  output offset_t     write_offset_o,
  output logic [31:0] write_data_o,
  output offset_t     read_offset_o,
  input  logic [31:0] read_data_i  // In the second cycle of that offset.
);

  logic [1:0] reading_q;

  assign {bresp_o, rresp_o} = '0;

  assign wready_o       = awready_o;
  assign write_o        = awready_o && &wstrb_i;
  assign write_offset_o = awaddr_i;
  assign write_data_o   = wdata_i;

  always_ff @(posedge clk_i) begin
    awready_o <= awvalid_i && wvalid_i && !awready_o && !bvalid_o;
    bvalid_o  <= awready_o || bvalid_o && !bready_i;
    if (rst_i) {awready_o, bvalid_o} <= '0;
  end

  assign arready_o = reading_q == '0 && !rvalid_o;

  always_ff @(posedge clk_i) begin
    reading_q <= {reading_q[0], arvalid_i && arready_o};
    if (arready_o) read_offset_o <= araddr_i;
    if (rready_i) {rvalid_o, rdata_o} <= '0;
    if (reading_q[1]) {rvalid_o, rdata_o} <= {1'b1, read_data_i};
    if (rst_i) {reading_q, rvalid_o, rdata_o} <= '0;
  end

`ifdef FORMAL
  logic        f_was_reset_q = 1'b0;
  logic        f_offered_q, f_b_waiting_q, f_r_waiting_q, f_wrote_q;
  logic [31:0] f_rdata_q;
  logic [1:0]  f_writes_q, f_reads_q;  // Taken, and not yet answered.

  always_ff @(posedge clk_i) begin
    f_offered_q   <= awvalid_i && wvalid_i && !awready_o;
    f_b_waiting_q <= !rst_i && bvalid_o && !bready_i;
    f_r_waiting_q <= !rst_i && rvalid_o && !rready_i;
    f_rdata_q     <= rdata_o;
    f_wrote_q     <= write_o;
    f_writes_q    <= f_writes_q + 2'(awvalid_i && awready_o) - 2'(bvalid_o && bready_i);
    f_reads_q     <= f_reads_q + 2'(arvalid_i && arready_o) - 2'(rvalid_o && rready_i);
    if (rst_i) {f_was_reset_q, f_writes_q, f_reads_q} <= {1'b1, 4'b0};
  end

  always_comb if (f_was_reset_q) begin
    if (f_offered_q) assume (awvalid_i && wvalid_i);  // As AXI demands of a master.

    answers_each_write_once : assert (f_writes_q == 2'(bvalid_o));
    answers_each_read_once : assert (f_reads_q == 2'(rvalid_o) + reading_q[0] + reading_q[1]);
    write_answer_stands : assert (!f_b_waiting_q || bvalid_o);
    read_answer_stands : assert (!f_r_waiting_q || rvalid_o && rdata_o == f_rdata_q);
    zero_when_not_valid : assert (rvalid_o || rdata_o == '0);
    leaves_a_cycle_between_writes : assert (!f_wrote_q || !write_o);

    assert (f_reads_q <= 1 && (!awready_o || f_offered_q && !bvalid_o));
  end
`endif

endmodule
