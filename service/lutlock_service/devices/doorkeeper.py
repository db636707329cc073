"""Decides on a device that has proved its identity, before it is sent any secret or any key.

    the device is            at a port that is not pinned      at a pinned port
    the enrolled one                                           unlocked
    provisioned              turned away until it is enrolled  turned away
    unprovisioned            takes host keys                   turned away

A simulator must be allowed first. In development one is enrolled by itself, unless it would take
the place of a board, or of a device that keys depend on.
"""

from collections.abc import Callable
from enum import Enum, auto

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from lutlock_driver.description import DeviceInfo
from lutlock_driver.device import Device
from lutlock_driver.errors import Refused
from lutlock_driver.supervisor import Unwelcome
from lutlock_service.audit.log import AuditLog
from lutlock_service.audit.stored_head import Damaged
from lutlock_service.custody import DeviceState
from lutlock_service.devices.register import Register
from lutlock_service.errors import Refusal
from lutlock_service.seal import MasterKey
from lutlock_service.store import database
from lutlock_service.store.rows import Rows


class Simulators(Enum):
    """What is done with simulated devices."""

    REFUSE = auto()
    ALLOW = auto()
    ENROL = auto()


class TurnedAway(Unwelcome):
    def __init__(self, state: DeviceState, info: DeviceInfo, reason: str) -> None:
        super().__init__(reason)
        self.state, self.info = state, info


class Doorkeeper:
    def __init__(self, master: MasterKey, log: AuditLog, simulators: Simulators) -> None:
        self.credentials = master.device_credentials()
        self._rows = Rows(master.store_keys().rows)
        self._log = log
        self._simulators = simulators

    async def admit(self, port: str, device: Device) -> None:
        """Raises `Unwelcome`, or `DeviceFailure`."""
        info = device.info
        if info.simulated and self._simulators is Simulators.REFUSE:
            reason = "a simulated device gets no key without --dev or --allow-simulator"
            raise TurnedAway(DeviceState.NOT_ALLOWED, info, reason)
        try:
            if await self._ask(port, lambda register: self._is_enrolled_unasked(register, info)):
                await self._enrol(port, device)
            if check_value := await self._ask(port, lambda register: _judge(register, info)):
                await device.unlock(check_value)
        except Refused as refused:
            raise TurnedAway(DeviceState.WRONG_DEVICE, info, str(refused)) from None
        except Refusal as refusal:
            raise Unwelcome(refusal.detail) from None
        except (SQLAlchemyError, TimeoutError, Damaged) as error:
            raise Unwelcome(f"its enrolment cannot be read: {database.cause(error)}") from None

    def _is_enrolled_unasked(self, register: Register, info: DeviceInfo) -> bool:
        if not (self._simulators is Simulators.ENROL and info.simulated and info.provisioned):
            return False
        if (old := register.enrolment) is None:
            return not register.is_pinned()
        return old.simulated and not old.is_of(info) and register.stranded_by(info) == 0

    async def _enrol(self, port: str, device: Device) -> None:
        """If another replica comes first, its enrolment stands."""
        check_value = await device.enrol()
        entries = await self._ask(port, lambda found: found.entries_for(device.info, check_value))
        await self._log.commit(entries)

    async def _ask[T](self, port: str, question: Callable[[Register], T]) -> T:
        def ask(connection: Connection) -> T:
            return question(Register(connection, self._rows, port))

        return await self._log.transact(ask)


def _judge(register: Register, info: DeviceInfo) -> bytes | None:
    """The check value to unlock it with, or None if it takes host keys only."""
    enrolment = register.enrolment
    if enrolment and enrolment.is_of(info):
        return bytes.fromhex(enrolment.check_value)
    if register.is_pinned():
        found = f"the identity {info.identity.hex()}" if info.provisioned else "no root secret"
        kind = "simulator" if info.simulated else "board"
        raise TurnedAway(
            DeviceState.WRONG_DEVICE,
            info,
            f"the port is pinned to another device, and this is a {kind} with {found}; put the "
            "enrolled one back, or run `lutlock device enrol --replace`",
        )
    if info.provisioned:
        reason = "it gets no key until `lutlock device enrol` has pinned it to this port"
        raise TurnedAway(DeviceState.NOT_ENROLLED, info, reason)
    return None
