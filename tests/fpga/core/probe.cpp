// The whole device as a shared library, with its registers and memories open to probe.py.

#include <cstdint>
#include <cstring>

#include "Vdevice.h"
#include "verilated_syms.h"

// What is outside the device. Each field is a whole word, for probe.py to read as one.
struct Surroundings {
  uint64_t noise = 1;    // Marsaglia's xorshift.
  uint64_t ones = 128;   // Of 256 samples.
  uint64_t tamper = 0;
};

struct Probe {
  VerilatedContext context;
  Vdevice device{&context};
  Surroundings surroundings;
};

struct Span {
  uint8_t* data;
  size_t size;
};

extern "C" {

Probe* probe_new() {
  Probe* probe = new Probe;
  probe->device.eval();  // Loads the memories.
  return probe;
}

Span probe_surroundings(Probe* probe) {
  return {reinterpret_cast<uint8_t*>(&probe->surroundings), sizeof probe->surroundings};
}

// Empty for a variable that is missing, or not public.
Span probe_find(Probe* probe, const char* scope_name, const char* name) {
  const VerilatedScope* scope = probe->context.scopeFind(scope_name);
  const VerilatedVar* variable = scope ? scope->varFind(name) : nullptr;
  if (!variable) return {};
  return {static_cast<uint8_t*>(variable->datap()), variable->totalSize()};
}

void probe_save(const Span* spans, size_t count, uint8_t* state) {
  for (; count--; state += spans++->size) std::memcpy(state, spans->data, spans->size);
}

void probe_restore(const Span* spans, size_t count, const uint8_t* state) {
  for (; count--; state += spans++->size) std::memcpy(spans->data, state, spans->size);
}

// One byte of `rx` and of `tx` for each cycle. Each span is sampled before each rising edge, and
// its samples lie together in `trace`.
void probe_run(Probe* probe, size_t cycles, bool reset, const uint8_t* rx, uint8_t* tx,
               const Span* spans, size_t count, uint8_t* trace) {
  Vdevice& device = probe->device;
  uint64_t& noise = probe->surroundings.noise;
  device.rst_i = reset;
  device.tamper_i = probe->surroundings.tamper;
  device.noise_valid_i = 1;
  for (size_t cycle = 0; cycle < cycles; ++cycle) {
    device.uart_rx_i = rx[cycle];
    noise ^= noise << 13;
    noise ^= noise >> 7;
    noise ^= noise << 17;
    device.noise_i = noise >> 56 < probe->surroundings.ones;
    device.clk_i = 0;
    device.eval();
    tx[cycle] = device.uart_tx_o;
    uint8_t* samples = trace;
    for (const Span* span = spans; span < spans + count; samples += cycles * span++->size) {
      std::memcpy(samples + cycle * span->size, span->data, span->size);
    }
    device.clk_i = 1;
    device.eval();
  }
}

bool probe_busy(Probe* probe) { return probe->device.busy_o; }
}
