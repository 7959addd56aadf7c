"""The archive's rows for those who query it: one for each hand, with only what the table showed."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from greekholdem.runtime.archive.writing import SEGMENT
from greekholdem.table.adapters.postgres.archive_files import Packed
from greekholdem.table.log.encoding import decode
from greekholdem.table.log.segment import unpack
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import Move, Structure

if TYPE_CHECKING:
    import pyarrow as pa


def schema(cash: bool = True) -> "pa.Schema":
    import pyarrow as pa

    text, number, time = pa.string(), pa.int64(), pa.timestamp("ms", "UTC")
    player = {
        "seat": pa.int32(),
        "player_id": text,
        "stack": number,
        "net": number,
        "rake": number,
        "shown": pa.list_(text),
    }
    action = {"seat": pa.int32(), "board_cards": pa.int32(), "move": text, "amount": number}
    money = {"currency": text, "rake": number, "jackpot_drop": number}
    return pa.schema(
        {
            "table_id": text,
            "hand": number,
            "started_at": time,
            "ended_at": time,
            **(money if cash else {"tournament_id": text, "level": pa.int32()}),
            "structure": text,
            "big_blind": number,
            "button": pa.int32(),
            "board": pa.list_(text),
            "voided": pa.bool_(),
            "players": pa.list_(pa.struct(player)),
            "actions": pa.list_(pa.struct(action)),
            SEGMENT: pa.binary(),  # in the row of each segment's last hand
        }
    )


def rows_of(packed: Packed) -> list[dict[str, Any]]:
    """With the columns of both schemas. A file keeps those of its own."""
    events = [event for row in unpack(packed.body).rows for event in decode(row.events)]
    rows = [_row(packed.table_id, hand) for hand in _hands(events)]
    rows[-1][SEGMENT] = packed.body
    return rows


def _hands(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    """A hand's start waits for the dealer, so it never shares a row with the last one's end."""
    for at, event in enumerate(events):
        if event.HasField("hand_ended"):
            yield events[event.hand_ended.first_seq - events[0].seq : at + 1]


def _row(table_id: str, events: Sequence[Event]) -> dict[str, Any]:
    started, ended = events[0].hand_started, events[-1].hand_ended
    board: list[str] = []
    shown, actions = {}, []
    for event in events:
        match event.WhichOneof("fact"):
            case "board_dealt":
                board += (card.text for card in event.board_dealt.cards)
            case "cards_shown":
                shown[event.cards_shown.seat] = [card.text for card in event.cards_shown.cards]
            case "player_acted":
                acted = event.player_acted
                move = Move.Name(acted.move).removeprefix("MOVE_").lower()
                actions.append((acted.seat, len(board), move, acted.amount))
    stacks = {seat.seat: seat.stack for seat in started.seats}
    structure = Structure.Name(started.config.structure).removeprefix("STRUCTURE_")
    return {
        "table_id": table_id,
        "hand": ended.hand,
        "started_at": events[0].time_ms,
        "ended_at": events[-1].time_ms,
        "currency": started.config.currency,
        "tournament_id": started.config.tournament.tournament_id,
        "level": started.config.tournament.level,
        "structure": structure.lower().replace("_", "-"),
        "big_blind": started.config.big_blind,
        "button": started.button,
        "board": board,
        "rake": ended.rake,
        "jackpot_drop": ended.jackpot_drop,
        "voided": ended.voided,
        "players": [
            (r.seat, r.player_id, stacks[r.seat], r.net, r.rake, shown.get(r.seat, []))
            for r in ended.results
        ],
        "actions": actions,
    }
