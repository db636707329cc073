// What passes in and out of one copy of the warden's processor.
package ports_pkg;

  typedef struct packed {
    logic        start;
    logic [7:0]  opcode;
    logic [15:0] length;
    logic [15:0] request_data;
  } from_link_t;

  typedef struct packed {
    logic        ready;
    logic        reply_write;
    logic [7:0]  reply_addr;
    logic [15:0] reply_data;
    logic        done;
    logic [7:0]  status;
    logic [9:0]  reply_length;
  } to_link_t;

  typedef struct packed {
    logic        ready;
    logic        request_read;
    logic [7:0]  request_addr;
    logic        reply_write;
    logic [7:0]  reply_addr;
    logic [15:0] reply_data;
    logic [7:0]  status;
    logic [15:0] reply_length;
  } from_core_t;

  typedef struct packed {
    to_link_t    link;
    logic        request_read;
    logic        root_read;
    logic [8:0]  read_addr;
    logic        core_start;
    logic [7:0]  core_opcode;
    logic [15:0] core_length;
    logic [15:0] core_request_data;
    logic        zeroise;
  } outputs_t;

endpackage
