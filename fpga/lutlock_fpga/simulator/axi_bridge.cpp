// Joins a device's AXI4-Lite port to a Unix socket, as a PCIe bridge joins it to a BAR. It knows
// nothing of registers. Its FD listens for SOCK_SEQPACKET connections, which are served in turn;
// lutlock_driver's pcie/simulated.py defines the messages.

#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "board.h"

namespace {

constexpr uint32_t kWord = 4;

struct Access {
  uint32_t offset, bytes_to_read;
  uint32_t words[256];
};

// The port's outputs come from registers, so a handshake is known before the edge that makes it.
void Write(Board& board, uint32_t offset, uint32_t word) {
  Vdevice& port = board.device;
  port.awaddr_i = offset % WINDOW_SIZE;
  port.wdata_i = word;
  port.awvalid_i = port.wvalid_i = 1;
  for (bool answered = false; !answered;) {
    const bool address_taken = port.awready_o, data_taken = port.wready_o;
    answered = port.bvalid_o;
    board.Tick();
    if (address_taken) port.awvalid_i = 0;
    if (data_taken) port.wvalid_i = 0;
  }
}

uint32_t Read(Board& board, uint32_t offset) {
  Vdevice& port = board.device;
  port.araddr_i = offset % WINDOW_SIZE;
  port.arvalid_i = 1;
  for (;;) {
    const bool address_taken = port.arready_o, answered = port.rvalid_o;
    const uint32_t word = port.rdata_o;
    board.Tick();
    if (address_taken) port.arvalid_i = 0;
    if (answered) return word;
  }
}

// Makes every access that the host has sent. False once the host has gone.
bool Serve(Board& board, int host) {
  for (Access access;;) {
    const ssize_t size = recv(host, &access, sizeof access, MSG_DONTWAIT);
    if (size < 0) return errno == EAGAIN || errno == ECONNRESET;  // Messages may still be queued.
    const ssize_t bytes_to_write = size - offsetof(Access, words);
    if (bytes_to_write < 0 || access.bytes_to_read > sizeof access.words) return false;

    for (uint32_t index = 0; index < bytes_to_write / kWord; ++index) {
      Write(board, access.offset + kWord * index, access.words[index]);
    }
    const uint32_t words = access.bytes_to_read / kWord;
    for (uint32_t index = 0; index < words; ++index) {
      access.words[index] = Read(board, access.offset + kWord * index);
    }
    if (words) send(host, access.words, kWord * words, MSG_DONTWAIT | MSG_NOSIGNAL);
  }
}

}  // namespace

int main(int argc, char** argv) {
  Board board(argc, argv);
  board.device.bus_rst_i = 0;
  board.device.wstrb_i = 0xf;
  board.device.bready_i = board.device.rready_i = 1;
  board.Reset();

  for (int host = -1;;) {
    if (board.Poll(host < 0 ? board.bus : host, !board.device.busy_o)) {
      if (host < 0) {
        host = accept(board.bus, nullptr, nullptr);
      } else if (!Serve(board, host)) {
        close(host);
        host = -1;
      }
    }
    for (int cycle = 0; cycle < kCyclesPerPoll; ++cycle) board.Tick();
  }
}
