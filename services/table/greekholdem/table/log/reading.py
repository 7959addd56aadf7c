"""Reads tables' logs. Any node may: it takes no lease, and sees only what is committed."""

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import structlog
from google.protobuf.message import DecodeError

from greekholdem.internal.v1.table_storage_pb2 import PreActions, Snapshot
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.state.snapshot import restore
from greekholdem.table.game.state.table import Table, UnknownFormat
from greekholdem.table.log.encoding import decode
from greekholdem.table.ports import LogReader
from greekholdem.table.requests import no_such_table, paid_out
from greekholdem.v1.events_pb2 import Event

_log = structlog.get_logger()


class DamagedLog(Refusal):
    def __init__(self, table_id: str, problem: str) -> None:
        super().__init__(Reason.INTERNAL, f"the log of table {table_id} is damaged: {problem}")
        self.problem = problem


class _Misfit(DamagedLog):
    """The events can be decoded, but do not follow from the state that they were applied to."""


@contextmanager
def refusing_damage(table_id: str) -> Iterator[None]:
    """For a caller's request: a table that cannot be read is closed to them, and not our bug."""
    try:
        yield
    except (DamagedLog, UnknownFormat) as error:
        cause = error.problem if isinstance(error, DamagedLog) else error
        raise Refusal(Reason.TABLE_CLOSED, f"table {table_id} cannot be read: {cause}") from None


class Recovered(NamedTuple):
    table: Table
    rebuilt: bool  # from the log's start, since its snapshot is damaged


async def read(
    log: LogReader, table_id: str, from_seq: int, money_only: bool = False
) -> list[Event]:
    """The next stretch of the log, up to any damage. Empty at its end."""
    events: list[Event] = []
    for row in await log.rows(table_id, from_seq, money_only):
        held = []
        with suppress(DecodeError):
            held = [event for event in decode(row) if event.seq >= from_seq]
        if not held and not events:
            raise DamagedLog(table_id, f"a row after event {from_seq - 1} cannot be decoded")
        if not held:
            break
        events += held
    return events


async def money_events(
    log: LogReader, table_id: str, through_seq: int, after_seq: int = 0
) -> AsyncIterator[Event]:
    """Every event that moves money, among some that do not."""
    from_seq = after_seq + 1
    while from_seq <= through_seq and (events := await read(log, table_id, from_seq, True)):
        for event in events:
            if event.seq <= through_seq:
                yield event
        from_seq = events[-1].seq + 1


async def money_events_of(
    log: LogReader, table: Table, through_seq: int, after_seq: int = 0
) -> AsyncIterator[Event]:
    """Like `money_events`, and the table then knows whose any alias in each is."""
    async for event in money_events(log, table.table_id, through_seq, after_seq):
        if table.config.anonymous:
            paid = event.player_left.player_id or event.chips_returned.player_id
            names = {paid, *(result.player_id for result in event.hand_ended.results)}
            await _identify(log, table, names - {""})
        yield event


async def load(log: LogReader, table_id: str) -> Table:
    return (await recover(log, table_id)).table


async def recover(log: LogReader, table_id: str) -> Recovered:
    """The table as it stands: its latest snapshot, and the few events since."""
    stored = await log.stored(table_id)
    if stored is None:
        raise no_such_table(table_id)
    if stored.paid_out:
        raise paid_out(table_id)
    try:
        table = await _replay(log, _restore(table_id, stored.snapshot, stored.seq), stored.seq)
        rebuilt = False
    except _Misfit as misfit:
        table, rebuilt = await _replay(log, await _opened(log, table_id), stored.seq), True
        _log.warning("rebuilt a table from its log", table_id=table_id, cause=misfit.problem)
    try:
        table.pre_actions = dict(PreActions.FromString(stored.pre_actions).seats)
    except DecodeError:  # Those players get their turns as if they had chosen nothing.
        _log.warning("a table's pre-actions cannot be decoded", table_id=table_id)
    await _identify(log, table, table.aliases())
    return Recovered(table, rebuilt)


async def advance(log: LogReader, table: Table, end_seq: int) -> None:
    """Brings a loaded table up to that event, and no further."""
    await _replay(log, table, end_seq, exactly=True)


async def _identify(log: LogReader, table: Table, aliases: Collection[str]) -> None:
    if unknown := sorted(alias for alias in aliases if alias not in table.identities):
        table.identities |= (found := await log.identities(table.table_id, unknown))
        if lost := set(unknown).difference(found):
            raise DamagedLog(table.table_id, f"nothing says whose the alias {min(lost)} is")


def _restore(table_id: str, snapshot: bytes, end_seq: int) -> Table:
    try:
        table = restore(table_id, Snapshot.FromString(snapshot))
    except UnknownFormat:
        raise
    except Exception as error:
        raise _Misfit(table_id, f"its snapshot cannot be read: {error!r}") from error
    if table.seq > end_seq:
        raise _Misfit(table_id, f"its snapshot is of event {table.seq}, beyond the log's end")
    return table


async def _opened(log: LogReader, table_id: str) -> Table:
    first = await read(log, table_id, 1)
    if not first or not first[0].HasField("table_opened"):
        raise DamagedLog(table_id, "it lacks its first event")
    return Table(table_id, first[0].table_opened.config)


async def _replay(log: LogReader, table: Table, end_seq: int, exactly: bool = False) -> Table:
    while table.seq < end_seq:
        events = await read(log, table.table_id, table.seq + 1)
        if not events:
            raise DamagedLog(table.table_id, f"it ends at event {table.seq}, not at {end_seq}")
        for event in events[: end_seq - table.seq] if exactly else events:
            try:
                table.apply(event)
            except UnknownFormat:
                raise
            except Exception as error:
                raise _Misfit(table.table_id, f"event {event.seq} fails: {error!r}") from error
    return table
