// The ECP5's multiplier and block RAM, for which Yosys has only empty shells. They cover the modes
// that it infers here, and refuse the rest. Numbered pins and parameters are gathered into buses.

module MULT18X18D_buses (
    input  logic [17:0] A, B, C,
    input  logic        SIGNEDA, SIGNEDB, SOURCEA, SOURCEB,
    output logic [35:0] P
);

  assign P = {{18{SIGNEDA && A[17]}}, A} * {{18{SIGNEDB && B[17]}}, B};

endmodule

// Port A writes, and either port reads. With a width of 36, A writes and B reads with all the pins.
module DP16KD_buses #(
    parameter int DATA_WIDTH_A = 18, DATA_WIDTH_B = 18,
    parameter CLKAMUX = "CLKA", CLKBMUX = "CLKB", REGMODE_A = "NOREG", REGMODE_B = "NOREG",
    parameter CSDECODE_A = "0b000", CSDECODE_B = "0b000",
    parameter WRITEMODE_A = "", WRITEMODE_B = "", RESETMODE = "", ASYNC_RESET_RELEASE = "", GSR = "",
    parameter logic [1023:0][19:0] INITVAL = '0
) (
    input  logic        CLKA, CEA, OCEA, WEA, RSTA,
    input  logic        CLKB, CEB, OCEB, WEB, RSTB,
    input  logic [ 2:0] CSA, CSB,
    input  logic [13:0] ADA, ADB,
    input  logic [17:0] DIA, DIB,
    output logic [17:0] DOA, DOB
);

  if ({CLKAMUX, CLKBMUX, REGMODE_A, REGMODE_B} != "CLKACLKBNOREGNOREG") begin : g_bad_mode
    $error("DP16KD: this mode is not modelled");
  end

  localparam bit Wide = DATA_WIDTH_B == 36;

  // Rows of two bytes of nine bits. Ports narrower than a byte cannot reach its ninth bit.
  logic [8:0] bytes[2048];
  initial for (int i = 0; i < 2048; i++) bytes[i] = INITVAL[i/2][i%2*9+:9];

  function automatic logic [35:0] read(logic [13:0] address, int width);
    logic [35:0] four;
    for (int i = 0; i < 4; i++) four[9*i+:9] = bytes[{address[13:5], 2'(i)}];
    if (width >= 9) return four >> 9 * (address[4:3] & -(width / 9));
    return four >> 9 * address[4:3] + (address[2:0] & -width);
  endfunction

  always_ff @(posedge CLKA) begin
    if (CEA && WEA) begin
      for (int i = 0; i < DATA_WIDTH_A / 9; i++) begin
        if (DATA_WIDTH_A == 9 || ADA[i])
          bytes[ADA[13:3]&-(DATA_WIDTH_A/9)|i] <= 9'({DIB, DIA} >> 9 * i);
      end
    end
    if (CEA && !Wide) DOA <= read(ADA, DATA_WIDTH_A);
    if (CEB && Wide) {DOB, DOA} <= read(ADB, DATA_WIDTH_B);
    if (CEB && !Wide) DOB <= read(ADB, DATA_WIDTH_B);
    if (WEB || RSTA || RSTB || CSA || CSB || (WEA && DATA_WIDTH_A < 9))
      $fatal(1, "DP16KD: this use is not modelled");
  end

endmodule
