// The one place where a value is an exact integer. A register turns past a small adder, one word
// a cycle, to load it from the request, or to reduce it below p and perhaps store it to the reply.
// Every pass takes the same time whatever the value, and compares what it leaves with 0, p and n.
module integer_unit
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    input  logic                 load_i,                // value_i must be zero
    input  logic                 reduce_i,              // value_i must be in -p .. 2p - 1
    input  logic                 store_i,               // with reduce_i
    input  logic  [ModeBits-1:0] words_i,               // to move, or to drop after reducing
    input  logic  [         7:0] address_i,             // of the lowest word, which comes last
    input  limb_t                value_i       [Limbs],
    output limb_t                integer_o     [Limbs],
    output logic                 zero_o,
    output logic                 below_p_o,
    output logic                 below_n_o,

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
    Normalise = 4'b0101,  // ripple the carries, to learn whether the value is negative or past p
    Decide    = 4'b0110,
    Pass      = 4'b1001,
    Drop      = 4'b1010
  } phase_e;

  typedef logic [WordBits-1:0] word_t;
  typedef logic signed [WordBits*FoldShift+2:0] carry_t;  // holds +-(2^256 - p), plus a limb
  localparam carry_t Excess = carry_t'(-CurveP);
  localparam int StepBits = $clog2(Limbs);

  phase_e phase_d;
  (* fsm_encoding = "none" *) phase_e phase_q;
  logic [StepBits-1:0] step_q;
  logic [ModeBits-1:0] words_q;
  logic turning_q, dropping_q, storing_q;
  logic [1:0] arriving_q;
  carry_t carry_q, sum;
  word_t word, p_word_q, n_word_q;

  logic start, last;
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

  // Words of p and n are fetched a step ahead.
  logic [StepBits-1:0] step_d;
  assign step_d = load_i ? StepBits'(-2) : start || phase_q == Decide ? '0 : step_q + 1'b1;

  always_ff @(posedge clk_i) begin
    phase_q    <= phase_d;
    turning_q  <= phase_d inside {Normalise, Pass, Drop};
    step_q     <= step_d;
    p_word_q   <= CurveP[step_d*WordBits+:WordBits];
    n_word_q   <= CurveN[step_d*WordBits+:WordBits];
    arriving_q <= {arriving_q[0], request_read_o};

    if (start) begin
      dropping_q <= reduce_i && !store_i && words_i != '0;
      storing_q  <= store_i;
      words_q    <= words_i;
      address_o  <= address_i;
    end else if (request_read_o || (storing_q && phase_q == Pass && step_q != '0) || phase_q == Drop) begin
      words_q   <= words_q - 1'b1;
      address_o <= address_o - 1'b1;
    end

    request_read_o <= !rst_i && (start ? load_i : request_read_o && words_q != ModeBits'(1));
    reply_write_o  <= !rst_i && storing_q && phase_q == Pass
        && (step_q == '0 || (reply_write_o && words_q != ModeBits'(1)));
  end

  assign sum = carry_q + (arriving_q[1] ? carry_t'(request_data_i) : carry_t'(integer_o[0]));
  assign word = sum[WordBits-1:0];
  assign reply_data_o = reply_write_o ? integer_o[Limbs-1][WordBits-1:0] : '0;

  always_ff @(posedge clk_i) begin
    if (start || phase_q == Decide) begin
      zero_o    <= 1'b1;
      below_p_o <= 1'b0;
      below_n_o <= 1'b0;
    end else if (phase_q inside {Normalise, Pass}) begin
      zero_o    <= zero_o && word == '0;
      below_p_o <= {word, 1'b0} < {p_word_q, below_p_o};
      below_n_o <= {word, 1'b0} < {n_word_q, below_n_o};
    end

    // Modulo 2^256, subtracting p is adding 2^256 - p, which is short enough to be a first carry.
    if (start) carry_q <= '0;
    else if (phase_q == Decide)
      carry_q <= carry_q < 0 ? -Excess : carry_q[0] || !below_p_o ? Excess : '0;
    else if (turning_q) carry_q <= sum >>> WordBits;
  end

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    limb_t limb_q, above;

    if (i == Limbs - 1) begin : g_top
      assign above = phase_q == Drop ? '0 : limb_t'(word);
    end else begin : g_other
      assign above = integer_o[i+1];
    end

    always_ff @(posedge clk_i) begin
      if (start) limb_q <= value_i[i];
      else if (turning_q) limb_q <= above;
    end

    assign integer_o[i] = limb_q;
  end

endmodule
