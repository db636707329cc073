// Lutlock on a ULX3S with an LFE5U-85F, talking through the board's USB serial port at 3 Mbaud.
// Ports have the names that the board's makers give them.
module ulx3s #(
  parameter int unsigned ClockMhz = 100  // 50 to 110, in steps of 5.
) (
  input  logic       clk_25mhz,
  input  logic       ftdi_txd,  // From the host.
  output logic       ftdi_rxd,
  output logic [1:0] led,       // 0 is the heartbeat; 1 is lit while there is work.
  output logic       wifi_en
);

  localparam int unsigned ClockHz = ClockMhz * 1_000_000;

  logic clk, locked;

  ulx3s_pll #(.ClockMhz(ClockMhz)) u_pll (.clk_25mhz_i(clk_25mhz), .clk_o(clk), .locked_o(locked));

  // Brings `locked` into our clock's domain, and holds reset for some cycles after it rises.
  logic [7:0] locked_q;
  logic       rst_q;

  initial locked_q = '0;

  always @(posedge clk) begin
    locked_q <= {locked_q[6:0], locked};
    rst_q    <= !(&locked_q[7:1]);
  end

  lutlock_device #(.ClockHz(ClockHz)) u_device (
    .clk_i(clk), .rst_i(rst_q), .uart_rx_i(ftdi_txd), .uart_tx_o(ftdi_rxd), .busy_o(led[1]),
    .noise_valid_i(1'b0), .noise_i(1'b0), .tamper_i(1'b0)
  );

  logic [$clog2(ClockHz)-1:0] heartbeat_q;  // Wraps about once a second.

  always_ff @(posedge clk) heartbeat_q <= rst_q ? '0 : heartbeat_q + 1'b1;

  assign led[0]  = heartbeat_q[$high(heartbeat_q)];
  assign wifi_en = 1'b0;  // The ESP32 can reach JTAG, so it stays in reset.

endmodule
