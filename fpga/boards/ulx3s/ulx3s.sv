// Lutlock on a ULX3S with an LFE5U-85F, on a serial line at 3 Mbaud. That is the board's USB port,
// unless provisioning has moved it to two pins of the header: the USB chip also carries JTAG.
// Ports have the names that the board's makers give them.
module ulx3s #(
  parameter int unsigned ClockMhz = 100  // 50 to 110, in steps of 5.
) (
  input  logic       clk_25mhz,
  input  logic       ftdi_txd,  // From the host.
  output logic       ftdi_rxd,
  input  logic       gp0,       // From the host.
  output logic       gp1,
  input  logic       fire1,     // The button that zeroises the device.
  output logic [1:0] led,       // 0 is the heartbeat; 1 is lit while there is work.
  output logic       wifi_en
);

  localparam int unsigned ClockHz = ClockMhz * 1_000_000;
  localparam logic [15:0] OnHeader = "GP";

  logic clk, locked;

  ulx3s_pll #(.ClockMhz(ClockMhz)) u_pll (.clk_25mhz_i(clk_25mhz), .clk_o(clk), .locked_o(locked));

  // Brings `locked` into our clock's domain, and holds reset for some cycles after it first rises.
  // It never returns, since a reset would undo zeroising.
  logic [7:0] locked_q;
  logic       rst_q;

  initial locked_q = '0;

  always @(posedge clk) begin
    locked_q <= {locked_q[6:0], locked || locked_q[0]};
    rst_q    <= locked_q[7:6] == '0;
  end

  logic [$clog2(ClockHz)-1:0] heartbeat_q;  // Wraps about once a second.

  always_ff @(posedge clk) heartbeat_q <= rst_q ? '0 : heartbeat_q + 1'b1;

  // The choice of line lies in block RAM, where provisioning can change it without a new route.
  // Every word gives it, so the address matters only in that synthesis cannot know it.
  logic [15:0] wiring;
  logic        on_header_q, tx, noise_valid, noise;

  word_ram #(.AddressBits(9), .Contents("wiring.hex")) u_wiring (
    .clk_i(clk), .write_i('0), .write_address_i('0), .data_i('0),
    .read_i(1'b1), .read_address_i(heartbeat_q[8:0]), .data_o(wiring)
  );

  always_ff @(posedge clk) on_header_q <= wiring == OnHeader;

  ring_oscillators u_rings (.clk_i(clk), .valid_o(noise_valid), .noise_o(noise));

  lutlock_device #(.ClockHz(ClockHz)) u_device (
    .clk_i(clk), .rst_i(rst_q), .uart_rx_i(on_header_q ? gp0 : ftdi_txd), .uart_tx_o(tx),
    .busy_o(led[1]), .noise_valid_i(noise_valid), .noise_i(noise), .tamper_i(fire1)
  );

  assign ftdi_rxd = tx || on_header_q;
  assign gp1      = tx || !on_header_q;
  assign led[0]   = heartbeat_q[$high(heartbeat_q)];
  assign wifi_en  = 1'b0;  // The ESP32 can reach JTAG, so it stays in reset.

endmodule
