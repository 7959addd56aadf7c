"""The SDK's entry point: connections to a card room, for one caller."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Self

import grpc

from greekholdem.client.back_office.archive import Archive
from greekholdem.client.back_office.dispute import Dispute, gather
from greekholdem.client.back_office.integrity import Integrity
from greekholdem.client.back_office.names import Names
from greekholdem.client.back_office.oversight import Oversight
from greekholdem.client.back_office.player_data import PlayerData
from greekholdem.client.back_office.site import Site
from greekholdem.client.connection.credentials import Credential, Token
from greekholdem.client.connection.owner_channels import OwnerChannels
from greekholdem.client.connection.pages import paged
from greekholdem.client.connection.retries import Caller, Retries, new_request_id
from greekholdem.client.connection.routing import RoutedStream
from greekholdem.client.connection.session import Presence, Session
from greekholdem.client.history import History
from greekholdem.client.money.wallet import Wallet, connected
from greekholdem.client.play.chat import Chat
from greekholdem.client.play.cut import Notice
from greekholdem.client.play.lobby import Lobby
from greekholdem.client.play.player import Player
from greekholdem.client.play.private_tables import PrivateTables
from greekholdem.client.play.view import TableView, view_of
from greekholdem.client.play.watch import Watch
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.client.tournaments.entry_poller import EntryPoller
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.rpc.channels import bearer, open_channel
from greekholdem.runtime.rpc.status import refusal_from
from greekholdem.v1 import table_pb2 as pb
from greekholdem.v1.books_pb2 import (
    ListRakeRequest,
    PlayerRake,
    ReconcileRequest,
    ReconcileResponse,
)
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.v1.events_pb2 import Event
from greekholdem.v1.game_pb2 import TABLE_STATUS_CLOSED, TableConfig
from greekholdem.v1.history_pb2_grpc import HistoryServiceStub
from greekholdem.v1.lobby_pb2 import TableFilter, TableSummary
from greekholdem.v1.lobby_pb2_grpc import LobbyServiceStub
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.table_pb2_grpc import TableServiceStub

DEFAULT_PATIENCE_S = 60.0
RECONCILE_TIMEOUT_S = 3600.0

_log = logging.getLogger("greekholdem.client")


def _warn(notice: Notice) -> None:
    _log.warning("%s", notice)


class Client:
    """Make it inside the event loop. Closing it gives up no seat.

    An outage or overload is retried for `patience_s`; any other `Refusal` is raised at once.
    """

    def __init__(
        self,
        *,
        tables: str | Sequence[str],
        wallets: str | Sequence[str] = (),
        token: Token,
        tls: grpc.ChannelCredentials | None = None,
        patience_s: float = DEFAULT_PATIENCE_S,
        on_notice: Callable[[Notice], object] = _warn,
        follow_owners: bool = True,
        tls_by_mesh: bool = False,
    ) -> None:
        self._channels = [open_channel(_listed(tables), tls)]
        self._tables = TableServiceStub(self._channels[0])
        self._books = BooksServiceStub(self._channels[0])
        self._history = HistoryServiceStub(self._channels[0])
        self._lobby = LobbyServiceStub(self._channels[0])
        self._wallets = None
        if wallets:
            self._channels.append(open_channel(_listed(wallets), tls))
            self._wallets = self._channels[1]
        self._call = Caller(Credential(token), patience_s)
        self._owners = OwnerChannels(_listed(tables), tls, tls_by_mesh=tls_by_mesh)
        connect = partial(RoutedStream, self._channels[0], self._owners if follow_owners else None)
        self._session = Session(connect, self._call.credential, patience_s)
        self._on_notice = on_notice
        self.wallet = Wallet(self._wallets, self._call)
        self.lobby = Lobby(self._lobby, self._call)
        self.private_tables = PrivateTables(self._channels[0], self._call)
        self.chat = Chat(self._channels[0], self._call)
        self.tournaments = Tournaments(self._channels[0], self._call)
        self._entries = EntryPoller(self.tournaments)
        self.history = History(self._history, self._call)
        self.names = Names(self._channels[0], self._call)
        self.site = Site(self._channels[0], self._call)
        self.oversight = Oversight(self._channels[0], self._call)
        self.integrity = Integrity(self._channels[0], self.wallet, self._call)
        self.archive = Archive(self._channels[0], self._call)
        self.player_data = PlayerData(
            self._channels[0], partial(connected, self._wallets), self.history, self._call
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._session.close()
        await self._entries.close(RuntimeError("the client is closed"))
        await self._owners.close()
        for channel in self._channels:
            await channel.close()

    async def player(self) -> Player:
        """The player whom the client's own token names."""
        return self._player(await self._session.opener())

    async def attach(self, token: Token) -> Player:
        """Adds a player to a gateway's stream. For one who is on it, this replaces the token."""
        return self._player(await self._session.attach(Credential(token)))

    async def watch(self, table_id: str, *, allow_tournament: bool = False) -> Watch:
        """Follows a table as a spectator, on a player's or a gateway's stream."""
        return Watch(await self._session.follow("", table_id, allow_tournament))

    async def table(self, table_id: str, *, allow_tournament: bool = False) -> TableView:
        """The table as it is now. This view is not kept current."""
        request = pb.GetTableRequest(table_id=table_id, allow_tournament=allow_tournament)
        return view_of((await self._call(self._tables.GetTable, request)).state)

    def tables(
        self,
        wanted: TableFilter | None = None,
        *,
        include_closed: bool = False,
        sort: str = "opened",
        descending: bool = False,
    ) -> AsyncIterator[TableSummary]:
        return self.lobby.tables(
            wanted, include_closed=include_closed, sort=sort, descending=descending
        )

    async def log(
        self, table_id: str, from_seq: int = 1, *, allow_tournament: bool = False
    ) -> AsyncIterator[Event]:
        """A table's events from `from_seq` until it closes, at the reader's own pace."""
        request = pb.SubscribeRequest(table_id=table_id, from_seq=max(from_seq, 1))
        request.allow_tournament = allow_tournament
        retries = Retries(self._call.credential, self._call.patience_s)
        while True:
            metadata = bearer(await self._call.credential.current())
            call = self._tables.Subscribe(request, metadata=metadata)
            try:
                async for response in call:
                    retries.worked()
                    for update in response.updates:
                        for event in update.events:
                            request.from_seq = event.seq + 1
                            yield event
                refusal = Refusal(Reason.UNAVAILABLE, "the server ended the stream")
            except grpc.aio.AioRpcError as error:
                refusal = refusal_from(error)
            finally:
                call.cancel()
            # At a quiet table, only this shows that the server and the token still work.
            table = await self.table(table_id, allow_tournament=allow_tournament)
            if table.status == TABLE_STATUS_CLOSED and table.seq < request.from_seq:
                return
            if table.seq < request.from_seq:
                retries.worked()
            await retries.pause(refusal)

    async def open_table(self, config: TableConfig, *, request_id: str | None = None) -> str:
        """Gives the new table's id. For admins, as are closing, pausing and voiding."""
        request = pb.OpenTableRequest(request_id=request_id or new_request_id(), config=config)
        return (await self._call(self._tables.OpenTable, request)).table_id

    async def close_table(self, table_id: str, reason: str = "", *, retire: bool = False) -> None:
        """The hand in play finishes, or with `retire` is voided, and players are cashed out."""
        request = pb.CloseTableRequest(
            request_id=new_request_id(), table_id=table_id, reason=reason, retire=retire
        )
        await self._call(self._tables.CloseTable, request)

    async def pause_table(self, table_id: str, reason: str) -> None:
        """The hand in play finishes, and players keep their seats."""
        request = pb.PauseTableRequest(
            request_id=new_request_id(), table_id=table_id, reason=reason
        )
        await self._call(self._tables.PauseTable, request)

    async def resume_table(self, table_id: str, reason: str) -> None:
        request = pb.ResumeTableRequest(
            request_id=new_request_id(), table_id=table_id, reason=reason
        )
        await self._call(self._tables.ResumeTable, request)

    async def void_hand(self, table_id: str, hand: int, reason: str) -> None:
        request = pb.VoidHandRequest(
            request_id=new_request_id(), table_id=table_id, hand=hand, reason=reason
        )
        await self._call(self._tables.VoidHand, request)

    async def dispute(self, table_id: str, hand: int) -> Dispute:
        """A hand with its times, disconnects, seal and postings. For the back office's roles."""
        return await gather(self.oversight, self.history, self.wallet, table_id, hand)

    async def staff_log(self, since_ms: int = 0, until_ms: int = 0) -> AsyncIterator[StaffAction]:
        """What staff have changed in both services, newest first. For auditors and admins."""
        logs = (
            self.site.staff_log(since_ms, until_ms),
            self.wallet.accounting.staff_log(since_ms, until_ms),
        )
        heads = {log: head for log in logs if (head := await anext(log, None))}
        while heads:
            log = max(heads, key=lambda log: heads[log].time_ms)
            yield heads.pop(log)
            if head := await anext(log, None):
                heads[log] = head

    async def reconcile(self, *, incremental: bool = False) -> ReconcileResponse:
        """Checks the ledger against itself and the tables. For finance, auditors and admins."""
        request = ReconcileRequest(incremental=incremental)
        return await self._call(self._books.Reconcile, request, RECONCILE_TIMEOUT_S)

    def rake(
        self, currency: str, since_ms: int = 0, until_ms: int = 0
    ) -> AsyncIterator[PlayerRake]:
        """What each player has paid. For finance, auditors and admins."""
        request = ListRakeRequest(currency=currency, since_ms=since_ms, until_ms=until_ms)
        return paged(self._call, self._books.ListRake, request, lambda page: page.players)

    def _player(self, presence: Presence) -> Player:
        call = Caller(presence.credential, self._call.patience_s)
        wallet, history = Wallet(self._wallets, call), History(self._history, call)
        lobby, names = Lobby(self._lobby, call), Names(self._channels[0], call)
        get_table = partial(call, self._tables.GetTable)
        return Player(
            self._session,
            presence,
            wallet,
            history,
            lobby,
            names,
            Tournaments(self._channels[0], call),
            PrivateTables(self._channels[0], call),
            Chat(self._channels[0], call),
            Integrity(self._channels[0], wallet, call),
            self._entries,
            get_table,
            self._notify,
        )

    def _notify(self, notice: Notice) -> None:
        # Outside the stream's reader, so that a fault in the user's code harms no other player.
        asyncio.get_running_loop().call_soon(self._on_notice, notice)


def _listed(addresses: str | Sequence[str]) -> Sequence[str]:
    return [addresses] if isinstance(addresses, str) else addresses
