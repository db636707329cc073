"""`lutlock device zeroise`."""

import os

from lutlock.cli import remote
from lutlock.cli.enrol import DeviceUrl
from lutlock.cli.remote import DEFAULT_URL, Url
from lutlock_service.errors import SetupError


def zeroise(device: DeviceUrl, url: Url = DEFAULT_URL) -> None:
    """Wipe every secret that a device has loaded, and stop it until its power is cycled.

    If a server holds the port, that server is asked, with an admin's LUTLOCK_TOKEN.
    """
    import asyncio

    from lutlock_driver.errors import DeviceFailure

    try:
        asyncio.run(_directly(device.strip()))
    except (DeviceFailure, ValueError) as error:
        cause = f"Cannot reach the device itself: {error}."
        if "LUTLOCK_TOKEN" not in os.environ:
            raise SetupError(f"{cause} If a server holds it, set LUTLOCK_TOKEN.") from None
        try:
            with remote.server(url) as ask:
                ask("POST", "/v1/devices/zeroise", json={"device": device})
        except SetupError as refusal:
            raise SetupError(f"{cause}\nNor through the server: {refusal}") from None
    print("Zeroised. Its bitstream still holds the root secret, and loads it at the next start.")


async def _directly(url: str) -> None:
    from lutlock_driver.device import Device

    device = await Device.open(url)
    try:
        await device.zeroise()
    finally:
        await device.close()
