// Paces a bit-serial multiplier: a fixed number of rounds, one a cycle from the cycle after
// start_i, each with the next bit of the value. Rounds past its end get zeros.
module bit_scanner #(
    parameter int Width    = 256,
    parameter int Rounds   = Width,
    parameter bit MsbFirst = 0
) (
    input  logic             clk_i,
    input  logic             rst_i,
    input  logic             start_i,
    input  logic [Width-1:0] value_i,
    output logic             round_o,
    output logic             bit_o,    // zero between scans
    output logic             done_o    // the cycle after the last round
);

  if (Rounds < Width) begin : g_bad_rounds
    $error("bit_scanner needs a round for each bit");
  end

  logic [Width-1:0] bits_q;
  logic [$clog2(Rounds)-1:0] remaining_q;

  always_ff @(posedge clk_i) begin
    bits_q <= start_i ? value_i : MsbFirst ? bits_q << 1 : bits_q >> 1;

    if (start_i) remaining_q <= $bits(remaining_q)'(Rounds - 1);
    else if (round_o) remaining_q <= remaining_q - 1'b1;
    round_o <= !rst_i && (start_i || (round_o && remaining_q != '0));
    done_o  <= !rst_i && !start_i && round_o && remaining_q == '0;
  end

  assign bit_o = bits_q[MsbFirst?Width-1 : 0];

endmodule
