// Block RAM of big-endian words, written by the byte. A read is answered two cycles later; for no
// read, the answer is zero. No word is read for use in the cycle in which it is written.
module word_ram #(
  parameter int    AddressBits = 8,
  parameter string Contents    = ""
) (
  input  logic                   clk_i,
  input  logic [1:0]             write_i,  // For the high byte and for the low one.
  input  logic [AddressBits-1:0] write_address_i,
  input  logic [15:0]            data_i,
  input  logic                   read_i,
  input  logic [AddressBits-1:0] read_address_i,
  output logic [15:0]            data_o
);

  logic [15:0] words[2**AddressBits];
  logic [15:0] word_q;
  logic        reading_q;

  if (Contents != "") begin : g_contents
    initial $readmemh(Contents, words);
  end

  always_ff @(posedge clk_i) begin
    if (write_i[1]) words[write_address_i][15:8] <= data_i[15:8];
    if (write_i[0]) words[write_address_i][7:0] <= data_i[7:0];
    word_q    <= words[read_address_i];
    reading_q <= read_i;
    data_o    <= reading_q ? word_q : '0;
  end

endmodule
