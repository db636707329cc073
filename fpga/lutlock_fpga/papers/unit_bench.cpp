// Runs operations on the units in `unit_bench`, each of which has a clock of its own, so that the
// idle ones cost nothing. A line of input is a unit's number, a mode, and a, b and the modulus in
// hex; the line of output is the cycles taken, and the result in hex.

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <set>
#include <string>

#include "Vunit_bench.h"

namespace {

constexpr int kWords = sizeof(Vunit_bench::a_i) / sizeof(EData);
constexpr int kPatience = 10000;
using Value = VlWide<kWords>;

[[noreturn]] void fail(int unit, const char* reason) {
  std::fprintf(stderr, "Unit %d %s.\n", unit, reason);
  std::exit(1);
}

void read(Value& value) {
  std::string hex;
  std::cin >> hex;
  hex.insert(0, 8 * kWords - hex.size(), '0');
  for (int i = 0; i < kWords; i++) {
    value[i] = std::stoul(hex.substr(8 * (kWords - 1 - i), 8), nullptr, 16);
  }
}

std::string hex(const Value& value) { return VL_TO_STRING(value).substr(2); }

}  // namespace

int main() {
  VerilatedContext context;
  context.randReset(2);  // No unit may count on its registers' first values.
  context.randSeed(1);
  Vunit_bench top{&context};
  std::set<int> reset;
  int unit, mode;

  const auto tick = [&] {
    for (const bool level : {false, true}) {
      top.clk_i = level;
      top.eval();
    }
  };

  for (int line = 0; std::cin >> unit >> mode; line++) {
    top.clk_i = top.start_i = top.rst_i = 0;
    top.eval();
    top.unit_i = unit;
    if (reset.insert(unit).second) {
      top.rst_i = 1;
      for (int i = 0; i < 4; i++) tick();
      top.rst_i = 0;
    }

    top.mode_i = mode;
    for (Value* value : {&top.a_i, &top.b_i, &top.modulus_i}) read(*value);
    top.start_i = 1;
    tick();  // The top registers its inputs, so this is the cycle in which the unit sees start_i.

    // Only the modulus has to stay.
    top.start_i = 0;
    top.mode_i = mode ^ 3;
    for (int i = 0; i < kWords; i++) top.a_i[i] = ~top.a_i[i], top.b_i[i] = ~top.b_i[i];

    int cycles = 0;
    do {
      tick();
      if (++cycles > kPatience) fail(unit, "did not finish");
    } while (!top.done_o);
    const std::string result = hex(top.result_o);
    std::printf("%d %s\n", cycles, result.c_str());

    // The next operation follows at once, or after a pause.
    for (int i = 0; i < line % 3 * 4; i++) {
      tick();
      if (top.done_o || hex(top.result_o) != result) fail(unit, "did not come to rest");
    }
  }
}
