// One inverter of a ring oscillator, as a LUT that synthesis keeps.
module ring_gate (
  input  logic a_i,
  output logic y_o
);

  (* keep, dont_touch = "true" *) LUT1 #(.INIT(2'b01)) u_lut (.I0(a_i), .O(y_o));

endmodule
