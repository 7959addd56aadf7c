"""One player on a client's stream."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial

from greekholdem.client.back_office.integrity import Integrity
from greekholdem.client.back_office.names import Names
from greekholdem.client.connection.retries import new_request_id
from greekholdem.client.connection.session import Presence, Session
from greekholdem.client.history import History
from greekholdem.client.money.wallet import Wallet
from greekholdem.client.play.chat import Chat
from greekholdem.client.play.cut import Cut, Notice
from greekholdem.client.play.lobby import Lobby
from greekholdem.client.play.private_tables import PrivateTables
from greekholdem.client.play.seat import Seat
from greekholdem.client.play.watch import Follower
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.client.tournaments.entry_poller import EntryPoller
from greekholdem.client.tournaments.session import TournamentSession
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
        private_tables: PrivateTables,
        chat: Chat,
        integrity: Integrity,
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
        self.private_tables = private_tables
        self.chat = chat
        self._integrity = integrity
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
        request = SitRequest(
            request_id=new_request_id(),
            table_id=table_id,
            seat=seat,
            buy_in=check_amount("buy_in", buy_in),
            currency=currency,
            post_blind=post_blind,
        )
        # Watching comes first, so that no money goes to a table which we then cannot follow.
        follower = await self._follow(table_id)
        try:
            if follower.table.config.anonymous:
                return await self._sit_under_alias(follower, request)
            cut = self._new_cut(table_id, self.player_id)
            request.commitment = cut.new_commitment()
            seq = (await self._presence.ask(sit=request)).seq
            await follower.until(lambda: follower.table.seq >= seq)
            return self._seat(follower, cut, self.player_id)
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
            request = _wait(table_id)
            request.allow_anonymous = follower.table.config.anonymous
            reply = await self._presence.ask(wait=request)
            seq, name = reply.seq, reply.alias or self.player_id
            await follower.until(lambda: follower.table.seq >= seq and not _in_line(follower, name))
            if held := follower.table.waiting_list.get(name):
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
            name = self.player_id
            if follower.table.config.anonymous:
                now = await self._get_table(GetTableRequest(table_id=table_id))
                await follower.until(lambda: follower.table.seq >= now.state.seq)
                name = now.alias
            await follower.until(lambda: not _is_buying_in(follower, name))
            return self._take_up(follower, name)
        except BaseException:
            follower.stop()
            raise

    async def register(self, tournament_id: str) -> TournamentSession:
        """Pays for an entry, or for a re-entry once the last is out."""
        self._presence.check()
        return self._entry(tournament_id, await self.tournaments.register(tournament_id))

    async def resume_entry(self, tournament_id: str) -> TournamentSession:
        """Takes up the player's latest entry, wherever it has got to."""
        latest = await self._entries.until(tournament_id, self.player_id, lambda _: True)
        if not latest.entry:
            raise Refusal(Reason.NOT_REGISTERED, "the player has no entry in this tournament")
        return self._entry(tournament_id, latest.entry)

    async def report(
        self, table_id: str, hand: int, text: str, *, seats: Iterable[int] = ()
    ) -> None:
        """Asks staff to look at a finished hand of this player's. `seats` are the suspects'."""
        await self._integrity.report(table_id, hand, text, seats=seats)

    def balance_changes(self) -> AsyncIterator[BalanceChanged]:
        """Changes from this call on. An outage can lose some: then `version` skips."""
        return self._presence.balance_changes()

    async def detach(self) -> None:
        """Takes an attached player off the stream. Their seats are kept."""
        await self._session.detach(self._presence)

    async def _follow(self, table_id: str, allow_tournament: bool = False) -> Follower:
        self._presence.check()
        return await self._session.follow(self._presence.named, table_id, allow_tournament)

    def _entry(self, tournament_id: str, number: int) -> TournamentSession:
        calls, follow = self.tournaments, partial(self._follow, allow_tournament=True)
        return TournamentSession(
            tournament_id, number, self.player_id, calls, self._entries, follow, self._take_up
        )

    async def _sit_under_alias(self, follower: Follower, request: SitRequest) -> Seat:
        """A commitment names the alias, so we sit out until we have that and have sent one."""
        request.allow_anonymous = request.sitting_out = True
        reply = await self._presence.ask(sit=request)
        await follower.until(lambda: follower.table.seq >= reply.seq)
        seat = self._take_up(follower, reply.alias)
        await seat.come_back()
        return seat

    def _take_up(self, follower: Follower, name: str | None = None) -> Seat:
        name = self.player_id if name is None else name
        cut = self._new_cut(follower.table.table_id, name)
        seat = self._seat(follower, cut, name)
        cut.commit()  # The nonce behind any standing commitment went with the last process.
        return seat

    def _new_cut(self, table_id: str, name: str) -> Cut:
        return Cut(table_id, name, self._presence.send, self._notify)

    def _seat(self, follower: Follower, cut: Cut, name: str) -> Seat:
        state = follower.table.seat_of(name)
        if state is None:
            raise Refusal(Reason.NOT_SEATED, "the player has no seat at this table")
        return Seat(self._presence, follower, cut, state, self.history)


def _in_line(follower: Follower, name: str) -> bool:
    waiter = follower.table.waiting_list.get(name)
    return waiter is not None and not waiter.seat


def _is_buying_in(follower: Follower, name: str) -> bool:
    state = follower.table.seat_of(name)
    return state is not None and state.reserved


def _wait(table_id: str, give_up: bool = False) -> WaitRequest:
    return WaitRequest(request_id=new_request_id(), table_id=table_id, give_up=give_up)
