// Holds one window v of a scalar, as the odd digit 2v - 15: a sign and a table index. The window's
// position is public. The digit is valid two cycles after pick_i, and position_i must stay so long.
module digit_picker
  import core_pkg::*;
(
    input  logic                    clk_i,
    input  logic                    pick_i,
    input  limb_t                   scalar_i  [Limbs],  // exact limbs
    input  logic  [CounterBits-1:0] position_i,
    output logic                    negative_o,
    output logic  [  DigitBits-2:0] index_o             // (magnitude - 1) / 2
);

  localparam int Quarters = 4;

  logic [Quarters-1:0][2**CounterBits/Quarters-1:0][DigitBits-1:0] windows;
  logic [Quarters-1:0][DigitBits-1:0] candidates_q;
  logic [DigitBits-1:0] window;
  logic picked_q;

  logic [Limbs-1:0][WordBits-1:0] words;
  always_comb for (int i = 0; i < Limbs; i++) words[i] = scalar_i[i][WordBits-1:0];

  assign windows = $bits(windows)'(words);
  assign window  = candidates_q[position_i[CounterBits-1-:2]];

  always_ff @(posedge clk_i) begin
    picked_q <= pick_i;
    for (int i = 0; i < Quarters; i++) begin
      candidates_q[i] <= pick_i ? windows[i][position_i[CounterBits-3:0]] : '0;
    end
    if (picked_q) begin
      negative_o <= !window[DigitBits-1];
      index_o    <= window[DigitBits-1] ? window[DigitBits-2:0] : ~window[DigitBits-2:0];
    end
  end

endmodule
