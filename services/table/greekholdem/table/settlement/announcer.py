"""Turns the tables' notices into an event for each player concerned, for the wallet to send.

An event's id follows from its notice, so processes that do this at once make no second webhook.
"""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing, suppress
from typing import TypeAlias
from uuid import UUID, uuid5

import structlog
from google.protobuf.message import DecodeError

from greekholdem.internal.v1.ledger_pb2 import RoomEvent
from greekholdem.table.adapters.peers import GrpcWallet
from greekholdem.table.adapters.postgres import flags, notices
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.notices import Notice
from greekholdem.table.adapters.postgres.tournaments import PostgresTournaments
from greekholdem.table.ports import OldWallet
from greekholdem.v1.tournament_pb2 import ENTRY_STATUS_REFUNDED

NOTICES_PER_ROUND = 200
EVENTS_PER_CALL = 500

# By what tells it from the notice's others: the player, and the event's data.
_Told: TypeAlias = Mapping[str, tuple[str, Mapping[str, object]]]

_log = structlog.get_logger()


async def announce_notices(db: Database, wallet: GrpcWallet) -> None:
    with suppress(OldWallet):  # They wait for its upgrade.
        for notice in await notices.oldest(db, NOTICES_PER_ROUND):
            try:
                await _announce(db, wallet, notice)
            except DecodeError:
                _log.error("an event cannot be read, and is not announced", **notice._asdict())
            await notices.remove(db, notice)


async def _announce(db: Database, wallet: GrpcWallet, notice: Notice) -> None:
    if not await wallet.announce([]):
        return
    if notice.type == "tournament.finished":
        pieces = _results(db, notice.subject)
    elif notice.type == "flag.raised":
        pieces = _flagged(db, int(notice.subject))
    else:
        pieces = _stranded(wallet, notice.subject)
    async with aclosing(pieces):
        async for told in pieces:
            await wallet.announce([_event(notice, name, *each) for name, each in told.items()])


def _event(notice: Notice, name: str, player_id: str, data: Mapping[str, object]) -> RoomEvent:
    return RoomEvent(
        id=str(uuid5(UUID(notice.id), name)),
        type=notice.type,
        time_ms=notice.at_ms,
        player_id=player_id,
        data=json.dumps(data),
    )


async def _results(db: Database, tournament_id: str) -> AsyncGenerator[_Told]:
    if not (tournament := await PostgresTournaments(db).get(tournament_id)):
        return
    about = {
        "tournament_id": tournament_id,
        "name": tournament.config.name,
        "currency": tournament.config.currency,
        "cancelled": bool(tournament.progress.cancel_payment),
    }
    after = 0
    while entries := await notices.entries(db, tournament_id, after, EVENTS_PER_CALL):
        after = entries[-1].entry
        yield {
            str(each.entry): (
                each.player_id,
                about | {"entry": each.entry, "place": each.place or None, "prize": each.prize},
            )
            for each in entries
            if each.status != ENTRY_STATUS_REFUNDED or about["cancelled"]
        }


async def _flagged(db: Database, flag_id: int) -> AsyncGenerator[_Told]:
    """Neither event names the other player, who may be another operator's."""
    if flag := await flags.find(db, flag_id):
        about = {"flag_id": flag_id, "currency": flag.currency, "amount": flag.amount}
        roles = {"giver": flag.giver_id, "taker": flag.taker_id}
        yield {role: (player_id, about | {"role": role}) for role, player_id in roles.items()}


async def _stranded(wallet: GrpcWallet, table_id: str) -> AsyncGenerator[_Told]:
    """For the house, and for each player who has money at the table."""
    about = {"table_id": table_id}
    yield {"house": ("", about)}
    async for piece in wallet.read_books(table_id):
        holders = (each for books in piece.tables for each in books.holders.items())
        yield {str(sitting): (holder.player_id, about) for sitting, holder in holders}
