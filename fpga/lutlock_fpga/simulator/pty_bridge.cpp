// Joins a device's UART pins to a pseudo-terminal, whose master side is its FD. It knows nothing of
// frames.

#include <cstdint>
#include <deque>
#include <vector>

#include "board.h"

namespace {

constexpr double kBit = CLOCKS_PER_BIT;  // Need not be whole.
constexpr int kBitsPerByte = 10;         // Start, eight of data, stop.
constexpr int kByte = kBitsPerByte * kBit + 1;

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

}  // namespace

int main(int argc, char** argv) {
  Board board(argc, argv);
  Vdevice& device = board.device;
  const int line = board.bus;
  device.uart_rx_i = 1;
  board.Reset();

  Transmitter transmitter;
  Receiver receiver;
  // Cycles since the device last sent, and since anything at all went on; each stops at kByte.
  int silent = 0, idle = 0;
  for (;;) {
    const bool wants_bytes = transmitter.bytes.size() < kCyclesPerPoll;
    if (board.Poll(wants_bytes ? line : -1, idle == kByte)) {
      uint8_t chunk[1024];
      const ssize_t size = read(line, chunk, sizeof chunk);
      if (size > 0) transmitter.bytes.insert(transmitter.bytes.end(), chunk, chunk + size);
    }

    for (int cycle = 0; cycle < kCyclesPerPoll; ++cycle) {
      device.uart_rx_i = transmitter.NextLevel();
      board.Tick();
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
