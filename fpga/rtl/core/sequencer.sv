// Issues one instruction a cycle from the ROM, and never waits for a unit. Jumps have two delay
// slots.
//
// Each word's parity covers its address, and the program counter carries a parity bit of its own.
// So one flipped bit in the ROM, the counter, the return address or the instruction register is
// seen as that instruction issues. The command then fails, and goes straight to the cleanup, which
// also runs after reset.
//
// Only a research build defines RESEARCH. In any other, nothing can write the ROM.
module sequencer
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

`ifdef RESEARCH
    input logic    load_i,
    input record_t record_i,
    input logic    dividing_i,  // OpWait lasts until this is low
`endif

    output logic        ready_o,
    input  logic        start_i,
    input  logic [ 7:0] opcode_i,
    input  logic [15:0] length_i,
    output logic        done_o,
    output logic [ 7:0] status_o,  // zero, which is no status, unless done_o

    input  logic                           zero_i,
    input  logic                           below_i,
    output instruction_t                   instruction_o,
    output logic         [CounterBits-1:0] counter_o
);

  // Two bits apart, so that one flip gives no other state.
  typedef enum logic [2:0] {
    Idle       = 3'b000,
    Scrubbing  = 3'b011,
    Commanding = 3'b101
  } state_e;

  typedef struct packed {
    logic [RomBits-1:0] address;
    logic parity;
  } pointer_t;

  function automatic pointer_t pointer(logic [RomBits-1:0] address);
    return {address, ^address};
  endfunction

  logic [$bits(instruction_t):0] rom[2**RomBits];
  initial $readmemh("program.hex", rom);

  (* fsm_encoding = "none" *) logic [$bits(state_e)-1:0] state_q;
  pointer_t pc_d, pc_q, next, return_q;
  logic [$bits(instruction_t):0] fetched_q;
  instruction_t ir_q;
  logic fetched_valid_q, fetched_parity_q, ir_parity_q, fault_q;
  logic [7:0] status_q;
  logic intact, jumps, holds, count_down, finish, flush, pause;

  assign instruction_o = ir_q;
  assign ready_o = state_q == Idle;
  assign next = pointer(pc_q.address + 1'b1);
  assign intact = ^ir_q == ir_parity_q;
  assign count_down = ir_q.op == OpCountDown || (ir_q.op == OpJump && ir_q.mode == IfCounting);
  assign finish = ir_q.op == OpFinish && intact && !fault_q;
  assign flush = rst_i || fault_q || ready_o;

  if (Pauses) begin : g_pauses
    logic [NumberBits-1:0] paused_q;
`ifdef RESEARCH
    always_ff @(posedge clk_i) if (load_i) rom[record_i.address] <= record_i.word;
    assign pause = (ir_q.op == OpWait ? dividing_i : ir_q.op == OpNop && paused_q != ir_q.number)
        && !flush;
`else
    assign pause = ir_q.op == OpNop && paused_q != ir_q.number && !flush;
`endif
    always_ff @(posedge clk_i) paused_q <= pause ? paused_q + 1'b1 : '0;
  end else begin : g_no_pauses
    assign pause = 1'b0;
  end

  always_comb begin
    case (ir_q.mode)
      IfAlways:   jumps = 1'b1;
      IfOpcodeIs: jumps = opcode_i == ir_q.b;
      IfFailed:   jumps = status_q != CoreOk;
      IfCounting: jumps = counter_o != '0;
      IfIsZero:   jumps = zero_i;
      IfNotZero:  jumps = !zero_i;
      IfBelow:    jumps = below_i;
      default:    jumps = 1'b0;
    endcase

    // These two would be too slow on the way to the program counter, so no jump may test them.
    case (ir_q.mode)
      IfLengthIs:      holds = length_i == 16'(ir_q.number);
      IfLengthReaches: holds = length_i >= 16'(ir_q.number);
      default:         holds = jumps;
    endcase

    pc_d = next;
    if (ir_q.op == OpCall || (ir_q.op == OpJump && jumps)) pc_d = pointer(RomBits'(ir_q.number));
    if (ir_q.op == OpReturn) pc_d = return_q;
    if (ready_o) pc_d = pointer(RomBits'(CommandVector));
    if (rst_i || fault_q) pc_d = pointer(RomBits'(CleanupVector));
  end

  always_ff @(posedge clk_i) begin
    if (!pause) begin
      pc_q             <= pc_d;
      fetched_q        <= rom[pc_q.address];
      fetched_parity_q <= pc_q.parity;
      fetched_valid_q  <= !flush;
      ir_q             <= fetched_valid_q && !flush ? fetched_q[$bits(instruction_t):1] : '0;
      ir_parity_q      <= fetched_valid_q && !flush && (fetched_q[0] ^ fetched_parity_q);
    end
    fault_q <= !flush && (!intact || !(state_q inside {Scrubbing, Commanding})
        || (ir_q.op == OpCountDown && counter_o == '0));

    if (ir_q.op == OpCall) return_q <= next;

    if (ir_q.op == OpCount) counter_o <= CounterBits'(ir_q.number);
    else if (count_down && counter_o != '0) counter_o <= counter_o - 1'b1;

    if (fault_q) status_q <= CoreFault;
    else if (ready_o) status_q <= CoreOk;
    else if (ir_q.op == OpRequire && !holds && status_q == CoreOk) status_q <= ir_q.b;

    if (rst_i) state_q <= Scrubbing;
    else if (start_i || (fault_q && state_q != Scrubbing)) state_q <= Commanding;
    else if (finish) state_q <= Idle;

    done_o   <= !rst_i && finish && state_q != Scrubbing;
    status_o <= finish ? status_q : '0;
  end

endmodule
