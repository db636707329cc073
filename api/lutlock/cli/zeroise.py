"""`lutlock device zeroise`."""

from lutlock.cli.connection import Connect, connecting
from lutlock.cli.enrol import DeviceUrl
from lutlock.client.errors import LutlockError
from lutlock_service.errors import SetupError


@connecting
def zeroise(connect: Connect, device: DeviceUrl) -> None:
    """Wipe every secret that a device has loaded, and stop it until its power is cycled.

    If a server holds the port, that server is asked, with an admin's token.
    """
    import asyncio

    from lutlock_driver.errors import DeviceFailure

    try:
        asyncio.run(_directly(device.strip()))
    except (DeviceFailure, ValueError) as error:
        cause = f"Cannot reach the device itself: {error}."
        try:
            with connect() as client:
                client.zeroise_device(device)
        except LutlockError as refusal:
            raise SetupError(f"{cause}\nNor through the server: {refusal}") from None
    print("Zeroised. Its bitstream still holds the root secret, and loads it at the next start.")


async def _directly(url: str) -> None:
    from lutlock_driver.device import Device

    device = await Device.open(url)
    try:
        await device.zeroise()
    finally:
        await device.close()
