"""Counts the cycles of a profile's commands, on its RTL. Any valid operands give the same."""

import asyncio
import secrets
from dataclasses import asdict

from lutlock_driver.commands import Profile, Status
from lutlock_driver.curves import SECP256K1
from lutlock_driver.device import Device
from lutlock_driver.examination import Findings, examine
from lutlock_fpga import core_commands, profiles, root_store
from lutlock_fpga.core_commands import Opcode
from lutlock_fpga.microcode.assembler import Image, assemble
from lutlock_fpga.programs import fast
from lutlock_fpga.simulator import bench, launcher


def measure(profile: Profile) -> dict[str, object]:
    """Whole commands as `lutlock device test` gives them, and the core's part of two."""
    with launcher.child(profile, root=secrets.token_bytes(root_store.ROOT_SIZE)) as simulator:
        figures = asdict(asyncio.run(_examine(simulator.url)))
    del figures["ecdh_per_second"]
    figures["curves"] = {
        curve: {f"{command}_cycles": count for command, count in counts.items()}
        for curve, counts in figures.pop("cycles").items()
    }
    return figures | of_the_core(profile)


def of_the_core(profile: Profile) -> dict[str, int]:
    def count(image: Image, opcode: Opcode, *operands: int) -> int:
        command = opcode, core_commands.request(SECP256K1, *operands)
        [result] = bench.run(bench.build(profile), image, [command])
        if result.status != Status.OK:
            raise launcher.SimulatorError(
                f"The core answered {opcode.name} with {result.status.name}."
            )
        return result.cycles

    shipped, ecdh = profiles.image(profile), (Opcode.ECDH, 2, SECP256K1.gx, SECP256K1.gy)
    figures = {
        "core_ecdh_cycles": count(shipped, *ecdh),
        "core_keygen_cycles": count(shipped, Opcode.PUBLIC_KEY, 2),
    }
    if profile == Profile.FAST:
        figures["unblinded_cycles"] = count(
            assemble(fast.build(shipped.units, blinded=False)), *ecdh
        )
    return figures


async def _examine(url: str) -> Findings:
    device = await Device.open(url, deadline=60)
    try:
        return await examine(device, rounds=1, burst=0)
    finally:
        await device.close()
