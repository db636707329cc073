// Lutlock on a LiteFury, NiteFury or Acorn M.2 card, behind Xilinx's XDMA bridge on one lane of
// PCIe 2.0. Only the bridge's AXI4-Lite master is used: its DMA streams lead nowhere.
module litefury
  import pcie_pkg::*;
(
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

  logic refclk, clk, bridge_rst_n, link_up, busy;

  logic        awvalid, awready, wvalid, wready, bvalid, bready, arvalid, arready, rvalid, rready;
  logic [31:0] wdata, rdata;
  logic [3:0]  wstrb;
  logic [1:0]  bresp, rresp;
  /* verilator lint_off UNUSEDSIGNAL */
  logic [31:0] awaddr, araddr;  // The window repeats throughout the BAR.
  /* verilator lint_on UNUSEDSIGNAL */

  /* verilator lint_off PINCONNECTEMPTY */
  IBUFDS_GTE2 u_refclk (.I(pcie_refclk_p), .IB(pcie_refclk_n), .CEB(1'b0), .O(refclk), .ODIV2());
  /* verilator lint_on PINCONNECTEMPTY */

  xdma_bridge u_bridge (
    .sys_clk(refclk), .sys_rst_n(pcie_perst_n), .user_lnk_up(link_up),
    .pci_exp_rxp(pcie_rx_p), .pci_exp_rxn(pcie_rx_n),
    .pci_exp_txp(pcie_tx_p), .pci_exp_txn(pcie_tx_n),
    .axi_aclk(clk), .axi_aresetn(bridge_rst_n), .usr_irq_req(1'b0),
    .m_axil_awvalid(awvalid), .m_axil_awready(awready), .m_axil_awaddr(awaddr),
    .m_axil_wvalid(wvalid), .m_axil_wready(wready), .m_axil_wdata(wdata), .m_axil_wstrb(wstrb),
    .m_axil_bvalid(bvalid), .m_axil_bready(bready), .m_axil_bresp(bresp),
    .m_axil_arvalid(arvalid), .m_axil_arready(arready), .m_axil_araddr(araddr),
    .m_axil_rvalid(rvalid), .m_axil_rready(rready), .m_axil_rdata(rdata), .m_axil_rresp(rresp),
    .s_axis_c2h_tvalid_0(1'b0), .s_axis_c2h_tdata_0('0), .s_axis_c2h_tkeep_0('0),
    .s_axis_c2h_tlast_0(1'b0), .m_axis_h2c_tready_0(1'b1)
  );

  // Holds reset for some cycles, however short the bridge's was.
  logic [3:0] running_q;
  logic       rst_q;

  initial running_q = '0;

  always @(posedge clk) begin
    running_q <= {running_q[2:0], bridge_rst_n};
    rst_q     <= !(&running_q);
  end

  logic noise_valid, noise;

  ring_oscillators u_noise (.clk_i(clk), .valid_o(noise_valid), .noise_o(noise));

  lutlock_pcie u_device (
    .clk_i(clk), .rst_i(rst_q), .busy_o(busy),
    .noise_valid_i(noise_valid), .noise_i(noise), .tamper_i(tamper),
    .awvalid_i(awvalid), .awready_o(awready), .awaddr_i(offset_t'(awaddr)),
    .wvalid_i(wvalid), .wready_o(wready), .wdata_i(wdata), .wstrb_i(wstrb),
    .bvalid_o(bvalid), .bready_i(bready), .bresp_o(bresp),
    .arvalid_i(arvalid), .arready_o(arready), .araddr_i(offset_t'(araddr)),
    .rvalid_o(rvalid), .rready_i(rready), .rdata_o(rdata), .rresp_o(rresp)
  );

  assign pcie_clkreq_n = 1'b0;  // Always ask for the reference clock.
  assign led_n         = ~{busy, link_up};

endmodule
