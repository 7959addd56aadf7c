"""One player on a client's stream."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial

from greekholdem.client.back_office.names import Names
from greekholdem.client.connection.retries import new_request_id
from greekholdem.client.connection.session import Presence, Session
from greekholdem.client.history import History
from greekholdem.client.money.wallet import Wallet
from greekholdem.client.play.cut import Cut, Notice
from greekholdem.client.play.lobby import Lobby
from greekholdem.client.play.seat import Seat
from greekholdem.client.play.watch import Follower
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.client.tournaments.entry import Entry
from greekholdem.client.tournaments.entry_poller import EntryPoller
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount
from greekholdem.v1.lobby_pb2 import TableFilter
from greekholdem.v1.table_pb2 import (
    BuyInRange,
    GetTableRequest,
    GetTableResponse,
    SitRequest,
    WaitRequest,
)
from greekholdem.v1.wallet_pb2 import BalanceChanged


class Player:
    def __init__(
        self,
        session: Session,
        presence: Presence,
        wallet: Wallet,
        history: History,
        lobby: Lobby,
        names: Names,
        tournaments: Tournaments,
        entries: EntryPoller,
        get_table: Callable[[GetTableRequest], Awaitable[GetTableResponse]],
        notify: Callable[[Notice], None],
    ) -> None:
        self._session = session
        self._presence = presence
        self._notify = notify
        self.player_id = presence.player_id
        self.wallet = wallet
        self.history = history
        self.names = names
        self.tournaments = tournaments
        self._entries = entries
        self._lobby = lobby
        self._get_table = get_table

    async def buy_in_range(self, table_id: str) -> BuyInRange:
        """What `sit` accepts from this player now or, if they have a seat there, `top_up`."""
        return (await self._get_table(GetTableRequest(table_id=table_id))).buy_in_range

    async def sit(
        self,
        table_id: str,
        buy_in: int,
        *,
        seat: int = 0,
        currency: str = "",
        post_blind: bool = False,
    ) -> Seat:
        """Buys in, at the lowest free seat by default. A `currency` must be the table's."""
        cut = self._new_cut(table_id)
        request = SitRequest(
            request_id=new_request_id(),
            table_id=table_id,
            seat=seat,
            buy_in=check_amount("buy_in", buy_in),
            currency=currency,
            commitment=cut.new_commitment(),
            post_blind=post_blind,
        )
        # Watching comes first, so that no money goes to a table which we then cannot follow.
        follower = await self._follow(table_id)
        try:
            seq = (await self._presence.ask(sit=request)).seq
            await follower.until(lambda: follower.table.seq >= seq)
            return self._seat(follower, cut)
        except BaseException:
            follower.stop()
            raise

    async def quick_seat(self, wanted: TableFilter, buy_in: int) -> Seat:
        """Sits at a random table that fits."""
        # A commitment names its table, so we sit out until `resume` has sent one.
        seat = await self.resume(await self._lobby.quick_seat(wanted, buy_in, sitting_out=True))
        await seat.come_back()
        return seat

    async def wait_for_seat(self, table_id: str) -> int:
        """Joins the waiting list, and gives the seat that is then held for `sit`.

        Cancelling this gives up the place in line.
        """
        follower = await self._follow(table_id)
        try:
            seq = (await self._presence.ask(wait=_wait(table_id))).seq
            await follower.until(lambda: follower.table.seq >= seq and not self._in_line(follower))
            if held := follower.table.waiting_list.get(self.player_id):
                return held.seat
            raise Refusal(Reason.NOT_SEATED, "the player is no longer on the waiting list")
        except asyncio.CancelledError:
            with suppress(Refusal):
                await self.stop_waiting(table_id)
            raise
        finally:
            follower.stop()

    async def stop_waiting(self, table_id: str) -> None:
        """Leaves the waiting list, and lets go any seat that is held."""
        await self._presence.ask(wait=_wait(table_id, give_up=True))

    async def resume(self, table_id: str) -> Seat:
        """Takes up the seat that the player already has, in mid-hand too."""
        follower = await self._follow(table_id)
        try:
            await follower.until(lambda: not self._is_buying_in(follower))
            return self._take_up(follower)
        except BaseException:
            follower.stop()
            raise

    async def register(self, tournament_id: str) -> Entry:
        """Pays for an entry, or for a re-entry once the last is out."""
        self._presence.check()
        return self._entry(tournament_id, await self.tournaments.register(tournament_id))

    async def resume_entry(self, tournament_id: str) -> Entry:
        """Takes up the player's latest entry, wherever it has got to."""
        latest = await self._entries.until(tournament_id, self.player_id, lambda _: True)
        if not latest.entry:
            raise Refusal(Reason.NOT_REGISTERED, "the player has no entry in this tournament")
        return self._entry(tournament_id, latest.entry)

    def balance_changes(self) -> AsyncIterator[BalanceChanged]:
        """Changes from this call on. An outage can lose some: then `version` skips."""
        return self._presence.balance_changes()

    async def detach(self) -> None:
        """Takes an attached player off the stream. Their seats are kept."""
        await self._session.detach(self._presence)

    async def _follow(self, table_id: str, allow_tournament: bool = False) -> Follower:
        self._presence.check()
        return await self._session.follow(self._presence.named, table_id, allow_tournament)

    def _entry(self, tournament_id: str, number: int) -> Entry:
        calls, follow = self.tournaments, partial(self._follow, allow_tournament=True)
        return Entry(
            tournament_id, number, self.player_id, calls, self._entries, follow, self._take_up
        )

    def _take_up(self, follower: Follower) -> Seat:
        cut = self._new_cut(follower.table.table_id)
        seat = self._seat(follower, cut)
        cut.commit()  # The nonce behind any standing commitment went with the last process.
        return seat

    def _new_cut(self, table_id: str) -> Cut:
        return Cut(table_id, self.player_id, self._presence.send, self._notify)

    def _in_line(self, follower: Follower) -> bool:
        waiter = follower.table.waiting_list.get(self.player_id)
        return waiter is not None and not waiter.seat

    def _is_buying_in(self, follower: Follower) -> bool:
        state = follower.table.seat_of(self.player_id)
        return state is not None and state.reserved

    def _seat(self, follower: Follower, cut: Cut) -> Seat:
        state = follower.table.seat_of(self.player_id)
        if state is None:
            raise Refusal(Reason.NOT_SEATED, "the player has no seat at this table")
        return Seat(self._presence, follower, cut, state, self.history)


def _wait(table_id: str, give_up: bool = False) -> WaitRequest:
    return WaitRequest(request_id=new_request_id(), table_id=table_id, give_up=give_up)
