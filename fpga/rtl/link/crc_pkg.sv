// CRC-32 of IEEE 802.3, a big-endian word at a time. The register is sent inverted, low byte first.
package crc_pkg;

  localparam logic [31:0] CrcPolynomial = 32'hedb88320;  // Reflected.
  localparam logic [31:0] CrcInitial    = 32'hffffffff;

  function automatic logic [31:0] crc_step(logic [31:0] crc, logic [15:0] word);
    logic [31:0] next = crc ^ {16'b0, word[7:0], word[15:8]};
    for (int i = 0; i < 16; i++) next = (next >> 1) ^ (CrcPolynomial & {32{next[0]}});
    return next;
  endfunction

endpackage
