// Every field value: working registers at the bottom, constants and tables above, where the write
// port cannot reach. Each read port has its own copy in block RAM, and answers two cycles after its
// address, whatever that is. The compiler never reads a register in the cycle that writes it.
module register_file
  import core_pkg::*;
#(
    parameter int WriteBits = DstBits  // a research build has BBits, to load its constants
) (
    input  logic                  clk_i,
    input  logic  [    ABits-1:0] a_address_i,
    input  logic  [    BBits-1:0] b_address_i,
    output limb_t                 a_o            [Limbs],
    output limb_t                 b_o            [Limbs],
    input  logic                  write_i,
    input  logic  [WriteBits-1:0] write_address_i,
    input  limb_t                 write_data_i   [Limbs]
);

  typedef logic [Limbs*$bits(limb_t)-1:0] row_t;

  row_t a_copy[2**ABits], b_copy[2**BBits];
  row_t a_row_q, b_row_q, write_row;

  initial begin
    $readmemh("values_a.hex", a_copy);
    $readmemh("values_b.hex", b_copy);
  end

  always_ff @(posedge clk_i) begin
    // Address zero supplies every unused operand, so not even a fault may change it.
    if (write_i && write_address_i != '0) begin
      a_copy[ABits'(write_address_i)] <= write_row;
      b_copy[BBits'(write_address_i)] <= write_row;
    end
    a_row_q <= a_copy[a_address_i];
    b_row_q <= b_copy[b_address_i];
  end

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    localparam int Low = i * $bits(limb_t);
    limb_t a_q, b_q;

    always_ff @(posedge clk_i) begin
      a_q <= a_row_q[Low+:$bits(limb_t)];
      b_q <= b_row_q[Low+:$bits(limb_t)];
    end

    assign write_row[Low+:$bits(limb_t)] = write_data_i[i];
    assign a_o[i] = a_q;
    assign b_o[i] = b_q;
  end

endmodule
