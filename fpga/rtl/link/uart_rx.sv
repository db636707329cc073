// UART receiver, 8N1. A byte stays on offer until it is taken. One that arrives meanwhile is lost,
// and so is one without its stop bit. data_o is zero when not valid.
module uart_rx #(
  parameter int unsigned ClockHz = 12_000_000,
  parameter int unsigned Baud    = 3_000_000
) (
  input  logic       clk_i,
  input  logic       rst_i,
  input  logic       rx_i,  // Asynchronous.
  output logic       valid_o,
  input  logic       ready_i,
  output logic [7:0] data_o
);

  localparam logic [3:0] StartBit = 10, StopBit = 1;

  logic       metastable_q, level_q, previous_q;
  logic [3:0] bits_left_q;  // 0 … 10
  logic [7:0] shift_q;
  logic       idle, tick;

  assign idle = bits_left_q == '0;

  bit_timer #(.ClockHz(ClockHz), .Baud(Baud)) u_timer (.clk_i, .restart_i(idle), .tick_o(tick));

  always_ff @(posedge clk_i) begin
    {previous_q, level_q, metastable_q} <= {level_q, metastable_q, rx_i};
    if (ready_i) {valid_o, data_o} <= '0;

    if (idle) begin
      shift_q <= '0;
      // An edge, not a level: a receiver that is out of step then recovers on a run of zeros.
      if (previous_q && !level_q) bits_left_q <= StartBit;
    end else if (tick) begin
      shift_q     <= {level_q, shift_q[7:1]};
      bits_left_q <= bits_left_q - 1'b1;
      if (bits_left_q == StartBit && level_q) bits_left_q <= '0;  // Only a glitch.
      if (bits_left_q == StopBit && level_q && !valid_o) {valid_o, data_o} <= {1'b1, shift_q};
    end

    if (rst_i) {bits_left_q, valid_o, data_o} <= '0;
  end

`ifdef FORMAL
  logic [8:0] f_samples_q;  // The line at the last nine ticks, the oldest in bit 0.
  logic       f_waiting_q, f_due_q;
  logic [7:0] f_data_q;

  always_ff @(posedge clk_i) begin
    if (tick && !idle) f_samples_q <= {level_q, f_samples_q[8:1]};
    f_waiting_q <= !rst_i && valid_o && !ready_i;
    f_due_q     <= !rst_i && !valid_o && tick && bits_left_q == StopBit && level_q;
    f_data_q    <= data_o;
  end

  logic f_was_reset_q = 1'b0;
  always_ff @(posedge clk_i) if (rst_i) f_was_reset_q <= 1'b1;

  always_comb if (f_was_reset_q) begin
    offer_stands : assert (!f_waiting_q || valid_o && data_o == f_data_q);
    offers_each_byte_once : assert (valid_o == (f_waiting_q || f_due_q));
    offers_what_it_sampled : assert (!f_due_q || {1'b1, data_o} == f_samples_q);
    zero_when_not_valid : assert (valid_o || data_o == '0);
    assert (bits_left_q <= StartBit);
    if (!idle) assert ((shift_q ^ f_samples_q[8:1]) >> (bits_left_q - 1'b1) == '0);
  end
`endif

endmodule
