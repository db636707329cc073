// Passes each limb's carry on by one place, all at once. The top carry re-enters at the bottom, by
// 2^256 = 2^32 + 977 (mod p). Combinational.
module limb_carry
  import core_pkg::*;
#(
    parameter int InBits  = 32,
    parameter int OutBits = 22
) (
    input  logic signed [ InBits-1:0] limbs_i[Limbs],
    output logic signed [OutBits-1:0] limbs_o[Limbs]
);

  if (InBits <= WordBits || OutBits <= WordBits) begin : g_bad_width
    $error("limb_carry needs limbs that are wider than a word");
  end

  typedef logic signed [OutBits-1:0] out_t;

  // 977 times the top carry comes from LUTs, a few bits at a time: no slower than one adder.
  localparam int SliceBits = 4;
  localparam int Slices = (InBits - WordBits + SliceBits - 1) / SliceBits;

  logic signed [Slices*SliceBits-1:0] top;
  out_t top_multiple;

  assign top = (Slices * SliceBits)'(limbs_i[Limbs-1] >>> WordBits);

  function automatic logic [2**SliceBits-1:0][OutBits-1:0] multiples(int slice);
    for (int value = 0; value < 2 ** SliceBits; value++) begin
      int sign = slice == Slices - 1 && value >= 2 ** (SliceBits - 1) ? 2 ** SliceBits : 0;
      multiples[value] = OutBits'((value - sign) * FoldFactor << slice * SliceBits);
    end
  endfunction

  out_t terms[Slices];
  for (genvar slice = 0; slice < Slices; slice++) begin : g_slice
    localparam logic [2**SliceBits-1:0][OutBits-1:0] Multiples = multiples(slice);
    assign terms[slice] = Multiples[top[slice*SliceBits+:SliceBits]];
  end

  always_comb begin
    top_multiple = '0;
    for (int slice = 0; slice < Slices; slice++) top_multiple += terms[slice];
  end

  for (genvar i = 0; i < Limbs; i++) begin : g_limb
    out_t word;
    assign word = out_t'(limbs_i[i][WordBits-1:0]);
    if (i == 0) begin : g_bottom
      assign limbs_o[i] = word + top_multiple;
    end else begin : g_other
      out_t carry;
      assign carry = out_t'(limbs_i[i-1] >>> WordBits) + (i == FoldShift ? out_t'(top) : '0);
      assign limbs_o[i] = word + carry;
    end
  end

endmodule
