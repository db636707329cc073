// Passes each limb's carry on by one place, all at once. Nothing is reduced: the top limb is the
// value's sign and leading bits, and programs are checked to leave it room. Combinational.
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

  assign limbs_o[0] = out_t'(limbs_i[0][WordBits-1:0]);

  for (genvar i = 1; i < Limbs; i++) begin : g_limb
    out_t sum;
    assign sum = out_t'(limbs_i[i][WordBits-1:0]) + out_t'(limbs_i[i-1] >>> WordBits);
    assign limbs_o[i] = i == Limbs - 1 ? out_t'($signed(sum[WordBits-1:0])) : sum;
  end

endmodule
