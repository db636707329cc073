// The integer a b, on Ananyi's semisystolic row of eight 32-bit multipliers. A pass multiplies 256
// bits of a by one word of b each cycle, and takes eight more cycles to drain. No carry moves
// further than one word in a cycle. For w words it takes ceil(w / 8) (w + 8) + 4 cycles.
module word_multiplier
  import solinas_pkg::*;
#(
    parameter int Width = 256
) (
    input  logic               clk_i,
    input  logic               rst_i,
    input  logic               start_i,
    input  logic [  Width-1:0] a_i,
    input  logic [  Width-1:0] b_i,
    input  logic [        4:0] words_i,    // in each operand; from the cycle after start_i
    output logic [2*Width-1:0] product_o,
    output logic               done_o
);

  localparam int Lanes = 8;
  localparam bit ManyPasses = Width > Lanes * WordBits;
  localparam int ProductWords = (2 * Width + WordBits - 1) / WordBits;

  typedef word_t [Lanes-1:0] block_t;
  typedef logic [2*WordBits-1:0] double_t;

  // Which word of the product a step gives. It travels down the pipeline beside the data.
  typedef struct packed {
    logic valid, last;
    logic [5:0] index;
  } tag_t;

  // Step

  logic [Width-1:0] a_q, b_q;
  logic [1:0] pass_q;
  logic [4:0] step_q;
  logic running_q, drained;
  tag_t tag, picked_q, multiplied_q, summed_q;

  assign drained = step_q == words_i + 5'(Lanes - 1);
  assign tag = '{
          valid: running_q,
          last: running_q && drained && pass_q == 2'((words_i - 5'd1) / 5'(Lanes)),
          index: 6'(pass_q) * 6'(Lanes) + 6'(step_q)
      };

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      a_q    <= a_i;
      b_q    <= b_i;
      pass_q <= '0;
      step_q <= '0;
    end else if (running_q) begin
      if (drained) a_q <= a_q >> $bits(block_t);
      pass_q <= pass_q + 2'(drained);
      step_q <= drained ? '0 : step_q + 1'b1;
    end
    running_q <= !rst_i && (start_i || (running_q && !tag.last));
    {picked_q, multiplied_q, summed_q} <= rst_i ? '0 : {tag, picked_q, multiplied_q};
    done_o <= !rst_i && summed_q.last;
  end

  // Pick, multiply and sum. Every pass ends with the lanes empty.

  block_t block_q, sum_q, carry_q, above;
  word_t word_q;
  double_t [Lanes-1:0] partial_q;

  assign above = sum_q >> WordBits;

  always_ff @(posedge clk_i) begin
    block_q <= block_t'(a_q);
    word_q  <= word_t'(b_q >> WordBits * step_q);
    for (int i = 0; i < Lanes; i++) begin
      partial_q[i] <= double_t'(block_q[i]) * double_t'(word_q);
      // At most (2^32 - 1)^2 + 2 (2^32 - 1), which is 2^64 - 1.
      {carry_q[i], sum_q[i]} <= !multiplied_q.valid ? '0 :
          partial_q[i] + (double_t'(above[i]) + double_t'(carry_q[i]));
    end
  end

  // Add to what the earlier passes left

  word_t [ProductWords-1:0] product_q;
  word_t earlier, word;
  logic overflow, overflow_q;

  assign earlier = ManyPasses && summed_q.index < 6'(ProductWords) ?
      product_q[summed_q.index[$clog2(ProductWords)-1:0]] : '0;
  assign {overflow, word} = {1'b0, earlier} + {1'b0, sum_q[0]} + (WordBits + 1)'(overflow_q);
  assign product_o = (2 * Width)'(product_q);

  always_ff @(posedge clk_i) begin
    overflow_q <= ManyPasses && summed_q.valid && overflow;
    for (int i = 0; i < ProductWords; i++) begin
      if (start_i) product_q[i] <= '0;
      else if (summed_q.valid && summed_q.index == 6'(i)) product_q[i] <= word;
    end
  end

endmodule
