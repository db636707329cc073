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

endmodule
