// The whole device on PCIe. A board adds a bridge from its first BAR to this AXI4-Lite slave, and
// the oscillators. The simulator runs exactly this.
module lutlock_pcie
  import pcie_pkg::*;
#(
  parameter bit Simulated = 1'b0
) (
  input  logic        clk_i,
  input  logic        rst_i,      // Only once, at start-up: it would undo zeroising.
  input  logic        bus_rst_i,  // Resets the window, and not the engine.
  output logic        busy_o,
  input  logic        noise_valid_i,
  input  logic        noise_i,
  input  logic        tamper_i,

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
  output logic [1:0]  rresp_o
);

  logic       engine_busy, rx_valid, rx_ready, tx_valid, tx_ready;
  logic [7:0] rx_data, tx_data;

  pcie_mailbox u_mailbox (
    .rst_i(rst_i || bus_rst_i), .engine_busy_i(engine_busy),
    .request_valid_o(rx_valid), .request_ready_i(rx_ready), .request_data_o(rx_data),
    .reply_valid_i(tx_valid), .reply_ready_o(tx_ready), .reply_data_i(tx_data),
    .*
  );

  engine #(.Simulated(Simulated)) u_engine (
    .busy_o(engine_busy),
    .rx_valid_i(rx_valid), .rx_ready_o(rx_ready), .rx_data_i(rx_data),
    .tx_valid_o(tx_valid), .tx_ready_i(tx_ready), .tx_data_o(tx_data),
    .*
  );

endmodule
