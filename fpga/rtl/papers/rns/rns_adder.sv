// a + b, or a - b + modulus_i, in a residue number system, in two cycles. Nothing is reduced modulo
// the prime: modulus_i is a multiple of it, in RNS, that keeps a difference from being negative.
module rns_adder #(
    parameter int                    ChannelBits = 54,
    parameter int                    Channels    = 5,
    parameter logic [8*Channels-1:0] Exponents   = 40'h0e08060200  // a byte for each channel
) (
    input  logic                                   clk_i,
    input  logic                                   rst_i,
    input  logic                                   start_i,
    input  logic                                   subtract_i,
    input  logic [2*Channels-1:0][ChannelBits-1:0] a_i,
    input  logic [2*Channels-1:0][ChannelBits-1:0] b_i,
    input  logic [2*Channels-1:0][ChannelBits-1:0] modulus_i,
    output logic [2*Channels-1:0][ChannelBits-1:0] result_o,
    output logic                                   done_o
);

  typedef logic [ChannelBits:0] sum_t;

  logic subtract_q, started_q;

  for (genvar i = 0; i < 2 * Channels; i++) begin : g_residue
    localparam int Exponent = int'(Exponents[8*(i%Channels)+:8]);
    localparam sum_t Modulus = sum_t'(rns_pkg::modulus(ChannelBits, Exponent, i >= Channels));

    logic [ChannelBits-1:0] sum, sum_q, biased;

    reduce_once #(
        .Width(ChannelBits)
    ) u_sum (
        .value_i  (sum_t'(a_i[i]) + (subtract_i ? Modulus - sum_t'(b_i[i]) : sum_t'(b_i[i]))),
        .modulus_i(Modulus),
        .residue_o(sum)
    );

    reduce_once #(
        .Width(ChannelBits)
    ) u_bias (
        .value_i  (sum_t'(sum_q) + (subtract_q ? sum_t'(modulus_i[i]) : '0)),
        .modulus_i(Modulus),
        .residue_o(biased)
    );

    always_ff @(posedge clk_i) begin
      if (start_i) sum_q <= sum;
      result_o[i] <= biased;
    end
  end

  always_ff @(posedge clk_i) begin
    if (start_i) subtract_q <= subtract_i;
    started_q <= !rst_i && start_i;
    done_o    <= !rst_i && started_q;
  end

endmodule
