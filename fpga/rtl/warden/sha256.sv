// SHA-256 (FIPS 180-4) of up to 1,023 bytes, padding included in the unit. A round takes two
// cycles, and a block 133 once its last byte has come.
//
// Each byte is announced by take_i while ready_o, and may come any fixed time later. Once ready_o is
// back after finish_i, digest_o gives a word of the digest a cycle after its address.
module sha256
  import warden_pkg::*;
(
  input  logic        clk_i,
  input  logic        clear_i,   // Starts a message, and forgets all of the last.
  output logic        ready_o,
  input  logic        take_i,
  input  logic        write_i,
  input  logic [7:0]  data_i,
  input  logic        finish_i,  // After the last byte has come.
  input  logic [3:0]  address_i,
  output logic [15:0] digest_o
);

  typedef logic [31:0] word_t;

  function automatic word_t rotr(word_t x, int bits);
    return x >> bits | x << 32 - bits;
  endfunction

  logic       clear_q;
  logic [9:0] length_q;    // Of the message.
  logic [5:0] place_q;     // In the block, of the next byte.
  logic [5:0] round_q;
  logic [2:0] adding_q;    // Counts off the four steps that add the block's result to the hash.
  logic       full_q, padding_q, marked_q, fits_q;
  logic       first_q, second_q, add_q, byte_valid_q, word_valid_q;
  logic [7:0] byte_q, pad;
  logic       pads, block_done;

  assign pads       = padding_q && !full_q;
  assign block_done = adding_q == 3'd1;

  // A one bit, zeros, and the length in bits at the end of the first block with room for it.
  always_comb begin
    pad = marked_q ? '0 : 8'h80;
    if (fits_q && place_q == 6'd62) pad = 8'(length_q >> 5);
    if (fits_q && place_q == 6'd63) pad = 8'(length_q << 3);
  end

  logic [5:0] taken_q, arrived_q;
  logic       resume_q;

  always_ff @(posedge clk_i) begin
    resume_q <= block_done && (fits_q || !padding_q) && !finish_i && !clear_i && !clear_q;
    if (take_i) taken_q <= taken_q + 1'b1;
    if (resume_q) ready_o <= 1'b1;
    if ((take_i && &taken_q) || finish_i) ready_o <= 1'b0;
    if (clear_i) {ready_o, taken_q} <= {1'b1, 6'b0};
  end

  always_ff @(posedge clk_i) begin
    clear_q <= clear_i;

    if (write_i) length_q <= length_q + 1'b1;
    if (write_i || pads) begin
      place_q <= place_q + 1'b1;
      full_q  <= &place_q;
    end
    if (finish_i) padding_q <= 1'b1;
    if (pads) marked_q <= 1'b1;
    if (pads && place_q == 6'd55) fits_q <= 1'b1;

    byte_valid_q <= write_i || pads;
    byte_q       <= write_i ? data_i : pad;
    if (byte_valid_q) arrived_q <= arrived_q + 1'b1;
    word_valid_q <= byte_valid_q && &arrived_q[1:0];

    first_q  <= (word_valid_q && arrived_q == '0) || (second_q && round_q != '0);
    second_q <= first_q;
    if (first_q) round_q <= round_q + 1'b1;
    if (second_q && round_q == '0) adding_q <= 3'd4;
    else if (add_q) adding_q <= adding_q - 1'b1;
    add_q <= (second_q && round_q == '0) || (add_q && !block_done);
    if (block_done) full_q <= 1'b0;
    if (block_done && fits_q) padding_q <= 1'b0;

    if (clear_q) begin
      {length_q, place_q, arrived_q, round_q, adding_q, byte_q} <= '0;
      {full_q, padding_q, marked_q, fits_q}                     <= '0;
      {first_q, second_q, add_q, byte_valid_q, word_valid_q}    <= '0;
    end
  end

  // The message schedule: w_q[0] is this round's word.
  word_t [15:0] w_q;
  word_t        gathered_q, sigmas_q, constant_q;

  always_ff @(posedge clk_i) begin
    if (byte_valid_q) gathered_q <= {gathered_q[23:0], byte_q};
    sigmas_q <= (rotr(w_q[1], 7) ^ rotr(w_q[1], 18) ^ w_q[1] >> 3)
        + (rotr(w_q[14], 17) ^ rotr(w_q[14], 19) ^ w_q[14] >> 10);
    if (word_valid_q || second_q)
      w_q <= {word_valid_q ? gathered_q : sigmas_q + w_q[9] + w_q[0], w_q[15:1]};
    constant_q <= Sha256Constants[round_q];
    if (clear_q) {w_q, gathered_q} <= '0;
  end

  // Both halves of the working variables shift by a word in a round. Four more shifts bring each
  // past one adder, beside the hash's own halves, and leave the sum in both.
  word_t [7:0] hash_q, working_q;
  word_t       a, b, c, d, e, f, g, h, from_h_q, from_e_q, from_a_q, upper_sum, lower_sum;

  assign {a, b, c, d, e, f, g, h} = working_q;
  assign upper_sum = hash_q[4] + d;
  assign lower_sum = hash_q[0] + h;

  always_ff @(posedge clk_i) begin
    from_h_q <= h + constant_q + w_q[0];
    from_e_q <= (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + (e & f | ~e & g);
    from_a_q <= (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + (a & b | a & c | b & c);
    if (second_q || add_q) begin
      working_q <= {add_q ? upper_sum : from_h_q + from_e_q + from_a_q, a, b, c,
                    add_q ? lower_sum : from_h_q + from_e_q + d, e, f, g};
    end
    if (add_q) hash_q <= {upper_sum, hash_q[7:5], lower_sum, hash_q[3:1]};
    if (clear_q) {hash_q, working_q} <= {2{Sha256Start}};
  end

  logic [15:0][15:0] digest;

  assign digest = hash_q;
  always_ff @(posedge clk_i) digest_o <= digest[4'd15-address_i];

endmodule
