// Finds requests in a stream of bytes, and puts each in a buffer.
//
// - The magic word is written last, and only if the CRC is right: it is the frame's seal. A frame
//   with a wrong CRC is pushed unsealed, so that the queue wipes it.
// - No input holds it for longer than the longest frame, and zeros start no frame. So a host that
//   sends that many zeros knows that the receiver is hunting.
// - A word enters the CRC in the cycle in which it gets its parity, and one counter gives both its
//   address and the frame's end. So a flipped bit fails one check or the other.
module frame_receiver
  import link_pkg::*;
  import buffer_pkg::*;
  import crc_pkg::*;
(
  input  logic       clk_i,
  input  logic       rst_i,

  input  logic       valid_i,
  output logic       ready_o,
  input  logic [7:0] data_i,

  input  logic       space_i,
  output write_t     write_o,
  output logic       push_o
);

  // What is left in the register after any frame and its own CRC.
  localparam logic [31:0] CrcResidue = crc_step(crc_step('1, '0), '0);

  typedef enum logic [2:0] {Hunt, Body, CrcFirst, CrcSecond, Check, Seal, Push} state_e;

  (* fsm_encoding = "none" *) state_e state_q;  // The bits that synthesis makes are these.

  state_e      state_d;
  addr_t       addr_q, last_q;
  logic [31:0] crc_q;
  logic [7:0]  previous_q;
  logic        second_q;  // The next byte ends a word.
  logic        taken, whole, at_length;
  word_t       word;

  assign ready_o   = state_q == Hunt ? space_i : state_q inside {Body, CrcFirst, CrcSecond};
  assign taken     = valid_i && ready_o;
  assign whole     = valid_i && second_q;
  assign word      = {previous_q, data_i};
  assign at_length = addr_q == RequestLengthAddr;
  assign push_o    = state_q == Push;

  always_comb begin
    state_d = state_q;
    write_o = '0;
    case (state_q)
      Hunt: if (taken && word == RequestMagic) state_d = Body;
      Body: if (whole) begin
        write_o = '{valid: 1'b1, addr: addr_q, data: word};
        if (at_length && word > word_t'(MaxPayload)) state_d = Hunt;
        if (addr_q == last_q) state_d = CrcFirst;
      end
      CrcFirst:  if (whole) state_d = CrcSecond;
      CrcSecond: if (whole) state_d = Check;
      Check: begin
        // A flipped address may have left something in the seal's place.
        write_o = '{valid: 1'b1, addr: RequestMagicAddr, data: '0};
        state_d = crc_q == CrcResidue ? Seal : Push;
      end
      Seal: begin
        write_o = '{valid: 1'b1, addr: RequestMagicAddr, data: RequestMagic};
        state_d = Push;
      end
      default: state_d = Hunt;
    endcase
  end

  always_ff @(posedge clk_i) begin
    state_q <= rst_i ? Hunt : state_d;
    if (taken) previous_q <= data_i;
    if (valid_i) second_q <= !second_q;
    if (whole) begin
      crc_q  <= crc_step(crc_q, word);
      addr_q <= addr_q + 1'b1;
      if (at_length) last_q <= last_addr(word);
    end

    if (state_q == Hunt) begin
      second_q <= 1'b0;
      crc_q    <= crc_step(CrcInitial, RequestMagic);
      addr_q   <= RequestMagicAddr + 1'b1;
      last_q   <= '1;
    end
    if (rst_i || push_o) previous_q <= '0;
  end

`ifdef FORMAL
  localparam int FHeader = 2 * (PayloadAddr - RequestMagicAddr);
  localparam int FLengthEnd = 2 * (RequestLengthAddr - RequestMagicAddr) + 2;

  // The frame as a host sees it: bytes so far, and the length that it gave.
  logic [15:0] f_count_q, f_length_q;
  logic [16:0] f_body;
  logic        f_filling_q, f_sealing;

  assign f_body    = 17'(FHeader) + f_length_q + f_length_q[0];
  assign f_sealing = write_o == {1'b1, RequestMagicAddr, RequestMagic};

  always_ff @(posedge clk_i) begin
    if (taken) f_count_q <= f_count_q + 1'b1;
    if (taken && f_count_q < FLengthEnd) f_length_q <= {f_length_q[7:0], data_i};
    if (state_q == Hunt) f_count_q <= 2;
    f_filling_q <= !rst_i && space_i && !push_o;
  end

  logic f_was_reset_q = 1'b0;
  always_ff @(posedge clk_i) if (rst_i) f_was_reset_q <= 1'b1;

  always_comb if (f_was_reset_q) begin
    if (f_filling_q) assume (space_i);  // As frame_queue proves.

    writes_only_with_space : assert (space_i || !write_o.valid && !push_o);
    frame_is_bounded : assert (state_q == Hunt || f_count_q <= FHeader + MaxPayload + 4);
    zeros_start_nothing : assert (state_q != Hunt || data_i != '0 || state_d == Hunt);
    never_stalls_in_a_frame : assert (ready_o || state_q == Hunt || state_d != state_q);
    seals_only_a_whole_frame : assert (!f_sealing || f_count_q == f_body + 4);
    seals_only_a_right_crc : assert (!f_sealing || crc_q == CrcResidue);
    if (write_o.valid && taken)
      word_goes_to_its_place : assert (write_o.addr == RequestMagicAddr + f_count_q / 2);

    assert (state_q <= Push);
    if (state_q != Hunt) assert (f_filling_q && f_count_q >= 2);
    if (state_q inside {Body, CrcFirst, CrcSecond}) assert (second_q == f_count_q[0]);
    if (state_q == Body) assert (addr_q == RequestMagicAddr + f_count_q / 2);
    if (state_q == Body && f_count_q < FLengthEnd) begin
      assert (last_q == '1 && (!second_q || previous_q == f_length_q[7:0]));
    end else if (state_q != Hunt) begin
      assert (f_length_q <= MaxPayload);
      case (state_q)
        Body:      assert (f_count_q < f_body && last_q == RequestMagicAddr + f_body / 2 - 1);
        CrcFirst:  assert (f_count_q / 2 == f_body / 2);
        CrcSecond: assert (f_count_q / 2 == f_body / 2 + 1);
        default:   assert (f_count_q == f_body + 4);
      endcase
    end
  end
`endif

endmodule
