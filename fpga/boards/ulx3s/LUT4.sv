// The ECP5's lookup table, declared for the same reason as EHXPLLL.
/* verilator lint_off UNDRIVEN */
/* verilator lint_off UNUSED */
(* blackbox *)
module LUT4 #(parameter logic [15:0] INIT = '0) (
  input  logic A, B, C, D,
  output logic Z
);
endmodule
