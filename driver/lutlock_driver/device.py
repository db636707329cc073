"""One connection to a device, over an encrypted session.

A method returns a result that the device has authenticated, or raises `Refused` or `DeviceFailure`.
A failure is final: open the device again, or let a `Supervisor` do so.
"""

import secrets
from dataclasses import dataclass, field
from typing import NoReturn, Self

from coincurve import PrivateKey

from lutlock_driver import address, keys
from lutlock_driver.channel import DEADLINE, Channel
from lutlock_driver.commands import (
    ANSWER_HEADER,
    COMMAND_HEADER,
    MAX_SCHNORR_MESSAGE,
    SECRET_SIZE,
    Command,
    Opcode,
    Option,
    Profile,
    Status,
)
from lutlock_driver.curves import SECP256K1, UNCOMPRESSED, Curve
from lutlock_driver.description import DeviceInfo
from lutlock_driver.errors import DeviceFailure, Refused, explain
from lutlock_driver.frames import Reply
from lutlock_driver.keys import DeviceKey, HostKey, Key, Usage
from lutlock_driver.openssl import is_on_curve
from lutlock_driver.session import Credentials, Handshake, Session

_FIRST_PATIENCE = 3
"""A device that has just started tests itself first, which shows only in simulation."""
_SIMULATED_PATIENCE = 5
"""Likewise: another profile's multiplication can take 30 times the cycles of `fast`'s."""
_MULTIPLICATIONS: dict[int, int] = {Command.DESCRIBE: 0, Command.ECDSA: 5, Command.SCHNORR: 3}
"""As so many of those, where it is not one."""

_NO_OPTION = Option(0)


@dataclass(frozen=True)
class Answer:
    status: int
    """A `Status`, unless the device is newer than this driver."""
    payload: bytes = field(repr=False)
    recovery_id: int
    cycles: int


class Device:
    """Many tasks of one event loop may use it at once. Points are in SEC 1's uncompressed form."""

    def __init__(self, channel: Channel, info: DeviceInfo, credentials: Credentials) -> None:
        self._channel, self._credentials = channel, credentials
        self._session: Session
        self.info = info
        self.unlocked = False
        """Whether it takes device keys."""
        self.was_sent_secret = False
        """If so, it may be unlocked though it has not yet said so."""

    @classmethod
    async def open(
        cls, url: str, *, credentials: Credentials | None = None, deadline: float = DEADLINE
    ) -> Self:
        """Take the device at a URL like `serial:///dev/ttyUSB0`, and start a session with it.

        It has then proved `info.identity`: compare that with the one you trust before you give it a
        key. Device keys need the same `credentials` each time. Raises `ValueError` for a bad URL.
        """
        return await cls.over(Channel(address.parse(url).open(), deadline=deadline), credentials)

    @classmethod
    async def over(cls, channel: Channel, credentials: Credentials | None = None) -> Self:
        try:
            reply = await channel.call(Opcode.INFO, b"", patience=_FIRST_PATIENCE)
            info = DeviceInfo.read(reply.payload)
            device = cls(
                channel, info, credentials or Credentials(secrets.token_bytes(SECRET_SIZE))
            )
            await device._shake_hands()
        except BaseException:
            channel.end("the device could not be opened")
            raise
        return device

    async def _shake_hands(self) -> None:
        handshake = Handshake(self._credentials.identity, self.info.identity, PrivateKey())
        act_two = await self._exchange(Opcode.HELLO, handshake.act_one, 2)
        act_three, self._session = handshake.finish(act_two.payload)
        await self._exchange(Opcode.CONFIRM, act_three, 1)
        await self.ping()

    async def ping(self) -> None:
        """Has the device vouch for `info`, which first came in the clear."""
        if DeviceInfo.read(await self._result(Command.DESCRIBE)) != self.info:
            self._fail("the device's description was altered on its way")

    # The wrapping key

    async def enrol(self) -> bytes:
        """The check value that `unlock` will need. Keep it with the device's identity."""
        self.was_sent_secret = True
        return await self._result(Command.ENROL, self._credentials.unlock_secret)

    async def unlock(self, check_value: bytes) -> None:
        self.was_sent_secret = True
        await self._result(Command.UNLOCK, self._credentials.unlock_secret + check_value)
        self.unlocked = True

    async def zeroise(self) -> None:
        """Wipes every secret, and stops the device until its power is cycled."""
        await self._result(Command.ZEROISE)
        self.fail(explain(Status.ZEROISED))

    # Keys

    async def generate(self, curve: Curve, usage: Usage) -> tuple[DeviceKey, bytes]:
        """A key that is made in the device, and its public key."""
        entropy = HostKey(curve, secrets.token_bytes(curve.size), usage)
        return await self._new_key(Command.GENERATE, entropy)

    async def import_key(self, key: HostKey) -> tuple[DeviceKey, bytes]:
        return await self._new_key(Command.IMPORT, key)

    async def public_key(self, key: Key) -> bytes:
        return self._point(
            key.curve, await self._result(Command.PUBLIC_KEY, key.encoded, key.option)
        )

    async def ecdh(self, key: Key, peer: bytes) -> bytes:
        """The shared point."""
        curve = key.curve
        if len(peer) != 1 + 2 * curve.size or peer[:1] != UNCOMPRESSED:
            raise Refused(
                Status.BAD_POINT, f"a {curve.name} point is 04 and {2 * curve.size} bytes"
            )
        return self._point(
            curve, await self._result(Command.ECDH, key.encoded + peer[1:], key.option)
        )

    async def sign_ecdsa(self, key: Key, digest: bytes) -> tuple[bytes, int | None]:
        """`r ‖ s`. On secp256k1, s is low and there is a recovery id."""
        curve = key.curve
        leftmost = int.from_bytes(digest) >> max(0, 8 * len(digest) - curve.n.bit_length())
        arguments = key.encoded + leftmost.to_bytes(curve.size)
        answer = self._judged(await self.ask(Command.ECDSA, arguments, key.option))
        return answer.payload, answer.recovery_id if curve == SECP256K1 else None

    async def sign_schnorr(self, key: Key, message: bytes, taproot: bytes | None = None) -> bytes:
        """BIP-340. With `taproot`, a Merkle root or empty, the key is tweaked as in BIP-341."""
        if len(message) > MAX_SCHNORR_MESSAGE:
            raise Refused(Status.BAD_LENGTH, f"a message has at most {MAX_SCHNORR_MESSAGE} bytes")
        if len(taproot or b"") not in (0, 32):
            raise Refused(Status.BAD_LENGTH, "a Merkle root has 32 bytes")
        options = (
            key.option | Option.TAPROOT * (taproot is not None) | Option.SCRIPTS * bool(taproot)
        )
        arguments = key.encoded + (taproot or bytes(32)) + message
        return await self._result(Command.SCHNORR, arguments, options)

    # The connection

    async def ask(self, command: int, arguments: bytes = b"", options: int = _NO_OPTION) -> Answer:
        """Seal and send anything, and return the device's answer unjudged."""
        request = self._session.seal(COMMAND_HEADER.pack(command, options) + arguments)
        reply = await self._exchange(Opcode.SEALED, request, _MULTIPLICATIONS.get(command, 1))
        try:
            answer = self._session.open(request, reply.payload)
        except DeviceFailure as failure:
            self._fail(str(failure))
        status, recovery_id = ANSWER_HEADER.unpack_from(answer)
        return Answer(status, answer[ANSWER_HEADER.size :], recovery_id, reply.cycles)

    @property
    def failure(self) -> str | None:
        """Why this connection ended, once it has."""
        return self._channel.failure

    async def ended(self, within: float | None = None) -> None:
        """Wait until this connection has ended, or for `within` seconds if that is sooner."""
        await self._channel.ended(within)

    def fail(self, reason: str) -> None:
        """End this connection, for a fault that only the caller could see."""
        self._channel.end(reason)

    async def close(self) -> None:
        """Free the port. Unanswered requests raise `DeviceFailure`."""
        self._channel.end("the device was closed")
        await self.ended()

    async def _exchange(self, opcode: Opcode, payload: bytes, multiplications: int) -> Reply:
        slow = self.info.simulated and self.info.profile != Profile.FAST
        patience = max(1, slow * multiplications * _SIMULATED_PATIENCE)
        reply = await self._channel.call(opcode, payload, patience=patience)
        if reply.status != Status.OK:
            self._fail(explain(reply.status))
        return reply

    async def _result(
        self, command: Command, arguments: bytes = b"", options: int = _NO_OPTION
    ) -> bytes:
        return self._judged(await self.ask(command, arguments, options)).payload

    def _judged(self, answer: Answer) -> Answer:
        if answer.status in Refused.STATUSES:
            raise Refused(Status(answer.status), explain(answer.status))
        if answer.status != Status.OK:
            self._fail(explain(answer.status))
        return answer

    async def _new_key(self, command: Command, key: HostKey) -> tuple[DeviceKey, bytes]:
        result, size = await self._result(command, key.encoded), keys.size(key.curve)
        return DeviceKey(result[:size]), self._point(key.curve, result[size:])

    def _point(self, curve: Curve, coordinates: bytes) -> bytes:
        if not is_on_curve(curve, UNCOMPRESSED + coordinates):
            self._fail("the device returned a point that is not on the curve")
        return UNCOMPRESSED + coordinates

    def _fail(self, reason: str) -> NoReturn:
        self.fail(reason)
        raise DeviceFailure(reason)
