// The core's sequencer, register file and integer unit, around a paper's field units.
//
// A register holds what the units take: a least residue, or a number in RNS. The units' adder has
// two stages, so an instruction has one cycle more than in `core`, and only sums pass through it:
//   issue, read, execute, correct, write
//
// NOT CONSTANT TIME, and nothing is wiped.
module research_core
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    output logic           ready_o,
    input  logic           start_i,
    input  logic    [ 7:0] opcode_i,
    input  logic    [15:0] length_i,
    input  logic    [15:0] request_data_i,
    output answer_t        answer_o,

    input logic    load_i,
    input record_t record_i
);

  typedef logic [Limbs-1:0][WordBits-1:0] words_t;

  instruction_t ir, read_q, execute_q, correct_q, write_q;
  logic dividing, zero, below;

  sequencer u_sequencer (
      .clk_i,
      .rst_i,
      .load_i,
      .record_i,
      .dividing_i   (dividing),
      .ready_o,
      .start_i,
      .opcode_i,
      .length_i,
      .done_o       (answer_o.done),
      .status_o     (answer_o.status),
      .zero_i       (zero),
      .below_i      (below),
      .instruction_o(ir),
      .counter_o    ()
  );

  always_ff @(posedge clk_i) begin
    read_q    <= ir;
    execute_q <= read_q;
    correct_q <= execute_q;
    write_q   <= correct_q;
  end

  // Registers

  limb_t a_limbs[Limbs], b_limbs[Limbs], exact_limbs[Limbs], result_limbs[Limbs], no_bound[Limbs];
  words_t a_words, b_words, exact, result;
  value_t a, b;
  logic write;

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    assign a_words[i]      = a_limbs[i][WordBits-1:0];
    assign b_words[i]      = b_limbs[i][WordBits-1:0];
    assign exact[i]        = exact_limbs[i][WordBits-1:0];
    assign result_limbs[i] = limb_t'(result[i]);
    assign no_bound[i]     = '0;
  end

  assign a = value_t'(a_words);
  assign b = value_t'(b_words);
  assign write =
      write_q.op inside {OpAdd, OpAddProduct, OpCopyInteger, OpCopyQuotient, OpSetConstant};

  register_file #(
      .WriteBits(BBits)
  ) u_register_file (
      .clk_i,
      .a_address_i    (ir.a),
      .b_address_i    (ir.b),
      .a_o            (a_limbs),
      .b_o            (b_limbs),
      .write_i        (write),
      .write_address_i(write_q.op == OpSetConstant ? write_q.b : BBits'(write_q.dst)),
      .write_data_i   (result_limbs)
  );

  integer_unit u_integer_unit (
      .clk_i,
      .rst_i,
      .load_i        (execute_q.op == OpLoad),
      .reduce_i      (execute_q.op == OpStore),
      .store_i       (execute_q.op == OpStore),
      .words_i       (execute_q.mode),
      .address_i     (8'(execute_q.number)),
      .value_i       (a_limbs),
      .bound_i       (no_bound),
      .integer_o     (exact_limbs),
      .zero_o        (zero),
      .below_o       (below),
      .address_o     (answer_o.address),
      .request_read_o(answer_o.read),
      .request_data_i,
      .reply_write_o (answer_o.write),
      .reply_data_o  (answer_o.data)
  );

  // Field units

  value_t sum, product, quotient;

  field_units u_units (
      .clk_i,
      .rst_i,
      .op_i      (execute_q.op),
      .mode_i    (execute_q.mode),
      .divider_i (execute_q.number[0]),
      .a_i       (a),
      .b_i       (b),
      .sum_o     (sum),
      .product_o (product),
      .dividing_o(dividing),
      .quotient_i(write_q.number[0]),
      .quotient_o(quotient)
  );

  always_comb begin
    case (write_q.op)
      OpAdd:          result = words_t'(sum);
      OpAddProduct:   result = words_t'(product);
      OpCopyQuotient: result = words_t'(quotient);
      default:        result = exact;
    endcase
  end

endmodule
