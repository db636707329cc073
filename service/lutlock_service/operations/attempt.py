"""One operation on its way through the pipeline."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from lutlock_service.access import policy
from lutlock_service.access.cache import RowCache
from lutlock_service.access.policy import Action
from lutlock_service.access.tokens import Token
from lutlock_service.audit.entry import OK, Entry, Receipt
from lutlock_service.backends.fallback import Fallback, Pin
from lutlock_service.backends.jobs import BackendName, Job
from lutlock_service.errors import Code, Refusal
from lutlock_service.keys import names
from lutlock_service.keys.key import Key
from lutlock_service.seal import Wrapper

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Caller(NamedTuple):
    token: Token
    epoch: int
    """The token's row was current at this epoch, and so is any key loaded from now on."""
    request_id: str


class Released(NamedTuple, Generic[T]):
    result: T
    key_id: str
    """Empty if the only key was a caller's public key."""
    backend: BackendName
    audit_seq: int


class Operation(Protocol[T_co]):
    @property
    def action(self) -> Action: ...

    async def perform(self, attempt: "Attempt") -> T_co: ...


@dataclass
class Refused:
    """A request that its front could not read. It is recorded like any other."""

    action: Action
    refusal: Refusal

    async def perform(self, attempt: "Attempt") -> None:
        raise self.refusal


class Means(NamedTuple):
    cache: RowCache
    wrapper: Wrapper
    backends: Fallback
    allow_p192: bool


class Attempt:
    """One operation's access to keys and backends, and the makings of its audit record."""

    key_id: str | None = None
    input: str | None = None
    detail: str | None = None
    new_key: Key | None = None
    _backend: BackendName | None = None
    _used_stored_key = False
    _refusal: Refusal | None = None
    _result: Any = None

    def __init__(self, means: Means, caller: Caller, operation: Operation[Any]) -> None:
        self.wrapper = means.wrapper
        self.allow_p192 = means.allow_p192
        self._means = means
        self._caller = caller
        self._operation = operation

    async def use_key(self, reference: str) -> Key:
        """The stored key, if the caller may use it for this operation."""
        cache, action = self._means.cache, self._operation.action
        reference = names.read_reference(reference)
        key = cache.keys.get(reference)
        # Only a success is checked again at its commit, so a refusal must rest on a fresh row.
        if key is None or not _allows(key, action):
            key = policy.check_found(await cache.load_key(reference))
            self.key_id = key.id
            policy.check_use(key, action)
        self.key_id, self._used_stored_key = key.id, True
        return key

    async def compute(self, job: Job[T], pin: Pin | None) -> T:
        result, self._backend = await self._means.backends.run(job, pin)
        return result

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
            self._result = await self._operation.perform(self)
        except Refusal as refusal:
            self._refusal, self.new_key = refusal, None

    def entry(self) -> Entry:
        return Entry(
            self._operation.action,
            self._caller.token.id,
            OK if self._refusal is None else self._refusal.code,
            self.key_id,
            self._backend,
            self._caller.request_id,
            self.input,
            self.detail,
            self._caller.epoch,
            self._used_stored_key,
            self.new_key,
        )

    def release(self, receipt: Receipt) -> Released[Any] | Refusal:
        if refusal := receipt.refusal or self._refusal:
            return Refusal(refusal.code, refusal.detail, receipt.seq)
        assert self._backend is not None
        return Released(self._result, self.key_id or "", self._backend, receipt.seq)


def _allows(key: Key, action: Action) -> bool:
    try:
        policy.check_use(key, action)
    except Refusal:
        return False
    return True
