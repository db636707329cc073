// Ticks once a bit. A phase accumulator, so the clock need not be a multiple of the bit rate: the
// rate is right to 0.05%, and no tick is a whole cycle off.
module bit_timer #(
  parameter int unsigned ClockHz = 12_000_000,
  parameter int unsigned Baud    = 3_000_000
) (
  input  logic clk_i,
  input  logic restart_i,  // The first tick comes half a bit after the last cycle of this.
  output logic tick_o
);

  if (Baud == 0 || ClockHz / Baud < 4) begin : gen_bad_parameter
    $fatal(1, "ClockHz must be at least 4 times Baud");
  end

  localparam int unsigned Width = $clog2(ClockHz) - $clog2(Baud) + 11;
  localparam logic [Width:0] Step =
      (Width + 1)'(((64'(Baud) << Width) + 64'(ClockHz) / 2) / 64'(ClockHz));
  localparam logic [Width:0] Half = 1 << (Width - 1);

  logic [Width-1:0] phase_q;

  always_ff @(posedge clk_i) begin
    {tick_o, phase_q} <= restart_i ? Half + Step : {1'b0, phase_q} + Step;
  end

endmodule
