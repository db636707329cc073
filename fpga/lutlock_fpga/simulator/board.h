// What a board gives a device on either bus: a clock, a reset, noise and the tamper button.
//
//   PROGRAM FD [--while-stdin] [--free-running]
//
// FD is the bus's end, non-blocking. SIGUSR1 presses the button. With --while-stdin the program ends
// when its standard input does, and answers each byte there with a line that gives the cycles so far.
// The clock stops while the device has nothing to do, unless it is --free-running.

#pragma once

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>

#include "Vdevice.h"

constexpr int kCyclesPerPoll = 512;

class Board {
 public:
  Vdevice device;
  int bus;

  Board(int argc, char** argv) {
    if (argc < 2) std::exit(EXIT_FAILURE);
    bus = std::atoi(argv[1]);
    for (int index = 2; index < argc; ++index) {
      const std::string option = argv[index];
      if (option == "--while-stdin") lifeline_ = STDIN_FILENO;
      if (option == "--free-running") free_running_ = true;
    }

    // The launcher has blocked the signal, so that a press at any time waits here.
    sigset_t press;
    sigemptyset(&press);
    sigaddset(&press, SIGUSR1);
    button_ = signalfd(-1, &press, 0);

    std::random_device system("/dev/urandom");
    std::seed_seq seed{system(), system(), system(), system(), system(), system(), system(), system()};
    generator_.seed(seed);
    device.noise_valid_i = 1;
  }

  void Reset() {
    device.rst_i = 1;
    for (int cycle = 0; cycle < 4; ++cycle) Tick();
    device.rst_i = 0;
  }

  void Tick() {
    if (cycles_ % 64 == 0) noise_ = generator_();
    device.noise_i = noise_ >> cycles_ % 64 & 1;
    device.tamper_i = cycles_ < pressed_until_;
    device.clk_i = 0;
    device.eval();
    device.clk_i = 1;
    device.eval();
    ++cycles_;
  }

  // Whether `fd` has something to read; a negative one never has. Sleeps first, if `idle`.
  bool Poll(int fd, bool idle) {
    pollfd watched[] = {{fd, POLLIN, 0}, {button_, POLLIN, 0}, {lifeline_, POLLIN, 0}};
    const bool sleeps = idle && !free_running_ && !device.tamper_i && cycles_ >= pressed_until_;
    poll(watched, 3, sleeps ? -1 : 0);
    signalfd_siginfo press;
    if (watched[1].revents && read(button_, &press, sizeof press) > 0) {
      pressed_until_ = cycles_ + kPressCycles;
    }
    if (watched[2].revents) {
      char question;
      if (read(lifeline_, &question, 1) < 1) std::exit(EXIT_SUCCESS);
      std::printf("%" PRIu64 "\n", cycles_);
      std::fflush(stdout);
    }
    return watched[0].revents;
  }

 private:
  static constexpr int kPressCycles = 300;

  int button_, lifeline_ = -1;
  bool free_running_ = false;
  std::mt19937_64 generator_;
  uint64_t cycles_ = 0, pressed_until_ = 0, noise_ = 0;
};
