// Runs the warden's program, one instruction at a time. An instruction on strings issues a byte in
// each cycle that its units are ready, and the next instruction starts when the last is written.
//
//   cycle 0  issue_o; the addresses of a and b are in instruction_o
//         2  the words have come, and a byte is picked from each
//         3  the bytes are combined
//         4  write_o; the address of the result is in instruction_o
module string_sequencer
  import warden_pkg::*;
(
  input  logic         clk_i,
  input  logic         rst_i,
  output instruction_t instruction_o,
  output logic         decode_o,   // The instruction's first cycle.
  output logic         issuing_o,
  input  logic         proceed_i,  // Its units can take a byte.
  input  logic         event_i,    // What it waits for has come.
  output logic         issue_o,
  output logic         combine_o,
  output logic         write_o,
  output signals_t     signals_o,  // For one cycle.
  input  logic [7:0]   length_i,   // For an instruction of variable length.
  input  logic         zero_i,
  input  logic         carry_i
);

  typedef logic [RomBits-1:0] pointer_t;
  typedef enum logic [2:0] {Fetch, Decode, Issue, Drain, Wait, Settle} state_e;

  logic [$bits(instruction_t)-1:0] rom[2**RomBits];
  initial $readmemh("warden_program.hex", rom);

  (* fsm_encoding = "none" *) logic [Settle:Fetch] state_q;  // One bit for each.
  instruction_t              fetched_q, ir_q;
  pointer_t                  pc_q;
  pointer_t [StackDepth-1:0] stack_q;  // A refusal leaves its calls behind; they fall off the end.
  logic [7:0]                length, remaining_q;
  logic [3:0]                stages_q;
  logic [AddressBits-1:0]    stride_q;
  logic                      on_strings, holds, last_q;

  assign instruction_o        = ir_q;
  assign decode_o             = state_q[Decode];
  assign issuing_o            = state_q[Issue];
  assign issue_o              = state_q[Issue] && proceed_i;
  assign {write_o, combine_o} = stages_q[3:2];
  assign length               = ir_q.variable ? length_i : ir_q.length;
  assign on_strings           = ir_q.op < OpJump;

  always_comb begin
    case (condition_e'(ir_q.b))
      IfZero:    holds = zero_i;
      IfNotZero: holds = !zero_i;
      IfCarry:   holds = carry_i;
      IfNoCarry: holds = !carry_i;
      default:   holds = 1'b1;
    endcase
  end

  logic has_bytes, drained;

  assign has_bytes = on_strings && length != '0;
  assign drained   = stages_q[1:0] == '0;

  always_ff @(posedge clk_i) begin
    state_q[Fetch]  <= state_q[Settle] || (state_q[Drain] && drained) || (state_q[Wait] && event_i);
    state_q[Decode] <= state_q[Fetch];
    state_q[Issue]  <= (decode_o && has_bytes) || (state_q[Issue] && !(proceed_i && last_q));
    state_q[Drain]  <= (issue_o && last_q) || (state_q[Drain] && !drained);
    state_q[Wait]   <= (decode_o && ir_q.op == OpWait) || (state_q[Wait] && !event_i);
    state_q[Settle] <= decode_o && !has_bytes && ir_q.op != OpWait;

    fetched_q <= rom[pc_q];
    stages_q  <= {stages_q[2:0], issue_o};
    signals_o <= decode_o && ir_q.op == OpSignal ? signals_t'(ir_q.b) : '0;

    if (decode_o) begin
      remaining_q <= length;
      last_q      <= length == 8'd1;
      stride_q    <= ir_q.descending ? '1 : ir_q.op == OpWipe ? 2 : 1;
      if (ir_q.op == OpCall || (ir_q.op == OpJump && holds)) pc_q <= pointer_t'(ir_q.a);
      if (ir_q.op == OpCall) stack_q <= {stack_q[StackDepth-2:0], pc_q};
      if (ir_q.op == OpReturn) {stack_q[StackDepth-2:0], pc_q} <= stack_q;
    end
    if (issue_o) begin
      remaining_q <= remaining_q - 1'b1;
      last_q      <= remaining_q == 8'd2;
      ir_q.a      <= ir_q.a + stride_q;
      ir_q.b      <= ir_q.b + stride_q;
    end
    if (write_o) ir_q.dst <= ir_q.dst + stride_q;
    if (state_q[Fetch]) {ir_q, pc_q} <= {fetched_q, pc_q + 1'b1};

    if (rst_i) begin
      {state_q, pc_q, stages_q, signals_o} <= '0;
      state_q[Settle] <= 1'b1;
    end
  end

endmodule
