// The gcd half of Bernstein and Yang's inversion ("Fast constant-time gcd computation and modular
// inversion"): one divstep a cycle on f and g, in rounds of a fixed length. Each round leaves a
// 2 x 2 matrix, which the program applies to the cofactors. So the unit serves any odd modulus.
//
//   if delta > 0 and g is odd:  (delta, f, g) <- (1 - delta, g, (g - f) / 2)
//   otherwise:                  (delta, f, g) <- (1 + delta, f, (g + (g mod 2) f) / 2)
module divsteps_inverter
  import core_pkg::*;
(
    input  logic                clk_i,
    input  logic                load_i,          // take f and g, whose limbs must be exact
    input  logic                round_i,         // start a round
    input  limb_t               f_i     [Limbs],
    input  limb_t               g_i     [Limbs],
    input  logic                read_i,
    input  logic          [1:0] entry_i,
    output matrix_entry_t       entry_o          // a cycle after read_i; otherwise zero
);

  localparam int Words = DivstepsRadixBits / WordBits;
  localparam int GcdLimbs = Limbs / Words;
  localparam int Radix = DivstepsRadixBits;
  localparam int Spare = $bits(gcd_limb_t) + 1 - Radix;

  logic [$clog2(DivstepsPerRound)-1:0] remaining_q;
  logic stepping_q, odd, odd_next, odd_d, swap, swap_d;
  delta_t delta_q;  // less 1/2

  // The decision steers every bit of f and g. So it is made a step ahead, and each limb has a copy.
  always_comb begin
    odd_d  = odd;
    swap_d = swap;
    if (load_i) begin
      odd_d  = g_i[0][0];
      swap_d = g_i[0][0];
    end else if (stepping_q) begin
      odd_d  = odd_next;
      swap_d = odd_next && (swap ? delta_q == '0 : !delta_q[$high(delta_q)] || delta_q == -1);
    end
  end

  always_ff @(posedge clk_i) begin
    if (round_i) remaining_q <= $bits(remaining_q)'(DivstepsPerRound - 1);
    else if (stepping_q) remaining_q <= remaining_q - 1'b1;
    stepping_q <= round_i || (stepping_q && remaining_q != '0);

    if (load_i) delta_q <= '0;
    else if (stepping_q) delta_q <= swap ? -delta_q : delta_q + delta_t'(1);
  end

  // Only the lowest bit of g decides anything, and no carry can reach it. So carries are never
  // passed up at all: each limb keeps its own, in spare bits that last for a whole inversion.
  logic [GcdLimbs:1] falling;
  assign falling[GcdLimbs] = 1'b0;

  for (genvar i = 0; i < GcdLimbs; i++) begin : g_limb
    gcd_limb_t f_q, g_q, f_new, g_new, addend;
    logic [Spare-1:0] g_top, addend_top;
    logic [$bits(gcd_limb_t)+1:0] left, right;
    logic odd_q, swap_q;

    (* keep *)
    always_ff @(posedge clk_i) begin
      odd_q  <= odd_d;
      swap_q <= swap_d;
    end

    always_comb begin
      f_new = '0;
      g_new = '0;
      for (int word = 0; word < Words; word++) begin
        f_new[word*WordBits+:WordBits] = f_i[i*Words+word][WordBits-1:0];
        g_new[word*WordBits+:WordBits] = g_i[i*Words+word][WordBits-1:0];
      end
    end

    // g + addend + swap + (falling << Radix) on one carry chain: half adders on the spare bits
    // make room for the falling bit, and an extra low bit takes the carry in.
    assign addend = swap_q ? ~f_q : odd_q ? f_q : '0;
    assign g_top = Spare'(g_q >>> Radix);
    assign addend_top = Spare'(addend >>> Radix);
    assign left = {g_top ^ addend_top, g_q[Radix-1:0], swap_q};
    assign right = {(g_top & addend_top) << 1 | Spare'(falling[i+1]), addend[Radix-1:0], swap_q};

    always_ff @(posedge clk_i) begin
      if (load_i) begin
        f_q <= f_new;
        g_q <= g_new;
      end else if (stepping_q) begin
        if (swap_q) f_q <= g_q;
        g_q <= gcd_limb_t'((left + right) >> 2);
      end
    end

    if (i == 0) begin : g_decide
      assign odd = odd_q;
      assign swap = swap_q;
      assign odd_next = g_q[1] ^ (odd_q && f_q[1] == swap_q);  // bit 1 of g +- f, as f is odd
    end else begin : g_pass_down
      assign falling[i] = g_q[0] ^ (odd_q && f_q[0]);
    end
  end

  // The matrix follows a cycle behind, which halves the load on the decision.
  logic restart_q, follow_q, was_odd_q, swapped_q;
  matrix_entry_t matrix[4];

  always_ff @(posedge clk_i) begin
    restart_q <= round_i;
    follow_q  <= stepping_q;
    was_odd_q <= odd;
    swapped_q <= swap;
    entry_o   <= read_i ? matrix[entry_i] : '0;
  end

  for (genvar column = 0; column < 2; column++) begin : g_column
    matrix_entry_t upper_q, lower_q, addend;

    assign addend = swapped_q ? ~upper_q : was_odd_q ? upper_q : '0;

    always_ff @(posedge clk_i) begin
      if (restart_q) begin
        upper_q <= matrix_entry_t'(column == 0);
        lower_q <= matrix_entry_t'(column == 1);
      end else if (follow_q) begin
        upper_q <= (swapped_q ? lower_q : upper_q) <<< 1;
        lower_q <= matrix_entry_t'(({lower_q, swapped_q} + {addend, swapped_q}) >> 1);
      end
    end

    assign matrix[column]   = upper_q;
    assign matrix[2+column] = lower_q;
  end

endmodule
