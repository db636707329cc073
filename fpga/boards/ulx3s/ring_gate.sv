// An inverter of a ring oscillator, as a LUT that synthesis leaves alone.
module ring_gate (
  input  logic a_i,
  output logic y_o
);

  (* keep *)
  LUT4 #(.INIT(16'h0001)) u_lut (.A(a_i), .B(1'b0), .C(1'b0), .D(1'b0), .Z(y_o));

endmodule
