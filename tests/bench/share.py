"""The share of its cycles in which a device works: `python -m tests.bench.share [REQUESTS]`.

The simulated clock runs free, so every cycle that the device spends waiting for the host counts
against it. This is a benchmark, never a test.
"""

import asyncio
import secrets
import sys
import time

from lutlock_driver import address
from lutlock_driver.channel import Channel
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.frames import CRC, REPLY_HEADER, REQUEST_HEADER
from lutlock_driver.keys import HostKey, Usage
from lutlock_driver.serial_port import BAUD
from lutlock_fpga.simulator import launcher
from lutlock_fpga.simulator.launcher import Bus

BOARD_CLOCK_HZ = 100_000_000
CYCLES_A_BYTE = 10 * BOARD_CLOCK_HZ / BAUD
CALLERS = 8


class Meter(Channel):
    """Adds up the device's own count of its work, and the bytes that go each way."""

    worked = sent = received = 0

    async def call(self, opcode, payload, **options):
        reply = await super().call(opcode, payload, **options)
        self.worked += reply.cycles
        self.sent += REQUEST_HEADER.size + len(payload) + len(payload) % 2 + CRC.size
        self.received += REPLY_HEADER.size + len(reply.payload) + len(reply.payload) % 2 + CRC.size
        return reply


async def measure(simulator, bus, requests):
    meter = Meter(address.parse(simulator.url).open(), deadline=30)
    device = await Device.over(meter)
    key = HostKey(SECP256K1, secrets.token_bytes(32), Usage.ECDH)
    public = await device.public_key(key)
    jobs = iter(range(requests))

    async def caller():
        for _ in jobs:
            assert await device.ecdh(key, SECP256K1.generator) == public

    meter.worked = meter.sent = meter.received = 0
    cycles, seconds = simulator.cycles(), time.monotonic()
    await asyncio.gather(*(caller() for _ in range(CALLERS)))
    cycles, seconds = simulator.cycles() - cycles, time.monotonic() - seconds
    await device.close()

    wire = max(meter.sent, meter.received) * CYCLES_A_BYTE if bus == Bus.UART else 0
    share, allowed = meter.worked / cycles, meter.worked / max(meter.worked, wire)
    print(
        f"{bus:<5} works in {share:.1%} of its cycles; the bus allows {allowed:.1%}; "
        f"ratio {share / allowed:.1%}\n      an ECDH: {meter.worked / requests:.0f} cycles of work "
        f"in {cycles / requests:.0f}, {meter.sent // requests} bytes in, "
        f"{meter.received // requests} out; simulated at {cycles / seconds / 1e6:.2f} MHz"
    )


def main(requests=500):
    for bus in Bus:
        program = launcher.build(bus=bus, clock_hz=BOARD_CLOCK_HZ)
        with launcher.run(program, bus=bus, free_running=True) as simulator:
            asyncio.run(measure(simulator, bus, requests))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
