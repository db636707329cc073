// Runs the core on each sealed request, in order, and writes the header of its reply.
//
// - The status is FAULT, with no payload, if any request word that it or the core read was not
//   good, or if the opcode or length changed while the core worked. A word beyond the request's
//   length is never good.
// - The request number goes from buffer to buffer at once, and so is never without parity.
// - Buffers change hands only as a state is left, so no flipped bit swaps one under the core.
module dispatcher
  import link_pkg::*;
  import buffer_pkg::*;
#(
  parameter bit Simulated = 1'b0
) (
  input  logic        clk_i,
  input  logic        rst_i,

  input  logic        filled_i,
  output read_t       read_o,
  input  fetched_t    fetched_i,
  output logic        pop_o,

  input  logic        space_i,
  output write_t      write_o,
  output logic        push_o,

  // The core. Its request data is fetched_i.data.
  input  logic        ready_i,
  output logic        start_o,
  output logic [7:0]  opcode_o,
  output logic [15:0] length_o,
  input  logic        request_read_i,
  input  logic [7:0]  request_addr_i,
  input  logic        reply_write_i,
  input  logic [7:0]  reply_addr_i,
  input  logic [15:0] reply_data_i,
  input  logic        done_i,
  input  logic [7:0]  status_i,
  input  logic [15:0] reply_length_i,
  input  logic [31:0] cycles_i
);

  if (RequestNumberAddr != ReplyNumberAddr) begin : gen_bad_parameter
    $fatal(1, "Both headers must end with the request number");
  end

  typedef enum logic [2:0] {Idle, Fetch, Drain, Decide, Start, Run, Answer, Finish} state_e;

  (* fsm_encoding = "none" *) state_e state_q;  // The bits that synthesis makes are these.

  // A word with a bit that makes its parity odd, so that one which was never loaded is bad too.
  typedef struct packed {
    logic  parity;
    word_t data;
  } held_t;

  function automatic held_t hold(word_t data);
    return '{parity: ~^data, data: data};
  endfunction

  state_e      state_d;
  addr_t       addr_q;
  logic [1:0]  reading_q;  // Our own record of reads under way, so that a lost one is noticed.
  logic        sealed_q, bad_read_q;
  held_t       command_q, length_q, reply_length_q;
  logic [7:0]  status_q;  // No one flip makes it OK, or makes OK another status.
  logic [31:0] cycles_q;
  logic [7:0]  version;
  logic        in_header, intact;

  reply_header_t header;
  word_t [$bits(reply_header_t)/16-1:0] header_words;

  assign header = '{
    magic:   ReplyMagic,
    version: Version,
    status:  status_q,
    length:  reply_length_q.data,
    flags:   Simulated ? SimulatedFlag : '0,
    cycles:  cycles_q,
    number:  '0  // Already in place.
  };
  assign header_words = header;

  assign {version, opcode_o, length_o} = {command_q.data, length_q.data};

  assign intact    = !bad_read_q && ^command_q && ^length_q;
  assign in_header = reading_q[1] && state_q inside {Fetch, Drain};
  assign start_o   = state_q == Start && ready_i;
  assign pop_o     = state_q == Finish;
  assign push_o    = state_q == Finish && sealed_q;

  always_comb begin
    state_d = state_q;
    read_o  = '{valid: state_q == Fetch, addr: addr_q};
    write_o = '{valid: in_header && fetched_i.addr >= RequestNumberAddr, addr: fetched_i.addr,
                data: fetched_i.data};
    case (state_q)
      Idle:  if (filled_i && space_i && ready_i) state_d = Fetch;
      Fetch: if (addr_q == LastHeaderAddr) state_d = Drain;
      Drain: if (!reading_q[0]) state_d = Decide;
      Decide: begin
        if (!sealed_q) state_d = Finish;
        else state_d = intact && version == Version ? Start : Answer;
      end
      Start: state_d = ready_i ? Run : Answer;  // Only an upset brings us here with a busy core.
      Run: begin
        read_o  = '{valid: request_read_i, addr: PayloadAddr | addr_t'(request_addr_i)};
        write_o = '{valid: reply_write_i, addr: PayloadAddr | addr_t'(reply_addr_i),
                    data: reply_data_i};
        // A core that is idle without having finished has been upset, and leaves FAULT standing.
        if (done_i || ready_i) state_d = Answer;
      end
      Answer: begin
        // After an upset the header is left with a hole, which spoils the frame.
        write_o = '{valid: addr_q < ReplyNumberAddr && ^reply_length_q, addr: addr_q,
                    data: header_words[4'(LastHeaderAddr - addr_q)]};
        if (addr_q >= ReplyNumberAddr - 1'b1) state_d = Finish;
      end
      default: state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i) begin
    state_q   <= rst_i ? Idle : state_d;
    reading_q <= {reading_q[0], read_o.valid};

    if (state_q inside {Fetch, Answer}) addr_q <= addr_q + 1'b1;
    else addr_q <= state_q == Idle ? RequestMagicAddr : ReplyMagicAddr;

    if (reading_q[1] && !fetched_i.good) bad_read_q <= 1'b1;
    if (in_header) begin
      case (fetched_i.addr)
        RequestMagicAddr:  sealed_q <= fetched_i.data == RequestMagic;
        RequestOpcodeAddr: command_q <= hold(fetched_i.data);
        RequestLengthAddr: length_q <= hold(fetched_i.data);
        default: ;
      endcase
    end

    if (intact && state_q == Decide && version != Version) status_q <= StatusBadVersion;
    if (intact && state_q == Run && done_i)
      {status_q, reply_length_q, cycles_q} <= {status_i, hold(reply_length_i), cycles_i};

    if (state_q == Idle) begin
      {sealed_q, bad_read_q, command_q, length_q} <= '0;
      {status_q, reply_length_q, cycles_q}        <= {StatusFault, hold('0), 32'b0};
    end
  end

endmodule
