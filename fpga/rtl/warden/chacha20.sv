// ChaCha20's keystream as RFC 8439's AEAD uses it: 32 bytes of block 0, which key the MAC, then
// whole blocks. All four columns take a quarter of their quarter-round each cycle, so a block takes
// 82 cycles; the next starts as soon as the last byte of one is taken.
module chacha20 (
  input  logic       clk_i,
  input  logic       clear_i,  // Forgets the key and the state.
  input  logic       write_i,  // The key's 32 bytes, then the nonce's 12.
  input  logic [7:0] data_i,
  input  logic       start_i,
  output logic       ready_o,
  input  logic       take_i,
  output logic [7:0] byte_o    // Three cycles after take_i.
);

  typedef logic [31:0] word_t;
  typedef word_t [3:0] row_t;

  localparam row_t Sigma = "k etyb-23 dnapxe";  // Little-endian, like all else here.
  localparam int Steps = 20 * 4;

  function automatic word_t rotl(word_t x, int bits);
    return x << bits | x >> 32 - bits;
  endfunction

  // Brings each word so many columns down.
  function automatic row_t turned(row_t row, int columns);
    return row >> 32 * columns | row << 32 * (4 - columns);
  endfunction

  logic [43:0][7:0] input_q;
  logic [2:0]       block_q;  // No message is longer than four.
  logic [5:0]       next_q, place_q;
  logic [6:0]       step_q;
  logic             clear_q, load_q, change_q;
  logic             whole_q, spent_q, computed_q;
  logic             last;

  assign last = &next_q[4:0] && (next_q[5] || !whole_q);

  always_ff @(posedge clk_i) begin
    spent_q <= take_i && last;
    if (computed_q) ready_o <= 1'b1;
    if (take_i) next_q <= last ? '0 : next_q + 1'b1;
    if (take_i && last) {ready_o, whole_q} <= 2'b01;
    if (clear_q) {ready_o, whole_q, next_q, spent_q} <= '0;
  end

  always_ff @(posedge clk_i) begin
    clear_q <= clear_i;
    if (write_i) input_q <= {data_i, input_q[43:1]};

    load_q     <= start_i || spent_q;
    change_q   <= start_i || spent_q || load_q || (change_q && step_q != 7'(Steps - 1));
    step_q     <= change_q && !load_q ? step_q + 1'b1 : '0;
    computed_q <= change_q && step_q == 7'(Steps - 2);
    if (spent_q) block_q <= block_q + 1'b1;

    if (clear_q) {input_q, block_q, computed_q, load_q, change_q} <= '0;
  end

  row_t [3:0] start, state_q;
  row_t       a, b, c, d, sum, mixed, rotated;

  assign start = {input_q[43:32], 32'(block_q), input_q[31:0], Sigma};
  assign {d, c, b, a} = state_q;

  for (genvar i = 0; i < 4; i++) begin : g_column
    assign sum[i]   = a[i] + b[i];
    assign mixed[i] = d[i] ^ sum[i];
    always_comb begin
      case (step_q[1:0])
        2'd0:    rotated[i] = rotl(mixed[i], 16);
        2'd1:    rotated[i] = rotl(mixed[i], 12);
        2'd2:    rotated[i] = rotl(mixed[i], 8);
        default: rotated[i] = rotl(mixed[i], 7);
      endcase
    end
  end

  // Every step is a += b, d = (d ^ a) <<< n, since the rows change places after each. After four,
  // the others turn against row b, to make columns of the diagonals or to undo that.
  always_ff @(posedge clk_i) begin
    if (change_q) begin
      if (load_q) state_q <= start;
      else if (step_q[1:0] != 2'd3) state_q <= {b, sum, rotated, c};
      else if (!step_q[2]) state_q <= {turned(b, 2), turned(sum, 1), rotated, turned(c, 3)};
      else state_q <= {turned(b, 2), turned(sum, 3), rotated, turned(c, 1)};
    end
    if (clear_q) state_q <= '0;
  end

  // The starting state is added on the way out, a byte at a time.
  word_t [15:0]    start_words, state_words;
  logic [3:0][7:0] start_word_q, state_word_q;
  logic [1:0]      byte_q, taken_q;
  logic            carry_q;

  assign start_words = start;
  assign state_words = state_q;

  always_ff @(posedge clk_i) begin
    place_q <= next_q;
    taken_q <= {taken_q[0], take_i};

    start_word_q <= start_words[place_q[5:2]];
    state_word_q <= state_words[place_q[5:2]];
    byte_q       <= place_q[1:0];

    if (taken_q[1]) begin
      {carry_q, byte_o} <= 9'(start_word_q[byte_q]) + 9'(state_word_q[byte_q]) + 9'(carry_q);
      if (&byte_q) carry_q <= 1'b0;
    end
    if (clear_q) {carry_q, byte_o} <= '0;
  end

endmodule
