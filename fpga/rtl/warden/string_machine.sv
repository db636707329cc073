// One copy of the warden's processor. An instruction makes a string of bytes from two others:
// a comes from memory or from a port, b from memory, and the result goes to either. Its time depends
// on lengths alone, never on the bytes.
module string_machine
  import ports_pkg::*;
  import warden_pkg::*;
#(
  parameter bit Simulated = 1'b0
) (
  input  logic       clk_i,
  input  logic       rst_i,
  input  from_link_t link_i,
  input  from_core_t core_i,
  input  logic [15:0] root_data_i,
  input  logic       noise_valid_i,
  input  logic       noise_i,
  input  logic       zeroised_i,
  output outputs_t   outputs_o  // All zero but what is in use, so that two copies can be compared.
);

  /* verilator lint_off UNUSEDSIGNAL */
  instruction_t ir;  // Its length is the sequencer's affair.
  /* verilator lint_on UNUSEDSIGNAL */
  signals_t     signals;
  logic         decode, issuing, proceed, event_q, issue, combine, write;
  logic [7:0]   result_q;
  logic         zero_q, carry_q;
  controls_t    controls_q;

  string_sequencer u_sequencer (
    .clk_i, .rst_i, .instruction_o(ir), .decode_o(decode), .issuing_o(issuing),
    .proceed_i(proceed), .event_i(event_q), .issue_o(issue), .combine_o(combine), .write_o(write),
    .signals_o(signals), .length_i(controls_q.length), .zero_i(zero_q), .carry_i(carry_q)
  );

  // What the instruction uses, a bit for each, from its second cycle to its last.
  logic [2**$bits(source_e)-1:0] from_q;
  logic [ToControls:ToMemory]    to_q;
  logic subtracts_q, ciphers_q, tags_q, wipes_q, awaits_command_q;

  always_ff @(posedge clk_i) begin
    if (decode) begin
      from_q           <= 1 << ir.source;
      to_q             <= $bits(to_q)'(1 << ir.sink >> ToMemory);
      subtracts_q      <= ir.op == OpSubtract;
      ciphers_q        <= ir.op inside {OpCipher, OpEncrypt, OpDecrypt};
      tags_q           <= ir.op inside {OpEncrypt, OpDecrypt};
      wipes_q          <= ir.op == OpWipe;
      awaits_command_q <= ir.op == OpWait && event_e'(ir.b) == OnCommand;
    end
    if (rst_i) {from_q, to_q, awaits_command_q} <= '0;
  end

  logic hash_ready, cipher_ready, mac_ready, mac_idle, noise_ready, core_idle, commanded_q;
  logic authenticates;

  // This closes a loop through every unit within one cycle. So each keeps the few registers behind
  // its `take_i` and `ready_o` a stage apart from its datapath, and they can be placed together.
  assign authenticates = tags_q || to_q[ToMac];
  assign proceed = (hash_ready || !(to_q[ToHash] || from_q[FromDigest]))
      && (cipher_ready || !ciphers_q) && (mac_ready || !authenticates)
      && (mac_idle || !from_q[FromMac]) && (noise_ready || !from_q[FromNoise]);

  always_ff @(posedge clk_i)
    event_q <= !decode && (awaits_command_q ? commanded_q : core_idle);

  // Memory: a copy for each operand. Constants lie where no write reaches.

  logic [1:0]  lanes;
  logic [15:0] memory_word, b_word;
  logic        stores;

  assign lanes  = wipes_q ? 2'b11 : ir.dst[0] ? 2'b01 : 2'b10;
  assign stores = write && to_q[ToMemory] && 32'(ir.dst) < ConstantsAddress;

  word_ram #(.AddressBits(AddressBits - 1), .Contents("warden_memory.hex")) u_memory_a (
    .clk_i, .write_i(stores ? lanes : '0), .write_address_i(ir.dst[AddressBits-1:1]),
    .data_i({2{result_q}}),
    .read_i(from_q[FromMemory]), .read_address_i(ir.a[AddressBits-1:1]), .data_o(memory_word)
  );

  word_ram #(.AddressBits(AddressBits - 1), .Contents("warden_memory.hex")) u_memory_b (
    .clk_i, .write_i(stores ? lanes : '0), .write_address_i(ir.dst[AddressBits-1:1]),
    .data_i({2{result_q}}),
    .read_i(1'b1), .read_address_i(ir.b[AddressBits-1:1]), .data_o(b_word)
  );

  // Units

  logic [15:0] digest_word, mac_word, core_word;
  logic [7:0]  keystream, noise_byte, mac_byte_q;
  logic        clear, noise_failed;
  verdict_t    verdict;
  logic [7:0]  key_byte_q;
  logic        cipher_key_q, mac_key_q;

  assign clear = rst_i || signals.clear;

  always_ff @(posedge clk_i) begin
    key_byte_q   <= result_q;
    cipher_key_q <= write && to_q[ToCipherKey];
    mac_key_q    <= write && to_q[ToMacKey];
  end

  sha256 u_hash (
    .clk_i, .clear_i(clear), .ready_o(hash_ready), .take_i(issue && to_q[ToHash]),
    .write_i(write && to_q[ToHash]), .data_i(result_q), .finish_i(signals.finish_hash),
    .address_i(ir.a[4:1]), .digest_o(digest_word)
  );

  chacha20 u_cipher (
    .clk_i, .clear_i(clear), .write_i(cipher_key_q), .data_i(key_byte_q),
    .start_i(signals.start_cipher), .ready_o(cipher_ready), .take_i(issue && ciphers_q),
    .byte_o(keystream)
  );

  poly1305 u_mac (
    .clk_i, .clear_i(clear), .write_key_i(mac_key_q), .key_i(key_byte_q), .ready_o(mac_ready),
    .take_i(issue && authenticates), .write_i(write && authenticates), .data_i(mac_byte_q),
    .idle_o(mac_idle), .address_i(ir.a[4:1]), .sum_o(mac_word)
  );

  noise_collector u_noise (
    .clk_i, .rst_i, .valid_i(noise_valid_i), .noise_i, .wanted_i(issuing && from_q[FromNoise]),
    .ready_o(noise_ready), .take_i(issue && from_q[FromNoise]), .byte_o(noise_byte),
    .failed_o(noise_failed)
  );

  mailbox u_mailbox (
    .clk_i, .rst_i, .write_i(write && (to_q[ToCore] || wipes_q) ? lanes : '0),
    .wipe_i(write && wipes_q), .write_address_i(ir.dst[8:1]), .data_i({2{result_q}}),
    .read_i(from_q[FromCore]), .read_address_i(ir.a[8:1]), .data_o(core_word),
    .start_i(signals.start_core), .idle_o(core_idle), .verdict_o(verdict),
    .core_i, .start_o(outputs_o.core_start), .request_data_o(outputs_o.core_request_data)
  );

  // Read, and combine

  facts_t facts;
  logic [7:0][15:0] fact_words;

  assign facts = '{
    length:       link_i.length,
    opcode:       link_i.opcode,
    simulated:    8'(Simulated),
    verdict:      verdict,
    zeroised:     8'(zeroised_i),
    noise_failed: 8'(noise_failed)
  };
  assign fact_words = {facts, ($bits(fact_words) - $bits(facts))'(0)};

  logic [15:0] fact_word_q, port_word_q, a_word;
  logic [1:0]  a_odd_q, b_odd_q;
  logic [7:0]  a_q, b_q, operand, result;
  logic [8:0]  sum;

  // A source that is not being read gives zero. That is not left to the two that both copies share,
  // where one flip would change both alike.
  assign a_word = memory_word | core_word | port_word_q | (from_q[FromRoot] ? root_data_i : '0)
      | (from_q[FromRequest] ? link_i.request_data : '0);

  always_ff @(posedge clk_i) begin
    fact_word_q <= from_q[FromFacts] ? fact_words[7-32'(ir.a[3:1])] : '0;
    port_word_q <= (from_q[FromDigest] ? digest_word : '0) | (from_q[FromMac] ? mac_word : '0)
        | {2{noise_byte}} | fact_word_q;
    a_odd_q     <= {a_odd_q[0], ir.a[0]};
    b_odd_q     <= {b_odd_q[0], ir.b[0]};
    a_q         <= a_odd_q[1] ? a_word[7:0] : a_word[15:8];
    b_q         <= b_odd_q[1] ? b_word[7:0] : b_word[15:8];
  end

  // In a subtraction, the carry is a borrow.
  assign operand = subtracts_q ? ~b_q : b_q;
  assign sum     = 9'(a_q) + 9'(operand) + {8'b0, carry_q ^ subtracts_q};

  always_comb begin
    case (ir.op)
      OpMove:            result = a_q;
      OpXor:             result = a_q ^ b_q;
      OpAnd:             result = a_q & b_q;
      OpAdd, OpSubtract: result = sum[7:0];
      OpSelect:          result = carry_q ? b_q : a_q;
      OpWipe:            result = '0;
      default:           result = a_q ^ keystream;
    endcase
  end

  always_ff @(posedge clk_i) begin
    result_q   <= combine ? result : '0;
    mac_byte_q <= !combine ? '0 : ir.op == OpDecrypt ? a_q : result;
    if (decode && ir.op < OpJump) zero_q <= 1'b1;
    else if (result_q != '0) zero_q <= 1'b0;
    if (ir.op inside {OpAdd, OpSubtract} && (decode || combine))
      carry_q <= combine && (sum[8] ^ subtracts_q);
  end

  // The link, and the core's command

  logic [$bits(controls_t)/8-1:0][7:0] control_bytes_q;
  logic [7:0] high_byte_q;
  logic [8:0] written_q;
  logic       replies;
  to_link_t   link_q;

  assign controls_q = control_bytes_q;
  assign replies    = write && to_q[ToReply] && ir.dst[0];

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < $size(control_bytes_q); i++)
      if (write && to_q[ToControls] && ir.dst[2:0] == 3'(i))
        control_bytes_q[$high(control_bytes_q)-i] <= result_q;
    if (write && to_q[ToReply]) high_byte_q <= result_q;
    written_q   <= link_i.start ? '0 : written_q + 9'(link_q.reply_write);
    commanded_q <= link_i.start || (commanded_q && !signals.done);

    link_q.ready        <= !link_i.start && !commanded_q && awaits_command_q;
    link_q.reply_write  <= replies;
    link_q.reply_addr   <= replies ? ir.dst[8:1] : '0;
    link_q.reply_data   <= replies ? {high_byte_q, result_q} : '0;
    link_q.done         <= signals.done;
    link_q.status       <= signals.done ? controls_q.status : '0;
    link_q.reply_length <= signals.done && controls_q.status == WardenOk ? {written_q, 1'b0} : '0;

    if (rst_i) {control_bytes_q, high_byte_q, written_q, commanded_q, link_q} <= '0;
  end

  assign outputs_o.link         = link_q;
  assign outputs_o.request_read = issuing && from_q[FromRequest];
  assign outputs_o.root_read    = from_q[FromRoot];
  assign outputs_o.read_addr    = from_q[FromRequest] || from_q[FromRoot] ? ir.a[9:1] : '0;
  assign outputs_o.core_opcode  = controls_q.core_command[23:16];
  assign outputs_o.core_length  = controls_q.core_command[15:0];
  assign outputs_o.zeroise      = signals.zeroise;

endmodule
