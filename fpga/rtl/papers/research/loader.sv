// Answers every request of a research build but the one that runs its program. LOAD carries records
// of four words, each an instruction and its address. INFO is answered from logic, so that no
// program can hide what this device is.
module loader
  import core_pkg::*;
  import link_pkg::*;
(
    input logic clk_i,
    input logic rst_i,

    output logic           ready_o,
    input  logic           start_i,
    input  logic    [ 7:0] opcode_i,
    input  logic    [15:0] length_i,
    input  logic    [15:0] request_data_i,  // two cycles after it is asked for
    output answer_t        answer_o,

    output logic    load_o,
    output record_t record_o
);

  localparam int DescriptionWords = $size(Description);

  logic busy_q, describing, loading, whole;
  logic [8:0] step_q, words;
  status_e refusal;

  assign ready_o = !busy_q;
  assign whole = length_i[2:0] == '0;
  assign describing = opcode_i == InfoOpcode;
  assign loading = opcode_i == LoadOpcode && whole;
  assign refusal = opcode_i == LoadOpcode ? StatusBadLength : StatusBadOpcode;
  assign words = describing ? 9'(DescriptionWords) : loading ? length_i[9:1] : '0;

  // A word is asked for at its own step, and is in record_o three steps later.
  assign load_o = busy_q && loading && step_q[1:0] == 2'd2 && step_q > 9'd2;

  assign answer_o = '{
          read: busy_q && loading && step_q < words,
          write: busy_q && describing && step_q < words,
          address: step_q[7:0],
          data: Description[5'(DescriptionWords-1)-step_q[4:0]],
          done: busy_q && step_q == words + 9'd2,
          status: describing || loading ? StatusOk : refusal
      };

  always_ff @(posedge clk_i) begin
    busy_q   <= !rst_i && (start_i || (busy_q && !answer_o.done));
    step_q   <= busy_q ? step_q + 1'b1 : '0;
    record_o <= record_t'({record_o, request_data_i});
  end

  logic unused_length;
  assign unused_length = ^length_i[15:10];  // The link takes no longer payload.

endmodule
