// The device's clock, from the board's 25 MHz.
//
// CLKOP only closes the loop, at 25 MHz, so that the phase detector runs at the full reference
// rate. That puts the oscillator at a multiple of 25 MHz, which CLKOS divides down.
module ulx3s_pll #(
  parameter int unsigned ClockMhz = 100
) (
  input  logic clk_25mhz_i,
  output logic clk_o,
  output logic locked_o
);

  if (ClockMhz < 50 || ClockMhz > 110 || ClockMhz % 5 != 0) begin : gen_bad_parameter
    $fatal(1, "ClockMhz must be 50 to 110, in steps of 5");
  end

  // The oscillator's range is 400 to 800 MHz.
  localparam int OutputDivider   = ClockMhz < 80 ? 10 : 5;
  localparam int FeedbackDivider = ClockMhz * OutputDivider / 25;

  logic feedback;

  // The loop filter's settings are those that Project Trellis's ecppll gives.
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
    .CLKI_DIV    (1),
    .CLKFB_DIV   (1),
    .FEEDBK_PATH ("CLKOP"),
    .CLKOP_ENABLE("ENABLED"),
    .CLKOP_DIV   (FeedbackDivider),
    .CLKOP_CPHASE(FeedbackDivider - 1),
    .CLKOS_ENABLE("ENABLED"),
    .CLKOS_DIV   (OutputDivider),
    .CLKOS_CPHASE(OutputDivider - 1)
  ) u_pll (
    .CLKI        (clk_25mhz_i),
    .CLKFB       (feedback),
    .CLKOP       (feedback),
    .CLKOS       (clk_o),
    .LOCK        (locked_o),
    .RST         (1'b0),
    .STDBY       (1'b0),
    .PHASESEL0   (1'b0),
    .PHASESEL1   (1'b0),
    .PHASEDIR    (1'b1),
    .PHASESTEP   (1'b1),
    .PHASELOADREG(1'b1),
    .PLLWAKESYNC (1'b0),
    .ENCLKOP     (1'b0)
  );

endmodule
