// The one place where a value is an exact integer. A register turns past a small adder, one word
// a cycle, to load it from the request, or to reduce it and perhaps store it to the reply. A second
// register turns beside it with the modulus, or for a load with any bound to compare it against.
// Every pass takes the same time whatever the value.
module integer_unit
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic                 load_i,                // value_i must be zero
    input  logic                 reduce_i,              // value_i must be in -bound .. 2 bound - 1
    input  logic                 store_i,               // with reduce_i
    input  logic  [ModeBits-1:0] words_i,               // to move, or to drop after reducing
    input  logic  [         7:0] address_i,             // of the lowest word, which comes last
    input  limb_t                value_i       [Limbs],
    input  limb_t                bound_i       [Limbs],  // exact limbs
    output limb_t                integer_o     [Limbs],
    output logic                 zero_o,
    output logic                 below_o,               // after a load

    output logic [         7:0] address_o,
    output logic                request_read_o,
    input  logic [WordBits-1:0] request_data_i,
    output logic                reply_write_o,
    output logic [WordBits-1:0] reply_data_o
);

  // Two bits apart, so that one flip ends a pass and cannot repeat one.
  typedef enum logic [3:0] {
    Idle      = 4'b0000,
    Fetch     = 4'b0011,  // the request's first word is on its way
    Normalise = 4'b0101,  // ripple the carries, to learn whether the value is negative or too large
    Decide    = 4'b0110,
    Pass      = 4'b1001,
    Drop      = 4'b1010
  } phase_e;

  typedef logic [WordBits-1:0] word_t;
  typedef logic signed [$bits(limb_t):0] total_t;  // a limb, +- a word, and a carry
  typedef logic signed [$bits(total_t)-WordBits-1:0] carry_t;
  localparam int StepBits = $clog2(Limbs);

  phase_e phase_d;
  (* fsm_encoding = "none" *) phase_e phase_q;
  logic [StepBits-1:0] step_q;
  logic [ModeBits-1:0] words_q;
  logic turning_q, dropping_q, storing_q;
  logic [1:0] arriving_q;
  logic add_q, subtract_q;
  carry_t carry_q, borrow_q;
  total_t limb, correction, sum, difference;
  word_t word, bound[Limbs];

  logic start, last, writing;
  assign writing = storing_q && phase_q == Pass && step_q != '0;
  assign start = load_i || reduce_i;
  assign last  = step_q == StepBits'(Limbs - 1);

  always_comb begin
    phase_d = phase_q;
    case (phase_q)
      Fetch:     if (last) phase_d = Pass;
      Normalise: if (last) phase_d = Decide;
      Decide:    phase_d = Pass;
      Pass:      if (last) phase_d = dropping_q ? Drop : Idle;
      Drop:      if (words_q == ModeBits'(1)) phase_d = Idle;
      default:   phase_d = Idle;
    endcase
    if (load_i) phase_d = Fetch;
    if (reduce_i) phase_d = Normalise;
    if (rst_i) phase_d = Idle;
  end

  always_ff @(posedge clk_i) begin
    phase_q    <= phase_d;
    turning_q  <= phase_d inside {Normalise, Pass, Drop};
    arriving_q <= {arriving_q[0], request_read_o};

    if (load_i) step_q <= StepBits'(Limbs - 2);
    else if (start || last || phase_q inside {Idle, Decide}) step_q <= '0;
    else step_q <= step_q + 1'b1;

    if (start) begin
      dropping_q <= reduce_i && !store_i && words_i != '0;
      storing_q  <= store_i;
      words_q    <= words_i;
      address_o  <= address_i;
    end else if (request_read_o || writing || phase_q == Drop) begin
      words_q   <= words_q - 1'b1;
      address_o <= address_o - 1'b1;
    end

    request_read_o <= !rst_i && (start ? load_i : request_read_o && words_q != ModeBits'(1));
    reply_write_o  <= !rst_i && storing_q && phase_q == Pass
        && (step_q == '0 || (reply_write_o && words_q != ModeBits'(1)));
  end

  // A loaded word joins a limb that is zero.
  assign limb = total_t'(integer_o[0]) | (arriving_q[1] ? total_t'(request_data_i) : '0);
  assign correction = subtract_q ? ~total_t'(bound[0]) : add_q ? total_t'(bound[0]) : '0;
  assign sum = limb + correction + (total_t'(carry_q) + total_t'(subtract_q));
  assign difference = limb - total_t'(bound[0]) + total_t'(borrow_q);
  assign word = sum[WordBits-1:0];
  assign below_o = borrow_q < 0;
  assign reply_data_o = reply_write_o ? integer_o[Limbs-1][WordBits-1:0] : '0;

  always_ff @(posedge clk_i) begin
    if (start || phase_q == Decide) begin
      add_q      <= !start && carry_q < 0;
      subtract_q <= !start && !below_o;
      carry_q    <= '0;
      borrow_q   <= '0;
      zero_o     <= 1'b1;
    end else if (phase_q inside {Normalise, Pass}) begin
      carry_q  <= carry_t'(sum >>> WordBits);
      borrow_q <= carry_t'(difference >>> WordBits);
      zero_o   <= zero_o && word == '0;
    end
  end

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    limb_t limb_q, above;
    word_t bound_q;

    if (i == Limbs - 1) begin : g_top
      assign above = phase_q == Drop ? '0 : limb_t'(word);
    end else begin : g_other
      assign above = integer_o[i+1];
    end

    always_ff @(posedge clk_i) begin
      if (start) begin
        limb_q  <= value_i[i];
        bound_q <= bound_i[i][WordBits-1:0];
      end else if (turning_q) begin
        limb_q  <= above;
        bound_q <= bound[(i+1)%Limbs];
      end
    end

    assign integer_o[i] = limb_q;
    assign bound[i] = bound_q;
  end

endmodule
