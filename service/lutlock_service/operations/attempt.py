"""One operation on its way through the pipeline."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from lutlock_service.access import policy
from lutlock_service.access.actions import Action
from lutlock_service.access.cache import RowCache
from lutlock_service.access.scope import Scope, stored
from lutlock_service.access.tokens import Token
from lutlock_service.audit.entry import OK, Entry, Receipt
from lutlock_service.backends.fallback import Fallback, Pin
from lutlock_service.backends.jobs import BackendName, DeviceJob, Job
from lutlock_service.custody import Custody
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.key import Key
from lutlock_service.keys.protection import ProtectionRule
from lutlock_service.seal import Wrapper
from lutlock_service.store.reader import Reader
from lutlock_service.store.rows import Row


@dataclass(slots=True)
class Caller:
    token: Token
    epoch: int
    """The token's row was current at this epoch, and so is any key loaded from now on."""
    request_id: str

    @property
    def scope(self) -> Scope:
        return stored(self.token.scope)


class Released[T](NamedTuple):
    result: T
    key_id: str
    """Empty if no key of the service's was involved."""
    backend: BackendName
    audit_seq: int


class Operation[T](Protocol):
    @property
    def action(self) -> Action: ...

    async def perform(self, attempt: Attempt) -> T: ...


@dataclass
class Refused:
    """A request that its front could not read. It is recorded like any other."""

    action: Action
    refusal: Refusal

    async def perform(self, attempt: Attempt) -> None:
        raise self.refusal


class Means(NamedTuple):
    reader: Reader
    cache: RowCache
    wrapper: Wrapper
    backends: Fallback
    custody: Custody
    allow_p192: bool
    protection_rule: ProtectionRule


class Attempt:
    """One operation's access to keys and backends, and the makings of its audit record."""

    def __init__(self, means: Means, caller: Caller, operation: Operation[Any]) -> None:
        self.token = caller.token
        self.reader = means.reader
        self.wrapper = means.wrapper
        self.allow_p192 = means.allow_p192
        self.protection_rule = means.protection_rule
        self.operation = operation
        self.key_id: str | None = None
        self.input: str | None = None
        self.detail: str | None = None
        self.row: Row | None = None
        """To be stored with the record, if the operation succeeds."""
        self._means = means
        self._caller = caller
        self._backend: BackendName | None = None
        self._protection: str | None = None
        self._alias: str | None = None
        self._refusal: Refusal | None = None
        self._result: Any = None

    async def use_key(self, reference: str) -> Key:
        """The stored key, if the caller may use it for this operation. It may be a cached copy."""
        if reference not in (copies := self._means.cache.keys):
            reference = names.read_reference(reference)
        if key := copies.get(reference):
            # Only a key that was accepted is checked again, so a refusal must rest on a fresh row.
            try:
                return self._accept(key, reference)
            except Refusal:
                self.key_id = None
        return self._accept(await self._means.cache.load_key(reference), reference)

    async def use_current_key(self, reference: str) -> Key:
        """Likewise, but the whole row as it is now, from which a change can be made."""
        reference = names.read_reference(reference)
        return self._accept(await self.reader.key(reference), reference)

    async def compute[T](self, job: Job[T], pin: Pin | None) -> T:
        result, self._backend = await self._means.backends.run(job, pin)
        return result

    async def compute_on_device[T](self, job: DeviceJob[T], pin: Pin | None) -> T:
        result, self._backend = await self._means.backends.run_on_device(job, pin)
        return result

    async def zeroise(self, url: str) -> None:
        await self._means.custody.zeroise(url)

    def use_software(self, work: str, pin: Pin | None) -> None:
        """Comes before work that no device can do."""
        if pin is Pin.DEVICE:
            raise Refusal(
                Code.UNSUPPORTED_BACKEND, f"{work} runs only in software. Leave out backend."
            )
        self._backend = BackendName.SOFTWARE

    def add_detail(self, detail: str) -> None:
        self.detail = f"{self.detail} {detail}" if self.detail else detail

    async def run(self) -> None:
        try:
            policy.check_action(policy.check_token(self.token), self.operation.action)
            self._result = await self.operation.perform(self)
        except Refusal as refusal:
            if refusal.code is Code.STORE_UNAVAILABLE:
                raise  # Its record would only wait out the same outage.
            self._refusal, self.row = refusal, None

    def entry(self) -> Entry:
        return Entry(
            self.operation.action._value_,  # Enums are slow to encode and to store.
            self.token.id,
            OK if self._refusal is None else self._refusal.code,
            self.key_id,
            self._backend and self._backend._value_,
            self._caller.request_id,
            self.input,
            self.detail,
            self._caller.epoch,
            self._protection,
            self._alias,
            self.row,
        )

    def release(self, receipt: Receipt) -> Released[Any] | Refusal:
        if refusal := receipt.refusal or self._refusal:
            return Refusal(refusal.code, refusal.detail, receipt.seq)
        backend = self._backend or BackendName.SOFTWARE
        return Released(self._result, self.key_id or "", backend, receipt.seq)

    def _accept(self, found: Key | None, reference: str) -> Key:
        # The log names a key that is out of scope, although the caller is told of none.
        self.key_id = found.id if found else None
        key = policy.check_found(self.token, found)
        policy.check_use(key, self.operation.action)
        self._protection = key.protection
        if reference != key.name and reference != key.id:
            self._alias = reference
        return key
