"""The simulated device as a board on a desk: it can be unplugged, and its cable can be noisy."""

import contextlib
import os
import random
import select
import socket
import subprocess
import threading
import tty

from lutlock_driver.pcie.registers import WORD
from lutlock_driver.pcie.simulated import ACCESS
from lutlock_fpga.simulator.ports import Bus
from tests.integration.processes import ENVIRONMENT, LUTLOCK, PROFILE, wait_for


class Board:
    """`options` go to `lutlock sim`."""

    def __init__(self, link, *options, bus=Bus.UART):
        self.link, self.url = link, Bus(bus).url(link)
        options = ("--link", link, "--bus", bus, "--profile", PROFILE, *options)
        self._command = [LUTLOCK, "sim", *options]

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug_in(self):
        self.process = subprocess.Popen(self._command, env=ENVIRONMENT)
        wait_for(lambda: self.link.exists() or self.process.poll() is not None, 600)
        assert self.process.poll() is None

    def unplug(self):
        self.process.kill()
        self.process.wait()


class Cable:
    """Relays a board's link, on either bus, flipping bits of frames in the `noisy` directions."""

    def __init__(self, link):
        self.noisy = set()
        self.heard = {"requests": bytearray(), "replies": bytearray()}
        self._link = link
        self._noise = random.Random(2)
        self._stop = threading.Event()
        self._held = contextlib.ExitStack()
        if link.is_socket():
            self._listener = self._held.enter_context(_packet_socket())
            self._listener.bind(f"{link}~")
            self._held.callback(os.unlink, f"{link}~")
            self._listener.listen()
            self.url, relay = Bus.PCIE.url(f"{link}~"), self._relay_window
        else:
            self._device = os.open(link, os.O_RDWR | os.O_NOCTTY)
            self._host, port = os.openpty()
            for descriptor in (self._device, self._host, port):
                self._held.callback(os.close, descriptor)
            tty.setraw(port)
            self.url, relay = Bus.UART.url(os.ttyname(port)), self._relay_line
        self._thread = threading.Thread(target=relay)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        self._held.close()

    def _relay_line(self):
        self._relay(self._host, self._device, shortest=1, header=0)

    def _relay_window(self):
        """A register is one word, and is spared: the bus has a CRC of its own."""
        for _ in self._readable(self._listener):
            with self._listener.accept()[0] as host, _packet_socket() as device:
                device.connect(str(self._link))
                with contextlib.suppress(ConnectionError):
                    self._relay(host.fileno(), device.fileno(), 2 * WORD, ACCESS.size)

    def _relay(self, host, device, shortest, header):
        routes = {host: ("requests", device, header), device: ("replies", host, 0)}
        for source in self._readable(*routes):
            direction, destination, start = routes[source]
            data = bytearray(os.read(source, 4096))
            if not data and not os.isatty(source):  # A raw terminal may read nothing, and go on.
                return
            if direction in self.noisy and len(data) - start >= shortest:
                data[self._noise.randrange(start, len(data))] ^= 1 << self._noise.randrange(8)
            self.heard[direction] += data[start:]
            os.write(destination, data)

    def _readable(self, *sources):
        while not self._stop.is_set():
            yield from select.select(sources, [], [], 0.05)[0]


def _packet_socket():
    return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
