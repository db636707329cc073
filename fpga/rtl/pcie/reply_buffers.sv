// Gathers a stream of bytes into buffers, which the host reads and releases in order.
//
// - A buffer is handed over when the stream pauses or the buffer is full. It then usually holds one
//   frame, but nothing relies on that.
// - A buffer reads as zero, and so does its length, unless it is the host's.
// - A buffer is wiped whole after its release, and all are after restart_i.
module reply_buffers
  import pcie_pkg::*;
(
  input  logic          clk_i,
  input  logic          restart_i,
  output logic          busy_o,

  input  logic          valid_i,
  output logic          ready_o,
  input  logic [7:0]    data_i,

  output count_t        filled_o,
  input  buffer_place_t place_i,
  output logic [31:0]   word_o,     // Both are for the last cycle's place_i.
  output logic [31:0]   length_o,
  input  logic          release_i,
  input  count_t        number_i    // A release counts only if this is the next.
);

  typedef logic [$clog2(BufferBytes):0] length_t;  // 0 to BufferBytes.

  // In ring order: wiped_q <= released_q <= filled_o <= wiped_q + Slots.
  count_t                         wiped_q, released_q;
  logic [$bits(place_i.word)-1:0] wipe_word_q;
  length_t                        gathered_q, lengths_q[Slots], length_q;
  logic [2:0]                     quiet_q;  // Within a frame, the link pauses for three cycles.
  logic                           wiping, full, taken, closing;

  assign wiping  = wiped_q != released_q;
  assign full    = gathered_q == length_t'(BufferBytes);
  assign ready_o = !wiping && !full && filled_o - wiped_q != count_t'(Slots);
  assign taken   = valid_i && ready_o;
  assign closing = full || gathered_q != '0 && &quiet_q && !valid_i;
  assign busy_o  = wiping || gathered_q != '0;

  always_ff @(posedge clk_i) begin
    quiet_q <= valid_i ? '0 : quiet_q + 1'b1;
    if (taken) gathered_q <= gathered_q + 1'b1;
    if (closing) begin
      lengths_q[slot_t'(filled_o)] <= gathered_q;
      {filled_o, gathered_q} <= {filled_o + 1'b1, length_t'(0)};
    end
    if (release_i && number_i == released_q + 1'b1 && released_q != filled_o) released_q <= number_i;
    if (wiping) wipe_word_q <= wipe_word_q + 1'b1;
    if (wiping && &wipe_word_q) wiped_q <= wiped_q + 1'b1;

    if (restart_i) begin
      {filled_o, released_q, gathered_q, wipe_word_q, quiet_q} <= '0;
      wiped_q <= -count_t'(Slots);
    end
  end

  // No word is read for use in the cycle in which it is written.
  (* no_rw_check *) logic [31:0] ram[2 ** $bits(buffer_place_t)];

  buffer_place_t store_place;
  logic [31:0]   fetched_q;
  logic          hosts_q;
  slot_t         age;  // Of the buffer read: 0 for the next to be released.

  assign store_place = wiping ? {slot_t'(wiped_q), wipe_word_q}
                              : {slot_t'(filled_o), gathered_q[2+:$bits(wipe_word_q)]};
  assign age         = place_i.slot - slot_t'(released_q);

  always_ff @(posedge clk_i) begin
    for (int lane = 0; lane < 4; lane++) begin
      if (wiping || taken && gathered_q[1:0] == 2'(lane))
        ram[store_place][8*lane+:8] <= wiping ? '0 : data_i;
    end
    fetched_q <= ram[place_i];
    length_q  <= lengths_q[place_i.slot];
    hosts_q   <= count_t'(age) < filled_o - released_q;
  end

  assign word_o   = hosts_q ? fetched_q : '0;
  assign length_o = hosts_q ? 32'(length_q) : '0;

`ifdef FORMAL
  // One place in the RAM, which the solver picks, and what has been put there since its release.
  buffer_place_t f_place_q, f_asked_q;
  logic [31:0]   f_word_q, f_was_q;
  logic          f_was_reset_q = 1'b0, f_unwiped;
  count_t        f_released, f_filled, f_age;  // Distances from the next buffer to be wiped.

  assign f_released = released_q - wiped_q;
  assign f_filled   = filled_o - wiped_q;
  assign f_age      = count_t'(slot_t'(f_place_q.slot - slot_t'(wiped_q)));
  assign f_unwiped  = f_age < f_released && (f_age != '0 || f_place_q.word >= wipe_word_q);

  always_ff @(posedge clk_i) begin
    f_place_q <= f_place_q;
    f_asked_q <= place_i;
    f_was_q   <= f_age < f_released || f_age >= f_filled ? '0 : f_word_q;
    if (taken && store_place == f_place_q) f_word_q[8*gathered_q[1:0]+:8] <= data_i;
    if (restart_i || f_age < f_released) f_word_q <= '0;
    if (restart_i) f_was_reset_q <= 1'b1;
  end

  logic f_settled_q = 1'b0;
  always_ff @(posedge clk_i) f_settled_q <= f_was_reset_q;

  always_comb if (f_was_reset_q) begin
    never_overruns : assert (f_released <= f_filled && f_filled <= Slots);
    if (!f_unwiped) holds_nothing_from_before : assert (ram[f_place_q] == f_word_q);
    if (f_settled_q && f_asked_q == f_place_q)
      shows_only_the_hosts_buffers : assert (word_o == f_was_q);

    assert (gathered_q <= BufferBytes && (gathered_q == '0 || f_filled < Slots));
    assert (wiping || wipe_word_q == '0);
    if (f_age < f_released && !f_unwiped) assert (f_word_q == '0);
  end
`endif

endmodule
