// Buffers that the host writes and rings, sent on in order as a stream of bytes.
//
// - A buffer is the host's until it is rung, and again once it is counted as taken. Writes to it in
//   between are dropped. Nobody can read it back, and each word is wiped as it leaves.
// - A buffer is sent whole, and then enough zeros to end any frame. So no length is needed, and a
//   frame that is cut short or claims a wrong length takes nothing from the next.
// - After restart_i every buffer is taken once, unsent, whether or not the stream is stalled.
module request_buffers
  import pcie_pkg::*;
(
  input  logic          clk_i,
  input  logic          restart_i,
  output logic          busy_o,

  input  logic          write_i,
  input  buffer_place_t place_i,
  input  logic [31:0]   word_i,
  input  logic          ring_i,
  input  count_t        number_i,  // A ring counts only if this is the next.
  output count_t        taken_o,

  output logic          valid_o,
  input  logic          ready_i,
  output logic [7:0]    data_o     // Zero when not valid.
);

  typedef logic [$bits(place_i.word)-1:0] index_t;
  typedef logic [$clog2(LongestRequest+1)-1:0] zeros_t;

  localparam index_t LastWord = index_t'((LongestRequest - 1) / 4);

  typedef enum logic [1:0] {Fetch, Send, Wipe} state_e;

  state_e          state_q;
  count_t          rung_q, held;
  index_t          word_q;
  logic [1:0]      byte_q;
  logic [3:0][7:0] fetched_q;
  zeros_t          zeros_q;  // Still owed to the stream.
  logic            stale_q;  // The buffers hold what was there before the restart.
  logic            writing, sending;
  slot_t           age;      // Of the buffer written to: 0 for the next to be taken.
  buffer_place_t   oldest;

  assign held    = rung_q - taken_o;
  assign age     = place_i.slot - slot_t'(taken_o);
  assign writing = write_i && count_t'(age) >= held && place_i.word <= LastWord;
  assign oldest  = '{slot: slot_t'(taken_o), word: word_q};

  assign sending = state_q == Send && zeros_q == '0;
  assign valid_o = sending || zeros_q != '0;
  assign data_o  = sending ? fetched_q[byte_q] : '0;
  assign busy_o  = held != '0 || zeros_q != '0;

  // No word is read for use in the cycle in which it is written.
  (* no_rw_check *) logic [31:0] ram[2 ** $bits(buffer_place_t)];

  always_ff @(posedge clk_i) begin
    if (writing || state_q == Wipe) ram[writing ? place_i : oldest] <= writing ? word_i : '0;
    fetched_q <= ram[oldest];
  end

  always_ff @(posedge clk_i) begin
    if (ring_i && number_i == rung_q + 1'b1 && held < count_t'(Slots)) rung_q <= number_i;
    if (zeros_q != '0 && ready_i) zeros_q <= zeros_q - 1'b1;

    case (state_q)
      Fetch: if (held != '0) state_q <= stale_q ? Wipe : Send;
      Send: if (sending && ready_i) begin
        byte_q <= byte_q + 1'b1;
        if (&byte_q) state_q <= Wipe;
      end
      default: if (!writing) begin
        state_q <= Fetch;
        word_q  <= word_q + 1'b1;
        if (word_q == LastWord) begin
          {word_q, taken_o, zeros_q} <= {index_t'(0), taken_o + 1'b1, zeros_t'(LongestRequest)};
          if (&taken_o) stale_q <= 1'b0;
        end
      end
    endcase

    if (restart_i) begin
      state_q <= Fetch;
      {rung_q, word_q, byte_q, zeros_q} <= '0;
      {taken_o, stale_q} <= {-count_t'(Slots), 1'b1};
    end
  end

`ifdef FORMAL
  // One place in the RAM, which the solver picks, and what the host has put there since its wipe.
  buffer_place_t f_place_q;
  logic [31:0]   f_word_q;
  logic          f_was_reset_q = 1'b0, f_passed, f_held, f_unwiped;
  slot_t         f_age;

  assign f_age     = f_place_q.slot - slot_t'(taken_o);
  assign f_passed  = f_age == '0 && f_place_q.word < word_q;
  assign f_held    = count_t'(f_age) < held;
  assign f_unwiped = stale_q && count_t'(f_age) < -taken_o && !f_passed;

  always_ff @(posedge clk_i) begin
    f_place_q <= f_place_q;
    if (write_i && place_i == f_place_q && !f_held) f_word_q <= word_i;
    if (restart_i || f_passed || state_q == Wipe && oldest == f_place_q) f_word_q <= '0;
    if (restart_i) f_was_reset_q <= 1'b1;
  end

  always_comb if (f_was_reset_q && f_place_q.word <= LastWord) begin
    never_overruns : assert (held <= Slots);
    sends_nothing_from_before_a_restart : assert (!stale_q || data_o == '0);
    if (!f_unwiped && !(state_q == Wipe && oldest == f_place_q))
      holds_only_what_the_host_may_write : assert (ram[f_place_q] == f_word_q);
    if (f_passed) wipes_what_has_left : assert (ram[f_place_q] == '0);
    if (sending && oldest == f_place_q)
      sends_what_was_written : assert (data_o == f_word_q[8*byte_q+:8]);

    assert (state_q <= Wipe && word_q <= LastWord);
    assert (held != '0 || state_q == Fetch && word_q == '0);
    if (stale_q) assert (state_q != Send && taken_o != '0 && -taken_o <= held);
    if (f_unwiped) assert (f_word_q == '0);
    if (state_q == Send && oldest == f_place_q) assert (fetched_q == f_word_q);
  end
`endif

endmodule
