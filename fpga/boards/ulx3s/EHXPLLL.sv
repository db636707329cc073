// The ECP5's PLL, as far as we use it. Declared here so that the board can be linted and elaborated
// without a vendor's library; synthesis puts the real cell in its place.
/* verilator lint_off UNDRIVEN */
/* verilator lint_off UNUSED */
(* blackbox *)
module EHXPLLL #(
  parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "CLKOP",
  parameter CLKOP_ENABLE = "ENABLED", CLKOP_DIV = 8, CLKOP_CPHASE = 0,
  parameter CLKOS_ENABLE = "DISABLED", CLKOS_DIV = 8, CLKOS_CPHASE = 0
) (
  input  logic CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP,
  input  logic PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
  output logic CLKOP, CLKOS, LOCK
);
endmodule
