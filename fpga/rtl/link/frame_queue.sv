// A queue of frame buffers in block RAM. The producer fills the newest in any order and pushes it;
// the consumer reads the oldest in any order and pops it.
//
// - A buffer is wiped whole after a pop, and after reset, before it is offered again.
// - A word is `good` only if it was written since that wipe, and its parity holds. The parity is
//   taken in the cycle of the write, and covers the address.
// - A flipped pointer would mix good words of two frames, so each carries parity too. alarm_o
//   follows in the next cycle, and must reset the queue, the producer and the consumer.
module frame_queue
  import link_pkg::*;
  import buffer_pkg::*;
(
  input  logic     clk_i,
  input  logic     rst_i,

  output logic     space_o,    // Without it, writes and pushes are ignored.
  input  write_t   write_i,    // Can be read back two cycles later.
  input  logic     push_i,

  output logic     filled_o,   // Without it, reads are not good and pops are ignored.
  input  read_t    read_i,
  output fetched_t fetched_o,  // Two cycles after read_i. Its data is zero for no read.
  input  logic     pop_i,

  output logic     busy_o,     // Some buffer is filled, or not yet wiped.
  output logic     alarm_o
);

  if (QueueDepth < 2 || QueueDepth != 1 << $clog2(QueueDepth)) begin : gen_bad_parameter
    $fatal(1, "QueueDepth must be a power of two, and at least 2");
  end

  typedef logic [$clog2(QueueDepth)-1:0] slot_t;

  // Equal slots mean empty on the same lap, and full on different ones.
  typedef struct packed {
    logic  parity;
    logic  lap;
    slot_t slot;
  } pointer_t;

  typedef struct packed {
    slot_t slot;
    addr_t addr;
  } place_t;

  typedef struct packed {
    logic  written;
    logic  parity;
    word_t data;
  } stored_t;

  localparam pointer_t OneLap = '{parity: 1'b1, lap: 1'b1, slot: '0};

  function automatic pointer_t advance(logic lap, slot_t slot);
    logic [$bits(slot_t):0] next = {lap, slot} + 1'b1;
    return {^next, next};
  endfunction

  // In ring order: wipe_q <= oldest_q <= newest_q <= wipe_q + QueueDepth.
  pointer_t wipe_q, oldest_q, newest_q;
  addr_t    wipe_addr_q;
  logic     writing, wiping;

  assign space_o  = newest_q != (wipe_q ^ OneLap);
  assign filled_o = oldest_q != newest_q;
  assign busy_o   = wipe_q != newest_q;
  assign writing  = write_i.valid && space_o;
  assign wiping   = wipe_q != oldest_q && !write_i.valid;  // In the write port's spare cycles.

  always_ff @(posedge clk_i) begin
    if (push_i && space_o) newest_q <= advance(newest_q.lap, newest_q.slot);
    if (pop_i && filled_o) oldest_q <= advance(oldest_q.lap, oldest_q.slot);
    if (wiping) wipe_addr_q <= wipe_addr_q + 1'b1;
    if (wiping && &wipe_addr_q) wipe_q <= advance(wipe_q.lap, wipe_q.slot);
    alarm_o <= ^wipe_q || ^oldest_q || ^newest_q;

    if (rst_i) {wipe_q, wipe_addr_q, alarm_o} <= '0;
    if (rst_i) {oldest_q, newest_q} <= {2{OneLap}};
  end

  // No word is read for use in the cycle in which it is written.
  (* no_rw_check *) stored_t ram[2 ** $bits(place_t)];

  logic    store_q;
  place_t  store_place_q;
  stored_t store_word_q;

  always_ff @(posedge clk_i) begin
    store_q <= writing || wiping;
    if (write_i.valid) begin
      store_place_q <= '{slot: newest_q.slot, addr: write_i.addr};
      store_word_q  <= '{written: 1'b1, parity: ^{newest_q.slot, write_i.addr, write_i.data},
                         data: write_i.data};
    end else begin
      store_place_q <= '{slot: wipe_q.slot, addr: wipe_addr_q};
      store_word_q  <= '0;
    end
    if (store_q) ram[store_place_q] <= store_word_q;
  end

  logic    loading_q;
  place_t  load_place, loading_place_q, loaded_place_q;
  stored_t ram_output_q, loaded_q;

  assign load_place = '{slot: oldest_q.slot, addr: read_i.addr};

  always_ff @(posedge clk_i) begin
    ram_output_q    <= ram[load_place];
    loading_q       <= read_i.valid && filled_o;
    loading_place_q <= load_place;

    loaded_q        <= loading_q ? ram_output_q : '0;
    loaded_place_q  <= loading_place_q;
  end

  assign fetched_o = '{
    good: loaded_q.written && loaded_q.parity == ^{loaded_place_q, loaded_q.data},
    addr: loaded_place_q.addr,
    data: loaded_q.data
  };

`ifdef FORMAL
  // One place in the RAM, which the solver picks, and what was put there since its buffer was popped.
  place_t      f_place_q;
  logic        f_written_q, f_had_space_q;
  word_t       f_data_q;
  read_t [1:0] f_read_q;
  stored_t     f_stored;
  logic        f_unwiped;

  // Distances round the ring, from the buffer that is next to be wiped.
  logic [$bits(slot_t):0] f_oldest, f_newest;
  slot_t                  f_slot;

  assign f_oldest  = {oldest_q.lap, oldest_q.slot} - {wipe_q.lap, wipe_q.slot};
  assign f_newest  = {newest_q.lap, newest_q.slot} - {wipe_q.lap, wipe_q.slot};
  assign f_slot    = f_place_q.slot - wipe_q.slot;
  assign f_unwiped = f_slot < f_oldest && (f_slot != '0 || f_place_q.addr >= wipe_addr_q);
  assign f_stored  = store_q && store_place_q == f_place_q ? store_word_q : ram[f_place_q];

  always_ff @(posedge clk_i) begin
    f_place_q     <= f_place_q;
    f_had_space_q <= !rst_i && space_o && !push_i;
    f_read_q      <= rst_i ? '0 : {f_read_q[0], read_i};
    if (writing && {newest_q.slot, write_i.addr} == f_place_q)
      {f_written_q, f_data_q} <= {1'b1, write_i.data};
    if (rst_i || pop_i && filled_o && oldest_q.slot == f_place_q.slot) f_written_q <= 1'b0;
  end

  logic f_was_reset_q = 1'b0;
  always_ff @(posedge clk_i) if (rst_i) f_was_reset_q <= 1'b1;

  always_comb if (f_was_reset_q) begin
    never_overruns : assert (f_oldest <= f_newest && f_newest <= QueueDepth);
    space_stays_until_pushed : assert (!f_had_space_q || space_o);
    no_false_alarm : assert (!alarm_o && !(^wipe_q) && !(^oldest_q) && !(^newest_q));
    answers_the_address_asked : assert (!f_read_q[1].valid || fetched_o.addr == f_read_q[1].addr);
    if (f_written_q)
      keeps_what_was_written : assert (f_stored == {1'b1, ^{f_place_q, f_data_q}, f_data_q});
    else if (!f_unwiped) holds_nothing_else : assert (f_stored == '0);

    assert (f_oldest != '0 || wipe_addr_q == '0);
    assert (!f_written_q || f_slot >= f_oldest && f_slot <= f_newest);
  end
`endif

endmodule
