// Deals products in turn to copies of a multiplier, and holds each result from the cycle after it
// is done until the next replaces it. The compiler sees to it that no copy is dealt one too soon.
//
// It needs no reset: whatever the turn, so many starts as there are copies reach every copy.
module product_dealer #(
    parameter int Copies = 4,
    parameter int Width  = 256
) (
    input  logic              clk_i,
    input  logic              start_i,
    output logic [Copies-1:0] starts_o,           // in the same cycle
    input  logic [Copies-1:0] dones_i,
    input  logic [ Width-1:0] results_i[Copies],
    output logic [ Width-1:0] product_o
);

  typedef logic [(Copies > 1 ? $clog2(Copies) : 1)-1:0] turn_t;

  turn_t turn_q;
  logic last;
  logic [Width-1:0] finished;

  assign last     = Copies == 1 || 32'(turn_q) + 1 >= Copies;
  assign starts_o = Copies'(start_i) << (last ? turn_t'(Copies - 1) : turn_q);

  initial turn_q = '0;  // Any value would do, but for a simulator's unknown.
  always @(posedge clk_i) if (start_i) turn_q <= last ? '0 : turn_q + 1'b1;

  always_comb begin
    finished = '0;
    for (int i = 0; i < Copies; i++) finished |= dones_i[i] ? results_i[i] : '0;
  end

  always_ff @(posedge clk_i) if (dones_i != '0) product_o <= finished;

endmodule
