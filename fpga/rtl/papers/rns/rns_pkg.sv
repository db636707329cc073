// What the units of Wu and Liu's "Elliptic curve point multiplication by generalized Mersenne
// numbers" share. lutlock_fpga/papers/rns.py describes the moduli and a value's layout.
package rns_pkg;

  typedef enum logic [1:0] {
    OpMultiply,
    OpToRns,
    OpFromRns,
    OpLoad
  } op_e;

  // What each channel multiplies by its factor. The first three are its own; all share the rest.
  typedef enum logic [2:0] {
    FromHeld,
    FromOther,
    FromSum,
    FromTop,    // the last channel's held residue
    FromAlpha,  // how many times a base extension has wrapped
    FromWord    // the first channel's sum
  } source_e;

  // One step, for every channel. A product issued in one step is in the sum three steps later.
  typedef struct packed {
    logic    issue;
    source_e source;
    logic    second;       // in the second base
    logic    fresh;        // replace the sum, rather than add to it
    logic    concatenate;  // reduce not a product, but the source below a higher word
    logic    chain;        // that word is the residue of two steps ago, rather than zero
    logic    capture;      // hold the sum, and start alpha again
    logic    round;        // from one half, which makes it exact for a small value
    logic    rotate;       // pass the held residues up by a channel
    logic    save;         // the sum is the result's second half
    logic    emit;         // the first channel's sum is the result's next word
    logic    settle;       // the words are all there, so take their least residue
  } control_t;

  function automatic logic [63:0] modulus(int bits, int exponent, logic second);
    return (64'd1 << bits) - (exponent == 0 ? 64'(second) : 64'd1 << exponent) + (second ? 1 : -1);
  endfunction

endpackage
