"""The simulated device as a board on a desk: it can be unplugged, and its cable can be noisy."""

import os
import random
import select
import subprocess
import threading
import tty

from tests.integration.processes import ENVIRONMENT, LUTLOCK, wait_for


class Board:
    def __init__(self, link):
        self.link = link

    def __enter__(self):
        self.plug_in()
        return self

    def __exit__(self, *_):
        self.unplug()

    def plug_in(self):
        self.process = subprocess.Popen([LUTLOCK, "sim", "--link", self.link], env=ENVIRONMENT)
        wait_for(lambda: self.link.exists() or self.process.poll() is not None, 600)
        assert self.process.poll() is None

    def unplug(self):
        self.process.kill()
        self.process.wait()


class Cable:
    """Relays a port through a pseudo-terminal, flipping bits in the `noisy` directions."""

    def __init__(self, link):
        self.noisy = set()
        self._device = os.open(link, os.O_RDWR | os.O_NOCTTY)
        self._host, self._port = os.openpty()
        tty.setraw(self._port)
        self.url = f"serial://{os.ttyname(self._port)}"
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._relay)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()
        for descriptor in (self._device, self._host, self._port):
            os.close(descriptor)

    def _relay(self):
        noise = random.Random(2)
        routes = {self._host: ("requests", self._device), self._device: ("replies", self._host)}
        while not self._stop.is_set():
            for source in select.select(list(routes), [], [], 0.05)[0]:
                direction, destination = routes[source]
                data = bytearray(os.read(source, 4096))
                if data and direction in self.noisy:
                    data[noise.randrange(len(data))] ^= 1 << noise.randrange(8)
                os.write(destination, data)
