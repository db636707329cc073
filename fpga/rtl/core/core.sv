// The Lutlock core: a microcoded processor for elliptic curves. It runs one command at a time,
// from a request buffer to a reply buffer. The cycle count depends only on the opcode, the curve
// and which check, if any, refuses the request. No operand remains when done_o is raised.
//
// An instruction's four cycles:
//   issue    the sequencer holds it; addresses go to the register file
//   read     block RAM answers
//   execute  operands reach the units; the adder adds
//   write    the sum is carried, and written
module core
  import core_pkg::*;
(
    input logic clk_i,
    input logic rst_i,  // synchronous

    output logic        ready_o,
    input  logic        start_i,   // one cycle, only while ready_o
    input  logic [ 7:0] opcode_i,  // this and length_i stay until done_o
    input  logic [15:0] length_i,

    output logic        request_read_o,
    output logic [ 7:0] request_addr_o,
    input  logic [15:0] request_data_i,  // two cycles after request_read_o

    output logic        reply_write_o,
    output logic [ 7:0] reply_addr_o,
    output logic [15:0] reply_data_o,

    output logic        done_o,          // one cycle, with the three below
    output logic [ 7:0] status_o,        // unless OK, whatever was written must be discarded
    output logic [15:0] reply_length_o,
    output logic [31:0] cycles_o
);

  typedef struct packed {
    logic write;
    logic [DstBits-1:0] dst;
    logic [ModeBits-1:0] mode;
    logic [7:0] number;
    logic use_product, use_integer;
    logic set_modulus, multiply, pick_digit, load, reduce, store, divsteps_load, divsteps_round;
  } control_t;

  // Issue

  instruction_t ir;
  logic [CounterBits-1:0] counter;
  logic zero, below;

  sequencer u_sequencer (
      .clk_i,
      .rst_i,
      .ready_o,
      .start_i,
      .opcode_i,
      .length_i,
      .done_o,
      .status_o,
      .zero_i       (zero),
      .below_i      (below),
      .instruction_o(ir),
      .counter_o    (counter)
  );

  logic digit_negative;
  logic [DigitBits-2:0] digit_index;
  logic [ABits-1:0] a_address;
  control_t issue, read_q, execute_q;

  always_comb begin
    issue = '{
        write: ir.op inside {OpAdd, OpAddProduct, OpCopyInteger, OpCopyMatrix, OpLookup},
        dst: ir.dst,
        mode: ir.mode,
        number: 8'(ir.number),
        use_product: ir.op == OpAddProduct,
        use_integer: ir.op == OpCopyInteger,
        set_modulus: ir.op == OpModulus,
        multiply: ir.op == OpMultiply,
        pick_digit: ir.op == OpDigit,
        load: ir.op == OpLoad,
        reduce: ir.op inside {OpReduce, OpStore},
        store: ir.op == OpStore,
        divsteps_load: ir.op == OpDivstepsStart,
        divsteps_round: ir.op inside {OpDivstepsStart, OpDivsteps}
    };
    a_address = ir.a;

    // The only place where a secret reaches an address or a control signal.
    if (ir.op == OpLookup) begin
      a_address ^= ABits'({ir.number[ByRowBit] ? counter : '0, 1'b0, digit_index});
      if (ir.number[SignedBit] && digit_negative) begin
        issue.mode[InvertABit] = 1'b1;
        issue.mode[CarryBit]   = 1'b1;
      end
    end
  end

  logic read_matrix_q, write_q;
  logic [DstBits-1:0] dst_q;

  always_ff @(posedge clk_i) begin
    read_q        <= issue;
    read_matrix_q <= ir.op == OpCopyMatrix;
    execute_q     <= read_q;
    write_q       <= execute_q.write;
    dst_q         <= execute_q.dst;
  end

  // Read, and write

  limb_t a[Limbs], b[Limbs], sum[Limbs];

  register_file u_register_file (
      .clk_i,
      .a_address_i    (a_address),
      .b_address_i    (ir.b),
      .a_o            (a),
      .b_o            (b),
      .write_i        (write_q),
      .write_address_i(dst_q),
      .write_data_i   (sum)
  );

  // Execute

  product_t product[Limbs], adder_a[Limbs];
  limb_t exact[Limbs], adder_b[Limbs];
  matrix_entry_t entry;
  logic storing;

  field_multiplier u_multiplier (
      .clk_i,
      .set_modulus_i(execute_q.set_modulus),
      .digits_i     (execute_q.mode),
      .slow_i       (execute_q.number[0]),
      .start_i      (execute_q.multiply),
      .a_i          (a),
      .b_i          (b),
      .product_o    (product)
  );

  digit_picker u_digit_picker (
      .clk_i,
      .pick_i    (execute_q.pick_digit),
      .scalar_i  (a),
      .position_i(counter),
      .negative_o(digit_negative),
      .index_o   (digit_index)
  );

  integer_unit u_integer_unit (
      .clk_i,
      .rst_i,
      .load_i   (execute_q.load),
      .reduce_i (execute_q.reduce),
      .store_i  (execute_q.store),
      .words_i  (execute_q.mode),
      .address_i(execute_q.number),
      .value_i  (a),
      .bound_i  (b),
      .integer_o(exact),
      .zero_o   (zero),
      .below_o  (below),
      .address_o(request_addr_o),
      .request_read_o,
      .request_data_i,
      .reply_write_o(storing),
      .reply_data_o
  );

  divsteps_inverter u_inverter (
      .clk_i,
      .load_i (execute_q.divsteps_load),
      .round_i(execute_q.divsteps_round),
      .f_i    (b),
      .g_i    (a),
      .read_i (read_matrix_q),
      .entry_i(read_q.number[1:0]),
      .entry_o(entry)
  );

  // A copy from a unit reads address zero, so the sources of b need only be ORed.
  localparam int EntryTop = ($bits(matrix_entry_t) - 1) / WordBits;

  for (genvar i = 0; i < Limbs; i++) begin : g_operands
    limb_t entry_limb;

    if (i < EntryTop) begin : g_entry_word
      assign entry_limb = limb_t'(entry[i*WordBits+:WordBits]);
    end else if (i == EntryTop) begin : g_entry_sign
      assign entry_limb = limb_t'(entry >>> i * WordBits);
    end else begin : g_no_entry
      assign entry_limb = '0;
    end

    assign adder_a[i] = execute_q.use_product ? product[i] : product_t'(a[i]);
    assign adder_b[i] = b[i] | entry_limb | (execute_q.use_integer ? exact[i] : '0);
  end

  field_adder u_adder (
      .clk_i,
      .a_i       (adder_a),
      .b_i       (adder_b),
      .shift_i   (execute_q.mode[ShiftBits-1:0]),
      .invert_a_i(execute_q.mode[InvertABit]),
      .invert_b_i(execute_q.mode[InvertBBit]),
      .carry_i   (execute_q.mode[CarryBit]),
      .sum_o     (sum)
  );

  // The reply's length counts the words really written, so a lost store cannot pass unseen.
  logic [8:0] written_q;

  always_ff @(posedge clk_i) begin
    written_q <= start_i ? '0 : written_q + 9'(reply_write_o);
    cycles_o  <= start_i ? '0 : cycles_o + 32'(!ready_o);
  end

  assign reply_write_o  = storing && !done_o;  // A write so late would go uncounted.
  assign reply_addr_o   = request_addr_o;
  assign reply_length_o = status_o == CoreOk ? 16'({written_q, 1'b0}) : '0;

endmodule
