"""Reads a port's enrolment, and works out what a new one changes. It writes nothing itself."""

from sqlalchemy import Connection, func, select

from lutlock_driver.description import DeviceInfo
from lutlock_service import clock
from lutlock_service.audit import search
from lutlock_service.audit.entry import Entry, Event
from lutlock_service.audit.search import Search
from lutlock_service.devices.enrolment import Enrolment
from lutlock_service.keys.key import Key, KeyState, Origin
from lutlock_service.store import schema
from lutlock_service.store.rows import SELECT, Rows

_keys, _enrolments, _audit = schema.keys.c, schema.enrolments.c, schema.audit.c


class Register:
    def __init__(self, connection: Connection, rows: Rows, port: str) -> None:
        self._connection, self._rows, self._port = connection, rows, port
        self.enrolment = rows.find(connection, Enrolment, "id", port)

    def is_pinned(self) -> bool:
        """Asks the log too, so that removing the row does not open the port to any device."""
        logged = select(_audit.seq).where(_audit.changed == self._port).limit(1)
        return self.enrolment is not None or self._connection.scalar(logged) is not None

    def stranded_by(self, info: DeviceInfo) -> int:
        """How many keys no enrolled device could open, if this one took over the port."""
        if self.enrolment is None or (old := self.enrolment.identity) == info.identity.hex():
            return 0
        others = select(_enrolments.id).where(
            _enrolments.identity == old, _enrolments.id != self._port
        )
        held = select(func.count()).where(
            _keys.device == old, _keys.state != KeyState.DESTROYED, ~others.exists()
        )
        return self._connection.execute(held).scalar_one()

    def entries_for(self, info: DeviceInfo, check_value: bytes) -> list[Entry]:
        """To be committed together."""
        old, identity = self.enrolment, info.identity.hex()
        new = Enrolment(self._port, identity, info.simulated, check_value.hex(), clock.now())
        detail = f"{self._port}: {_for_the_record(identity, info.simulated)}"
        if old:
            new = new._replace(seq=old.seq)
            detail += f" replaces={old.identity} stranded_keys={self.stranded_by(info)}"
        exposed = self._born_in(identity) if info.simulated else []
        return [Entry(Event.ENROL_DEVICE, detail=detail, row=new), *map(_expose, exposed)]

    def _born_in(self, identity: str) -> list[Key]:
        born = SELECT[Key].where(_keys.device == identity, _keys.origin == Origin.DEVICE)
        return [self._rows.newest(Key, each) for each in self._connection.execute(born).all()]


def is_exposed(connection: Connection, identity: str) -> bool:
    """Whether a simulator has ever had this root secret. Its port may have been taken over."""
    stored = select(_enrolments.id).where(_enrolments.identity == identity, _enrolments.simulated)
    if connection.scalar(stored.limit(1)) is not None:
        return True
    mark = _for_the_record(identity, True)
    after: int | None = 0
    while after is not None:
        found, after = search.page(connection, Search(after=after, action=Event.ENROL_DEVICE.value))
        if any(mark in str(record.detail) for record, _ in found):
            return True
    return False


def _for_the_record(identity: str, simulated: bool) -> str:
    return f"identity={identity} simulated={str(simulated).lower()}"


def _expose(key: Key) -> Entry:
    """A simulator with a board's root secret opens that board's keys, in a host's memory."""
    return Entry(Event.EXPOSE_KEY, key_id=key.id, row=key._replace(origin=Origin.SIMULATOR))
