// Lutlock on a LiteFury, NiteFury or Acorn M.2 card, behind Xilinx's XDMA bridge on one lane of
// PCIe 2.0. Only the bridge's AXI4-Lite master is used: its DMA streams lead nowhere.
//
// The device runs on the card's own oscillator, and is reset once. So the host, which can stop the
// bridge's clock and reset the bus, can neither hold off the tamper input nor undo zeroising.
module litefury
  import pcie_pkg::*;
#(
  parameter int unsigned ClockMhz = 100  // A divisor of 1,000.
) (
  input  logic       clk_200mhz_p,
  input  logic       clk_200mhz_n,
  input  logic       pcie_refclk_p,
  input  logic       pcie_refclk_n,
  input  logic       pcie_perst_n,
  output logic       pcie_clkreq_n,
  input  logic       pcie_rx_p,
  input  logic       pcie_rx_n,
  output logic       pcie_tx_p,
  output logic       pcie_tx_n,
  input  logic       tamper,  // The card has no button, so this is a pin of its connector.
  output logic [1:0] led_n    // 0 is lit while the link is up, and 1 while there is work.
);

  typedef struct packed {
    logic        awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
    logic [31:0] awaddr, araddr, wdata, rdata;
    logic [3:0]  wstrb;
    logic [1:0]  bresp, rresp;
  } axi_lite_t;

  // On the bridge's clock, and on ours. The window repeats throughout the BAR.
  /* verilator lint_off UNUSEDSIGNAL */
  axi_lite_t bus, port;
  /* verilator lint_on UNUSEDSIGNAL */

  logic clk_200mhz, feedback, unbuffered, locked, clk;

  IBUFDS u_oscillator (.I(clk_200mhz_p), .IB(clk_200mhz_n), .O(clk_200mhz));

  PLLE2_BASE #(.CLKIN1_PERIOD(5), .CLKFBOUT_MULT(5), .CLKOUT0_DIVIDE(1000 / ClockMhz)) u_pll (
    .CLKIN1(clk_200mhz), .CLKFBIN(feedback), .CLKFBOUT(feedback), .CLKOUT0(unbuffered),
    .LOCKED(locked), .RST(1'b0), .PWRDWN(1'b0)
  );

  BUFG u_clock (.I(unbuffered), .O(clk));

  logic refclk, bus_clk, bus_rst_n, link_up;

  /* verilator lint_off PINCONNECTEMPTY */
  IBUFDS_GTE2 u_refclk (.I(pcie_refclk_p), .IB(pcie_refclk_n), .CEB(1'b0), .O(refclk), .ODIV2());
  /* verilator lint_on PINCONNECTEMPTY */

  xdma_bridge u_bridge (
    .sys_clk(refclk), .sys_rst_n(pcie_perst_n), .user_lnk_up(link_up),
    .pci_exp_rxp(pcie_rx_p), .pci_exp_rxn(pcie_rx_n),
    .pci_exp_txp(pcie_tx_p), .pci_exp_txn(pcie_tx_n),
    .axi_aclk(bus_clk), .axi_aresetn(bus_rst_n), .usr_irq_req(1'b0),
    .m_axil_awvalid(bus.awvalid), .m_axil_awready(bus.awready), .m_axil_awaddr(bus.awaddr),
    .m_axil_wvalid(bus.wvalid), .m_axil_wready(bus.wready), .m_axil_wdata(bus.wdata),
    .m_axil_wstrb(bus.wstrb),
    .m_axil_bvalid(bus.bvalid), .m_axil_bready(bus.bready), .m_axil_bresp(bus.bresp),
    .m_axil_arvalid(bus.arvalid), .m_axil_arready(bus.arready), .m_axil_araddr(bus.araddr),
    .m_axil_rvalid(bus.rvalid), .m_axil_rready(bus.rready), .m_axil_rdata(bus.rdata),
    .m_axil_rresp(bus.rresp),
    .s_axis_c2h_tvalid_0(1'b0), .s_axis_c2h_tdata_0('0), .s_axis_c2h_tkeep_0('0),
    .s_axis_c2h_tlast_0(1'b0), .m_axis_h2c_tready_0(1'b1)
  );

  // Both come into our clock's domain. Once `started_q` has risen, nothing lowers it.
  (* async_reg = "true" *) logic [7:0] locked_q;
  (* async_reg = "true" *) logic [1:0] bus_up_q;
  logic started_q;

  initial {locked_q, bus_up_q, started_q} = '0;

  always @(posedge clk) begin
    locked_q <= {locked_q[6:0], locked};
    bus_up_q <= {bus_up_q[0], bus_rst_n};
    if (&locked_q[7:1]) started_q <= 1'b1;
  end

  crossing u_crossing (
    .s_axi_aclk(bus_clk), .s_axi_aresetn(bus_rst_n), .s_axi_awprot('0), .s_axi_arprot('0),
    .s_axi_awvalid(bus.awvalid), .s_axi_awready(bus.awready), .s_axi_awaddr(bus.awaddr),
    .s_axi_wvalid(bus.wvalid), .s_axi_wready(bus.wready), .s_axi_wdata(bus.wdata),
    .s_axi_wstrb(bus.wstrb),
    .s_axi_bvalid(bus.bvalid), .s_axi_bready(bus.bready), .s_axi_bresp(bus.bresp),
    .s_axi_arvalid(bus.arvalid), .s_axi_arready(bus.arready), .s_axi_araddr(bus.araddr),
    .s_axi_rvalid(bus.rvalid), .s_axi_rready(bus.rready), .s_axi_rdata(bus.rdata),
    .s_axi_rresp(bus.rresp),
    .m_axi_awvalid(port.awvalid), .m_axi_awready(port.awready), .m_axi_awaddr(port.awaddr),
    .m_axi_wvalid(port.wvalid), .m_axi_wready(port.wready), .m_axi_wdata(port.wdata),
    .m_axi_wstrb(port.wstrb),
    .m_axi_bvalid(port.bvalid), .m_axi_bready(port.bready), .m_axi_bresp(port.bresp),
    .m_axi_arvalid(port.arvalid), .m_axi_arready(port.arready), .m_axi_araddr(port.araddr),
    .m_axi_rvalid(port.rvalid), .m_axi_rready(port.rready), .m_axi_rdata(port.rdata),
    .m_axi_rresp(port.rresp),
    .m_axi_aclk(clk), .m_axi_aresetn(bus_up_q[1])
  );

  logic noise_valid, noise, busy;

  ring_oscillators u_noise (.clk_i(clk), .valid_o(noise_valid), .noise_o(noise));

  lutlock_pcie u_device (
    .clk_i(clk), .rst_i(!started_q), .bus_rst_i(!bus_up_q[1]), .busy_o(busy),
    .awvalid_i(port.awvalid), .awready_o(port.awready), .awaddr_i(offset_t'(port.awaddr)),
    .wvalid_i(port.wvalid), .wready_o(port.wready), .wdata_i(port.wdata), .wstrb_i(port.wstrb),
    .bvalid_o(port.bvalid), .bready_i(port.bready), .bresp_o(port.bresp),
    .arvalid_i(port.arvalid), .arready_o(port.arready), .araddr_i(offset_t'(port.araddr)),
    .rvalid_o(port.rvalid), .rready_i(port.rready), .rdata_o(port.rdata), .rresp_o(port.rresp),
    .noise_valid_i(noise_valid), .noise_i(noise), .tamper_i(tamper)
  );

  assign pcie_clkreq_n = 1'b0;  // Always ask for the reference clock.
  assign led_n         = ~{busy, link_up};

endmodule
