// The least residue of a value below three times the modulus. Combinational.
module reduce_twice #(
    parameter int Width    = 256,
    parameter bit Parallel = 1    // subtract m and 2m side by side, rather than m and then m again
) (
    input  logic [Width+1:0] value_i,
    input  logic [Width-1:0] modulus_i,
    output logic [Width-1:0] residue_o
);

  logic [Width+1:0] once, twice;  // signed: -2m ... 2m - 1

  assign once = value_i - {2'b0, modulus_i};

  if (Parallel) begin : g_parallel
    assign twice = value_i - {1'b0, modulus_i, 1'b0};
    assign residue_o = Width'(!twice[Width+1] ? twice : !once[Width+1] ? once : value_i);
  end else begin : g_in_turn
    logic [Width+1:0] kept;
    assign kept      = once[Width+1] ? value_i : once;
    assign twice     = kept - {2'b0, modulus_i};
    assign residue_o = Width'(twice[Width+1] ? kept : twice);
  end

endmodule
