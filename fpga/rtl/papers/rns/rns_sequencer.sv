// The steps of rns_multiplier's operations. None depends on a value.
module rns_sequencer
  import rns_pkg::*;
#(
    parameter int Channels = 5,
    parameter int RowBits  = 5
) (
    input  logic                   clk_i,
    input  logic                   rst_i,
    input  logic                   start_i,
    input  op_e                    op_i,
    output control_t               control_o,
    output logic     [RowBits-1:0] row_o,      // the constant that the next step multiplies by
    output logic                   done_o
);

  localparam int N = Channels;
  localparam int FromRnsRow = 2 * N + 5;
  localparam int Loop = 3;  // the first of the steps that find one word

  op_e op, op_q;
  logic [5:0] step, step_q;
  logic [$clog2(N+1)-1:0] words_q;
  logic running, running_q, last, last_q, again, again_q;
  control_t control;

  // The next step is decoded, so that the channels are steered from flip-flops.
  assign running = !rst_i && (start_i || (running_q && !last_q));
  assign op      = start_i ? op_i : op_q;
  assign step    = start_i ? '0 : again_q ? 6'(Loop) : step_q + 1'b1;

  function automatic control_t product(source_e source, logic second, logic fresh);
    product        = '0;
    product.issue  = 1'b1;
    product.source = source;
    product.second = second;
    product.fresh  = fresh;
  endfunction

  // Step i of a base extension: each held residue in turn, and then alpha.
  function automatic control_t extension(int i, logic second, logic fresh);
    extension        = product(i == N ? FromAlpha : FromTop, second, fresh && i == 0);
    extension.rotate = i != N;
  endfunction

  always_comb begin
    control = '0;
    row_o   = '0;
    last    = 1'b0;
    again   = 1'b0;
    // Unrolled, so that each step's control is a constant.
    for (int s = 0; s < 2 * N + 14; s++) begin
      if (step == 6'(s)) begin
        unique case (op)
          // Algorithm 1.
          OpMultiply: begin
            if (s < 2) control = product(s == 0 ? FromHeld : FromOther, s == 1, 1'b1);
            if (s == 3 || s == 4) control = product(FromSum, s == 4, 1'b1);
            if (s >= 7 && s <= N + 7) control = extension(s - 7, 1'b1, 1'b0);
            if (s == N + 10) control = product(FromSum, 1'b1, 1'b1);
            if (s >= N + 11 && s <= 2 * N + 11) control = extension(s - N - 11, 1'b0, 1'b1);
            control.capture = s == 6 || s == N + 10;
            control.round   = s == N + 10;
            control.save    = s == N + 13;
            row_o           = RowBits'(s < 7 ? s - 3 : s < N + 10 ? s - 5 : s - 7);
            last            = s == 2 * N + 13;
          end
          // Algorithm 4: Horner's rule from the top word down, in the two bases by turns.
          OpToRns: begin
            if (s < 2 * N) control = product(FromTop, s % 2 == 0, 1'b1);
            control.concatenate = 1'b1;
            control.chain       = s >= 2;
            control.rotate      = s % 2 == 1;
            control.save        = s == 2 * N + 1;
            last                = s == 2 * N + 1;
          end
          // Equations 18 and 19: extend to the modulus 2^L for a word, and divide that word out.
          OpFromRns: begin
            if (s == 0 || s == N + 6) control = product(FromHeld, 1'b0, 1'b1);
            if (s > Loop && s <= N + 4) control = extension(s - Loop - 1, 1'b1, 1'b1);
            if (s == N + 7) control = product(FromWord, 1'b0, 1'b0);
            control.capture = s == Loop;
            control.round   = 1'b1;
            control.emit    = s == N + 7;
            row_o           = RowBits'(FromRnsRow + (s == 0 ? 0 : s < N + 6 ? s - 3 : s - 4));
            last            = s == N + 9 && words_q == $bits(words_q)'(N);
            again           = s == N + 9;
            control.settle  = last;
          end
          OpLoad: last = 1'b1;
        endcase
      end
    end
  end

  always_ff @(posedge clk_i) begin
    running_q <= running;
    op_q      <= op;
    step_q    <= step;
    last_q    <= last;
    again_q   <= again;
    control_o <= running ? control : '0;
    words_q   <= start_i ? '0 : words_q + $bits(words_q)'(control_o.emit);
    done_o    <= !rst_i && running_q && last_q;
  end

endmodule
