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

endmodule
