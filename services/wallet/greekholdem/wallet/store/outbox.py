"""Stores calls and webhooks, in the transaction that causes them."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, fields

from greekholdem.runtime.postgres.database import Connection, Database, columns_of
from greekholdem.wallet.ledger import events
from greekholdem.wallet.ledger.calls import DEADLINES_MS, Call
from greekholdem.wallet.ledger.events import Event
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.ledger.seamless import SeamlessLedger

CALL_COLUMNS = ", ".join(field.name for field in fields(Call))

_ADD = f"""
    INSERT INTO calls ({CALL_COLUMNS}, deadline_ms, created_ms, next_try_ms)
    SELECT {CALL_COLUMNS}, now + patience_ms, now, now FROM clock_ms() AS now, unnest(
        $1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[],
        $7::text[], $8::bigint[], $9::bigint[], $10::text[], $11::bigint[]
    ) AS new ({CALL_COLUMNS}, patience_ms)
"""
_END = """
    UPDATE calls SET state = ended.state, ended_ms = $4,
        last_answer = coalesce(nullif(answer, ''), last_answer)
    FROM unnest($1::text[], $2::text[], $3::text[]) AS ended (id, state, answer)
    WHERE transaction_id = ANY($1) AND transaction_id = ended.id
"""


def new_id() -> str:
    return str(uuid.uuid4())


async def held_operators(connection: Connection) -> set[str]:
    return {name for (name,) in await connection.fetch("SELECT name FROM held_operators")}


async def write(connection: Connection, ledger: Ledger, operators: Operators) -> None:
    if isinstance(ledger, SeamlessLedger):
        await _add(connection, _ADD, ledger.calls)
        if ledger.endings:
            await connection.execute(_END, *columns_of(ledger.endings, 3), ledger.now_ms)
    if operators.with_webhooks:
        await announce(connection, ((new_id(), e) for e in events.of_postings(ledger)), operators)


async def announce(
    connection: Connection, happened: Iterable[tuple[str, Event]], operators: Operators
) -> None:
    """Each event comes with its id, and one that is already stored is left as it is."""
    webhooks = [call for id_, event in happened if (call := event.webhook(id_, operators))]
    await _add(connection, f"{_ADD} ON CONFLICT DO NOTHING", webhooks)


class Announcer:
    """For events that another service's commit has stored."""

    def __init__(self, db: Database, operators: Callable[[], Operators]) -> None:
        self._db = db
        self._operators = operators

    async def announce(self, happened: Iterable[tuple[str, Event]]) -> bool:
        """False if no operator takes webhooks."""
        if not (operators := self._operators()).with_webhooks:
            return False
        async with self._db.connection() as connection:
            await announce(connection, happened, operators)
        return True


async def _add(connection: Connection, statement: str, calls: Sequence[Call]) -> None:
    if calls:
        rows = ((*astuple(call), DEADLINES_MS.get(call.type)) for call in calls)
        await connection.execute(statement, *columns_of(rows, 11))
