// Gathers the entropy source's samples into bytes, and gives each sample that it takes the two
// continuous health tests of SP 800-90B, section 4.4. A failure stands until reset.
module noise_collector
  import warden_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_i,
  input  logic       valid_i,
  input  logic       noise_i,

  input  logic       wanted_i,  // Samples are taken only while this holds, so all are fresh.
  output logic       ready_o,
  input  logic       take_i,
  output logic [7:0] byte_o,    // A cycle after take_i.
  output logic       failed_o
);

  typedef logic [$clog2(NoiseWindow)-1:0] place_t;

  logic [$clog2(RepetitionCutoff+1)-1:0] run_q;
  logic [$bits(place_t):0] alike_q;
  place_t     place_q;
  logic [7:0] bits_q;
  logic       sample, wanted_q, full_q, taken_q, last_q, first_q;

  assign sample = valid_i && wanted_q && !full_q;
  assign byte_o = taken_q ? bits_q : '0;

  always_ff @(posedge clk_i) begin
    wanted_q <= wanted_i;
    taken_q  <= take_i;
    ready_o  <= full_q && !take_i && !taken_q;
    if (taken_q) {full_q, bits_q} <= '0;

    if (sample) begin
      bits_q  <= {bits_q[6:0], noise_i};
      full_q  <= &place_q[2:0];
      place_q <= place_q + 1'b1;

      // The repetition count test: the same value, too many times running.
      last_q <= noise_i;
      run_q  <= noise_i == last_q ? run_q + 1'b1 : 1;

      // The adaptive proportion test: a window's first value, too often in that window.
      if (place_q == '0) first_q <= noise_i;
      alike_q <= place_q == '0 ? 1 : alike_q + $bits(alike_q)'(noise_i == first_q);
    end

    if (32'(run_q) == RepetitionCutoff || 32'(alike_q) == ProportionCutoff) failed_o <= 1'b1;
    if (rst_i) {full_q, failed_o, bits_q, place_q, run_q, alike_q, last_q, first_q} <= '0;
  end

endmodule
