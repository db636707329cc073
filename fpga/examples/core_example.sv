// Drives the core through a whole key exchange, and checks that both sides get the same point.
// The keys and the randomness here come from the simulator. A real design needs a true source.
module core_example;

  localparam logic [7:0] PublicKey = 8'h02, Ecdh = 8'h03, Ok = 8'h5a;
  localparam logic [15:0] Secp256k1 = 16'd0;

  logic clk = 1'b0, rst = 1'b1, start = 1'b0;
  logic ready, done, request_read, reply_write;
  logic [7:0] opcode, status, request_addr, reply_addr;
  logic [15:0] length, reply_length, request_word, request_data, reply_data;
  logic [31:0] cycles;

  initial forever #5 clk = !clk;

  core u_core (
      .clk_i         (clk),
      .rst_i         (rst),
      .ready_o       (ready),
      .start_i       (start),
      .opcode_i      (opcode),
      .length_i      (length),
      .request_read_o(request_read),
      .request_addr_o(request_addr),
      .request_data_i(request_data),
      .reply_write_o (reply_write),
      .reply_addr_o  (reply_addr),
      .reply_data_o  (reply_data),
      .done_o        (done),
      .status_o      (status),
      .reply_length_o(reply_length),
      .cycles_o      (cycles)
  );

  // The two buffers. Word 0 is the most significant, and a read takes two cycles.
  logic [64:0][15:0] request;
  logic [31:0][15:0] reply;

  always_ff @(posedge clk) begin
    request_word <= request_read ? request[8'd64-request_addr] : '0;
    request_data <= request_word;
    if (reply_write) reply[8'd31-reply_addr] <= reply_data;
  end

  function automatic logic [255:0] random();
    for (int i = 0; i < 8; i++) random[32*i+:32] = $urandom;
  endfunction

  // `peer` and `result` are points: x, then y.
  task automatic command(input logic [7:0] code, input logic [255:0] scalar,
                         input logic [511:0] peer, output logic [511:0] result);
    while (!ready) @(negedge clk);
    request = {Secp256k1, random(), scalar, peer};
    opcode  = code;
    length  = code == Ecdh ? 16'd130 : 16'd66;
    start   = 1'b1;
    @(negedge clk) start = 1'b0;
    while (!done) @(negedge clk);
    if (status != Ok || reply_length != 16'd64) $fatal(1, "status %h", status);
    result = reply;
    $display("opcode %h took %0d cycles", code, cycles);
  endtask

  initial begin
    logic [255:0] alice, bob;
    logic [511:0] alice_public, bob_public, alice_shared, bob_shared;

    alice = random();
    bob   = random();
    repeat (4) @(negedge clk);
    rst = 1'b0;

    command(PublicKey, alice, '0, alice_public);
    command(PublicKey, bob, '0, bob_public);
    command(Ecdh, alice, bob_public, alice_shared);
    command(Ecdh, bob, alice_public, bob_shared);
    if (alice_shared != bob_shared) $fatal(1, "the two sides disagree");
    $display("both sides have x = %h", alice_shared[511:256]);
    $finish;
  end

endmodule
