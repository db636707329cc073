// Clocks a device, and joins its UART pins to a pseudo-terminal. It knows nothing of frames.
//
//   PROGRAM FD [--while-stdin]
//
// FD is the terminal's master side, non-blocking. With --while-stdin the program ends when its
// standard input does. The clock stops while the device has nothing to do.

#include <poll.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <deque>
#include <vector>

#include "Vdevice.h"

namespace {

constexpr double kBit = CLOCKS_PER_BIT;  // Need not be whole.
constexpr int kBitsPerByte = 10;         // Start, eight of data, stop.
constexpr int kByte = kBitsPerByte * kBit + 1;
constexpr int kCyclesPerPoll = 512;

// The host's transmitter. Bytes follow each other with no gap.
class Transmitter {
 public:
  std::deque<uint8_t> bytes;

  bool NextLevel() {
    if (bytes.empty()) return true;
    const unsigned bits = 0x200 | bytes.front() << 1;
    const bool level = bits >> static_cast<int>(elapsed_ / kBit) & 1;
    if (++elapsed_ >= kBitsPerByte * kBit) {
      elapsed_ -= kBitsPerByte * kBit;
      bytes.pop_front();
    }
    return level;
  }

 private:
  double elapsed_ = 0;
};

// The host's receiver. It samples each bit in its middle, and drops a byte with no stop bit.
class Receiver {
 public:
  std::vector<uint8_t> bytes;

  bool idle() const { return count_ == 0 && elapsed_ == 0; }

  void Sample(bool level) {
    if (idle() && level) return;
    if (++elapsed_ < (count_ + 0.5) * kBit) return;
    bits_ |= level << count_;
    if (++count_ < kBitsPerByte) return;
    if (level) bytes.push_back(bits_ >> 1);
    bits_ = count_ = elapsed_ = 0;
  }

 private:
  int bits_ = 0, count_ = 0, elapsed_ = 0;
};

void Tick(Vdevice& device) {
  device.clk_i = 0;
  device.eval();
  device.clk_i = 1;
  device.eval();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  const int line = std::atoi(argv[1]);
  pollfd watched[] = {{line, POLLIN, 0}, {argc > 2 ? STDIN_FILENO : -1, POLLIN, 0}};

  Vdevice device;
  device.uart_rx_i = 1;
  device.rst_i = 1;
  for (int cycle = 0; cycle < 4; ++cycle) Tick(device);
  device.rst_i = 0;

  Transmitter transmitter;
  Receiver receiver;
  // Cycles since the device last sent, and since anything at all went on; each stops at kByte.
  int silent = 0, idle = 0;
  for (;;) {
    const bool wants_bytes = transmitter.bytes.size() < kCyclesPerPoll;
    watched[0].events = wants_bytes ? POLLIN : 0;
    poll(watched, 2, idle == kByte ? -1 : 0);
    if (watched[1].revents) return EXIT_SUCCESS;
    if (watched[0].revents) {
      uint8_t chunk[1024];
      const ssize_t size = read(line, chunk, sizeof chunk);
      if (size > 0) transmitter.bytes.insert(transmitter.bytes.end(), chunk, chunk + size);
    }

    for (int cycle = 0; cycle < kCyclesPerPoll; ++cycle) {
      device.uart_rx_i = transmitter.NextLevel();
      Tick(device);
      receiver.Sample(device.uart_tx_o);
      silent = receiver.idle() ? silent + (silent < kByte) : 0;
      idle = silent && transmitter.bytes.empty() && !device.busy_o ? idle + (idle < kByte) : 0;
    }

    // Whole bursts, to wake the host once for a reply. As on a wire, what it has no room for is lost.
    if (!receiver.bytes.empty() && (silent == kByte || receiver.bytes.size() >= 256)) {
      [[maybe_unused]] const ssize_t sent = write(line, receiver.bytes.data(), receiver.bytes.size());
      receiver.bytes.clear();
    }
  }
}
