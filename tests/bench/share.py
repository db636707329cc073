"""The share of its cycles in which a device works: `python -m tests.bench.share [REQUESTS]`.

The simulated clock runs free, so every cycle that the device spends waiting for the host counts
against it. This is a benchmark, never a test.
"""

import asyncio
import os
import secrets
import sys
import time

from lutlock_driver import address
from lutlock_driver.commands import Opcode, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import Device, operands
from lutlock_driver.serial_port import BAUD
from lutlock_fpga.simulator import launcher
from lutlock_fpga.simulator.launcher import Bus

BOARD_CLOCK_HZ = 100_000_000
CYCLES_A_BYTE = 10 * BOARD_CLOCK_HZ / BAUD
CALLERS = 8
