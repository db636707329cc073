// a * b / 2^(16 digits) mod m, for any odd m: Montgomery's method ("Modular multiplication without
// trial division"), on all the limbs of b and one digit of a at a time. So the time follows the
// modulus's width. The product appears three cycles after the last digit, and stays until the next
// replaces it; that one may start as soon as the digits have been taken.
//
// set_modulus_i takes m from a_i, and -1/m mod 2^16 from b_i. If that is one, as it is for every
// NIST prime or its negative, a digit takes one cycle. Otherwise slow_i gives it a second, in which
// to find the quotient.
//
// Quotient digits are signed, so the product is within |a b| / 2^(16 digits) + |m| / 2.
module field_multiplier
  import core_pkg::*;
(
    input  logic                    clk_i,
    input  logic                    set_modulus_i,
    input  logic     [ModeBits-1:0] digits_i,
    input  logic                    slow_i,
    input  logic                    start_i,
    input  limb_t                   a_i          [Limbs],
    input  limb_t                   b_i          [Limbs],
    output product_t                product_o    [Limbs]
);

  typedef logic signed [WordBits-1:0] word_t;

  logic [ModeBits-1:0] digits_q, remaining_q;
  logic slow_q, resting_q, fresh_q;
  logic feed, last_digit;
  logic add_q, first_q, finish;
  logic [2:0] last_q;
  word_t quotient_factor_q, slow_quotient_q, quotient;

  assign feed = remaining_q != '0 && !resting_q;
  assign last_digit = remaining_q == ModeBits'(1);
  assign finish = slow_q ? last_q[2] : last_q[1];

  always_ff @(posedge clk_i) begin
    if (set_modulus_i) begin
      digits_q          <= digits_i;
      slow_q            <= slow_i;
      quotient_factor_q <= word_t'(b_i[0]);
    end
    remaining_q <= start_i ? digits_q : remaining_q - ModeBits'(feed);
    resting_q   <= !start_i && feed && slow_q;
    fresh_q     <= start_i;
    add_q       <= feed;
    first_q     <= fresh_q;
    last_q      <= {last_q[1:0], feed && last_digit};
  end

  limb_t waiting[Limbs+1];  // the digits of a that are still to come
  lane_t lanes[Limbs+1], multiples[Limbs+1], results[Limbs];
  factor_t digit;

  // A short value's upper limbs need not be zero, since carries never ripple. But all that they can
  // hold is its sign, which the last digit's own top bit gives too.
  assign digit = last_digit ? factor_t'(word_t'(waiting[0])) : waiting[0];
  assign waiting[Limbs] = '0;
  assign lanes[Limbs] = '0;
  assign multiples[Limbs] = '0;

  for (genvar i = 0; i < Limbs; i++) begin : g_lane
    limb_t a_q, b_q, modulus_q;
    partial_t partial_q;
    lane_t lane_q, result_q, early, late;

    // Adding quotient * m clears the lowest word, so that the sum can move down one place. The
    // quotient has to cross the chip and a DSP block first, so all else is added meanwhile.
    assign multiples[i] = lane_t'(longint'(quotient) * longint'(modulus_q));

    if (i == 0) begin : g_bottom
      // The two lowest words add up to 0 if both are zero, and otherwise to 2^16.
      assign early = lanes[1] + (lane_q >>> WordBits) + lane_t'(word_t'(lane_q) != '0);
      assign late = multiples[1] + (multiples[0] >>> WordBits);
      assign quotient = slow_q ? slow_quotient_q : word_t'(lane_q);
      always_ff @(posedge clk_i) slow_quotient_q <= word_t'(lane_q) * quotient_factor_q;
    end else begin : g_other
      assign early = lanes[i+1];
      assign late  = multiples[i+1];
    end

    always_ff @(posedge clk_i) begin
      if (set_modulus_i) modulus_q <= a_i[i];
      if (start_i) begin
        a_q <= a_i[i];
        b_q <= b_i[i];
      end else if (feed) begin
        a_q <= waiting[i+1];
      end
      if (feed) partial_q <= partial_t'(longint'(digit) * longint'(b_q));
      if (add_q) lane_q <= first_q ? lane_t'(partial_q) : (early + lane_t'(partial_q)) + late;
      if (finish) result_q <= early + late;
    end

    assign waiting[i] = a_q;
    assign lanes[i]   = lane_q;
    assign results[i] = result_q;
  end

  limb_carry #(
      .InBits ($bits(lane_t)),
      .OutBits($bits(product_t))
  ) u_carry (
      .limbs_i(results),
      .limbs_o(product_o)
  );

endmodule
