// Resets the core, then runs one command for each line of standard input. Numbers are decimal.
//
//   in:   opcode length byte...
//   out:  status cycles byte...

#include <array>
#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "Vcore.h"

namespace {

constexpr int kPatience = 1'000'000;  // Cycles. Far longer than any command.

// The core between its two buffers, which hold big-endian words.
struct Bench {
  Vcore core;
  std::array<uint16_t, 256> request{}, reply{};
  uint16_t fetched = 0;

  void Tick() {
    core.clk_i = 0;
    core.eval();
    const uint16_t fetching = core.request_read_o ? request[core.request_addr_o] : 0;
    if (core.reply_write_o) reply[core.reply_addr_o] = core.reply_data_o;
    core.clk_i = 1;
    core.eval();
    core.request_data_i = fetched;
    fetched = fetching;
  }

  void Await(const uint8_t& signal) {
    for (int cycle = 0; !signal; ++cycle) {
      if (cycle == kPatience) std::exit(EXIT_FAILURE);
      Tick();
    }
  }
};

}  // namespace

int main() {
  Bench bench;
  Vcore& core = bench.core;
  core.rst_i = 1;
  for (int cycle = 0; cycle < 4; ++cycle) bench.Tick();
  core.rst_i = 0;

  for (int opcode, length; std::cin >> opcode >> length;) {
    bench.request = bench.reply = {};
    for (int i = 0, byte; i < length && std::cin >> byte; ++i) {
      bench.request.at(i / 2) |= i % 2 ? byte : byte << 8;
    }

    bench.Await(core.ready_o);
    core.opcode_i = opcode;
    core.length_i = length;
    core.start_i = 1;
    bench.Tick();
    core.start_i = 0;
    bench.Await(core.done_o);

    std::cout << +core.status_o << ' ' << core.cycles_o;
    for (int i = 0; i < core.reply_length_o; ++i) {
      std::cout << ' ' << (bench.reply.at(i / 2) >> (i % 2 ? 0 : 8) & 0xff);
    }
    std::cout << '\n';
    bench.Tick();
  }
}
