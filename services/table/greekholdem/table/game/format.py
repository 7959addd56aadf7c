"""What differs between kinds of game. The dealing and the betting know only this interface.

A new format is a folder beside `cash/` with a subclass, and a case in `formats.py`. Each owner of
a table has an instance of its own. What is not overridden does nothing.
"""

from collections.abc import Callable, Sequence

from google.protobuf.message import Message

from greekholdem import engine
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.table.game.effects import Effect
from greekholdem.table.game.inputs import Input
from greekholdem.table.game.state.records import Seat
from greekholdem.table.game.state.table import Table
from greekholdem.table.requests import Request
from greekholdem.v1.events_pb2 import HandEnded

Draw = Callable[[Sequence[int]], int]  # picks one of these seats at random


class Format:
    money_events: tuple[
        type[Message], ...
    ] = ()  # those that reconciling reads, or the outbox needs

    def name_for(self, table: Table, request: Request) -> str:
        """What the log calls a request's sender. It may refuse one who asks for a seat."""
        return request.subject

    def carry_out(self, table: Table, caller: str, request: Message, digest: bytes) -> None:
        """Who may sit: takes or refuses every request that is no part of playing a hand."""

    def take(self, table: Table, cause: Input) -> list[Effect]:
        """Likewise for every other input, and for a `TournamentRequest`, which it must answer."""
        return []

    def effects(self, table: Table) -> list[Effect]:
        """After every decision: what its events ask of the wallet, or of other tables."""
        return []

    def enforce_restrictions(self, table: Table) -> None:
        """Sees to the players whom the wallet says may not play."""

    def arrange_seats(self, table: Table) -> None:
        """After every decision: moves the chips and the players that no hand holds."""

    def prepare_hand(self, table: Table) -> int:
        """Between hands: sets the next one's blinds. Gives the least pause before it, in ms."""
        return 0

    def lineup(self, table: Table, draw: Draw) -> engine.Lineup | None:
        """Who is dealt in, and who has the button. None if there is to be no hand yet."""
        return None

    def folds_at_once(self, seat: Seat) -> bool:
        """Whether a player who is in the hand gets no turn."""
        return seat.leaving

    def settle_hand(self, table: Table, hand: engine.Hand, ended: HandEnded) -> None:
        """Adds to `ended` what the hand owes."""

    def outbox_entries(self, table: Table, fact: Message) -> list[OutboxEntry]:
        """What the wallet and the dealer must be told of one of `money_events`."""
        return []
