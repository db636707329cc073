// Poly1305's h ← (h + block + 2^128) r mod 2^130 - 5 (RFC 8439), for whole blocks, in 38 cycles each
// and with no DSP block. The program does the last reduction, and adds s.
//
// The sum meets r four bits at a time, lowest first. The product's low 130 bits fall out of the
// accumulator into `low_q`, and the rest is `high_q`. It is reduced only as the next sum is formed:
// h = low + 5 high, which is below 2p.
//
// Each byte is announced by take_i while ready_o, and comes four cycles later. While idle_o,
// sum_o gives two bytes of the little-endian low + 2^130 high a cycle after their address. That
// is all of it if r was 1 for the last block.
module poly1305 (
  input  logic        clk_i,
  input  logic        clear_i,      // Forgets r and h.
  input  logic        write_key_i,  // The 16 bytes of r.
  input  logic [7:0]  key_i,
  output logic        ready_o,
  input  logic        take_i,
  input  logic        write_i,
  input  logic [7:0]  data_i,
  output logic        idle_o,
  input  logic [3:0]  address_i,
  output logic [15:0] sum_o
);

  localparam int Depth = 4;         // Steps from a digit of the sum to its digit of the product.
  localparam int Tail = 1 + Depth;  // Steps after a block's own: one for 2^128, and those.
  localparam int Lag = 5;           // From take_i to its first step.

  logic [3:0]      taken_q, arrived_q;
  logic [Tail+1:0] ending_q;
  logic [Lag+Tail+1:0] resting_q;
  logic [7:0]      nibbles_q;
  logic            clear_q, second_q, step_q, split_q;

  assign idle_o = !resting_q[0];

  always_ff @(posedge clk_i) begin
    clear_q <= clear_i;

    if (take_i) taken_q <= taken_q + 1'b1;
    resting_q <= (take_i && &taken_q) ? '1 : resting_q >> 1;
    ready_o   <= !take_i && !resting_q[Lag+1];

    if (write_i) arrived_q <= arrived_q + 1'b1;
    second_q  <= write_i;
    ending_q  <= {ending_q[Tail:0], write_i && &arrived_q};
    nibbles_q <= write_i ? data_i : {4'b0, nibbles_q[7:4]} | 8'(ending_q[1]);
    step_q    <= write_i || second_q || |ending_q[Tail:1];
    split_q   <= ending_q[Tail+1];

    if (clear_q) {taken_q, arrived_q, resting_q, ending_q, nibbles_q, second_q, step_q, split_q} <= '0;
  end

  logic [15:0][7:0] key_q;
  logic [3:0][31:0] r, partial_q;
  logic [131:0]     low_q;
  logic [127:0]     high_q, accumulator_q;
  logic [3:0]       digit_q;
  logic [2:0]       carry_q;

  // Clamping leaves each word of r four bits short, so its product with a digit needs no carry.
  assign r = key_q & 128'h0ffffffc_0ffffffc_0ffffffc_0fffffff;

  for (genvar i = 0; i < 4; i++) begin : g_word
    logic [1:0][29:0] pairs_q;

    always_ff @(posedge clk_i) begin
      if (step_q) begin
        for (int j = 0; j < 2; j++)
          pairs_q[j] <= 30'(digit_q[2*j] ? r[i] : '0) + 30'(digit_q[2*j+1] ? r[i] << 1 : '0);
        partial_q[i] <= 32'(pairs_q[0]) + {pairs_q[1], 2'b0};
      end
      if (clear_q) {pairs_q, partial_q[i]} <= '0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (write_key_i) key_q <= {key_i, key_q[15:1]};
    if (step_q) begin
      {carry_q, digit_q} <= 7'(low_q[3:0]) + 7'(nibbles_q[3:0]) + 7'(carry_q)
          + 7'(high_q[3:0]) + 7'({high_q[3:0], 2'b0});
      accumulator_q <= (accumulator_q >> 4) + partial_q;
      low_q         <= {accumulator_q[3:0], low_q[131:4]};
      high_q        <= high_q >> 4;
    end
    if (split_q) {accumulator_q, high_q, low_q[131:130]} <= {130'b0, accumulator_q[123:0], low_q[131:130], 2'b0};
    if (clear_q) {key_q, low_q, high_q, accumulator_q, digit_q, carry_q} <= '0;
  end

  logic [15:0][1:0][7:0] sum;

  assign sum = 256'({high_q[1:0], low_q[129:0]});
  always_ff @(posedge clk_i) sum_o <= {sum[address_i][0], sum[address_i][1]};

endmodule
