// The entropy source: free-running rings, each sampled by a flip-flop of its own, and XORed (Wold and
// Tan, "Analysis and enhancement of random number generator in FPGA based on oscillator rings").
// Samples lie far apart, so that jitter builds up between them. This is the one block that a
// simulation cannot run, and its entropy has not been measured.
//
// A board supplies `ring_gate`, y = ~a, as a cell that its synthesis tool cannot see into.
module ring_oscillators #(
  parameter int unsigned Rings      = 32,
  parameter int unsigned PeriodBits = 8    // A sample every 2^PeriodBits cycles.
) (
  input  logic clk_i,
  output logic valid_o,
  output logic noise_o
);

  localparam int Gates = 3;

  logic [Rings-1:0] sampled_q, settled_q;
  logic [PeriodBits-1:0] phase_q;

  for (genvar ring = 0; ring < Rings; ring++) begin : g_ring
    logic [Gates-1:0] node;

    for (genvar i = 0; i < Gates; i++) begin : g_gate
      ring_gate u_gate (.a_i(node[i]), .y_o(node[(i+1)%Gates]));
    end

    always_ff @(posedge clk_i) sampled_q[ring] <= node[0];
  end

  always_ff @(posedge clk_i) begin
    settled_q <= sampled_q;
    noise_o   <= ^settled_q;
    phase_q   <= phase_q + 1'b1;
    valid_o   <= &phase_q;
  end

endmodule
