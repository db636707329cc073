// The ports of a frame buffer.
package buffer_pkg;
  import link_pkg::*;

  typedef logic [15:0] word_t;

  typedef struct packed {
    logic  valid;
    addr_t addr;
    word_t data;
  } write_t;

  typedef struct packed {
    logic  valid;
    addr_t addr;
  } read_t;

  // The answer to a read_t. `good`: the word was written to this address, and has not changed.
  typedef struct packed {
    logic  good;
    addr_t addr;
    word_t data;
  } fetched_t;

  localparam addr_t LastHeaderAddr = PayloadAddr - 1'b1;

  // The last word before the CRC, in a frame with `length` bytes of payload.
  function automatic addr_t last_addr(word_t length);
    return addr_t'((length + {6'b0, LastHeaderAddr, 1'b1}) >> 1);
  endfunction

endpackage
