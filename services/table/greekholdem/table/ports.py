"""All that a table node and the settler need of the world.

`adapters/` has the production side. The tests have another, in memory, and one suite holds both to
these words. A call that gets no answer raises `OSError`, or a refusal that is `UNAVAILABLE`, and a
write may then have happened or not. Any other error means that it has not.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from greekholdem.internal.v1 import dealer_pb2, ledger_pb2
from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.internal.v1.tournament_pb2 import Seating
from greekholdem.runtime.errors import Refusal
from greekholdem.table.game.state.identities import Identity
from greekholdem.table.log.commit import Answer, Commit
from greekholdem.table.requests import EncodedRequest, Respond
from greekholdem.v1.dealing_pb2 import HoleCards
from greekholdem.v1.lobby_pb2 import TableSummary, Template
from greekholdem.v1.room_pb2 import Site
from greekholdem.v1.staff_pb2 import StaffAction
from greekholdem.v1.tournament_pb2 import Tournament, TournamentEntry, TournamentTemplate
from greekholdem.v1.tournament_terms_pb2 import SeatSeed

T = TypeVar("T")
Watcher = tuple[str, str]  # a table, and a player who has a stream on it


class Blocked(TimeoutError):
    """The database undid a statement that took too long. One locked row is enough for that."""


class StoredTable(NamedTuple):
    seq: int  # the end of its log
    snapshot: bytes
    pre_actions: bytes
    paid_out: bool


class LogEnd(NamedTuple):
    seq: int
    closed: bool
    paid_out: bool  # It closed with no event to say so.
    owner_address: str = ""  # where clients reach its node, if that is live and has said


class AnswersWanted(NamedTuple):
    table_id: str
    keys: Collection[bytes]
    hands: Collection[int]


class Answers(NamedTuple):
    found: dict[bytes, Answer]
    packed: set[bytes | int]  # the keys and hands that only `packed_answer` can speak for


class LogReader(Protocol):
    async def stored(self, table_id: str) -> StoredTable | None: ...

    async def rows(self, table_id: str, from_seq: int, money_only: bool) -> list[bytes]:
        """Some of the next rows, from the one that holds `from_seq`. Empty at the log's end."""

    async def identities(self, table_id: str, aliases: Collection[str]) -> dict[str, Identity]:
        """By alias, for those that the table has given."""


class Log(LogReader, Protocol):
    """A method that ends in `_many` gives, in order, what its namesake gives for each item."""

    async def write(self, batch: Sequence[Commit]) -> set[str]:
        """Atomic. Gives the tables that were written: each of the others has a newer owner."""

    async def stored_many(self, table_ids: Sequence[str]) -> list[StoredTable | None]: ...

    async def rows_many(self, starts: Sequence[tuple[str, int]]) -> list[list[bytes] | None]:
        """Each item is a table and a `from_seq`. None where that event is packed: use `rows`."""

    async def ends(self, table_ids: Sequence[str]) -> dict[str, LogEnd]: ...

    async def answers(self, wanted: Sequence[AnswersWanted]) -> list[Answers]:
        """The answers with those keys, and those to the actions and reveals of those hands."""

    async def packed_answer(self, table_id: str, key: bytes, hand: int) -> Answer | None:
        """It may have to read the archive, and so be slow or refuse."""


@dataclass(frozen=True, slots=True)
class Claim:
    epoch: int
    failover: bool  # its last node did not give it up
    failures: int = 0  # since the table was last sound


class Failure(NamedTuple):
    """Why a table cannot be loaded, or cannot commit."""

    cause: str
    damaged: bool  # What is stored cannot be read, so waiting will not help.


class Holder(NamedTuple):
    node: str | None
    quarantine: Failure | None = None  # while it may not be claimed
    paid_out: bool = False


@dataclass(frozen=True, slots=True)
class Holding:
    epoch: int
    oldest_unsettled: int | None
    refused: bool


@dataclass(frozen=True, slots=True)
class Survey:
    """It leaves out the tables that may not be claimed at present."""

    nodes: list[str]
    open_tables: int
    ownerless: list[str]
    holdings: dict[str, Holding]
    draining: frozenset[str] = frozenset()  # of `nodes`


class Leases(Protocol):
    """Who owns which table, as one node sees it.

    Leases only keep nodes from fighting. Safety comes from the epoch, which every claim raises and
    every commit checks.
    """

    node: str  # the address at which the others reach this one

    async def renew(self, draining: bool = False) -> None:
        """A node that is `draining` is handed no table, and gets a new one only if all are."""

    async def report_trouble(self) -> None:
        """This node cannot serve the players on its streams. With no lease, it does nothing."""

    async def trouble_within(self, past_s: float) -> bool:
        """Whether a node has lately reported trouble, or let half of its lease run out."""

    async def survey(self) -> Survey: ...

    async def claim(self, table_id: str) -> Claim | None:
        """Takes the table under a new epoch, unless another live node has it or it backs off."""

    async def claim_many(self, table_ids: Sequence[str]) -> list[Claim | Holder | None]:
        """For each of these distinct tables, its claim, or else its holder. It waits for no row.

        None is for a table that is unknown or locked, of which `claim` and `holder` will tell more.
        """

    async def holder(self, table_id: str) -> Holder | None:
        """None if there is no such table."""

    async def release(self, table_id: str, epoch: int) -> None: ...

    async def hand_over(self, held: Sequence[tuple[str, int]]) -> None:
        """Gives each table, if it is at that epoch, to the live node that then has the fewest.

        It may pass over one that is locked. If every node is draining, the tables have none.
        """

    async def resign(self) -> None:
        """Gives up every table at once, so that nobody has to wait for the lease to lapse."""

    async def record_failure(self, table_id: str, failure: Failure) -> None:
        """Backs off as `cluster/quarantine.py` says, unless another live node has the table."""

    async def clear_failures(self, table_id: str, epoch: int) -> None: ...

    async def held_tournament_tables(self) -> dict[str, bool]:
        """Those that are halted or in quarantine, and, as True, those that staff have given up."""


class Presence(Protocol):
    """Who is connected to which table. The players of a node whose lease has lapsed are not."""

    async def report(self, watching: set[Watcher], now_ms: int) -> None:
        """Replaces this node's."""

    async def missing(self, expected: Collection[Watcher]) -> list[Watcher]: ...

    async def connected(self, table_id: str, player_id: str, now_ms: int) -> bool:
        """For a player whose clock has run out. An absence is kept, in case of a dispute."""


class NewTable(NamedTuple):
    first: Commit  # with its first event, its summary and its snapshot
    template_id: str
    key: bytes  # of the request that opens it
    fingerprint: bytes
    action: StaffAction | None
    tournament: Tournament | None = None  # for a director: its terms and its seed


class TemplateInUse(NamedTuple):
    template: TournamentTemplate
    latest_id: str  # the last tournament that it has opened, if any
    registering: bool  # That one takes entries.
    starts_ms: Collection[int]  # of those that it has opened, and that start after the time asked


class LobbyRow(NamedTuple):
    table_id: str
    position: int
    summary: bytes


class LobbyChanges(NamedTuple):
    """All of one moment."""

    mark: object  # for the next read
    rows: list[LobbyRow]  # every open table that is new or has another summary, and perhaps more
    open_tables: int
    quarantined: list[str]


class LinkChanges(NamedTuple):
    groups: list[tuple[int, list[str]]]  # each one's number, and who is now in it
    through: int  # the version of the last of them
    latest: int


class Catalog(Protocol):
    """Which tables there are, and the templates, switches and links that hold for many.

    It lists only cash tables.
    """

    async def create(self, table: NewTable) -> tuple[str, bytes]:
        """Opens it, unless its key has opened one. Gives that key's table and fingerprint."""

    async def create_many(self, firsts: Sequence[Commit]) -> None:
        """For a tournament's tables, whose ids are their keys. It spreads them over the nodes."""

    async def listed(
        self, after: int = 0, count: int | None = None, include_closed: bool = False
    ) -> list[tuple[int, TableSummary]]:
        """Tables in the order in which they were opened, each with its position in that order."""

    async def changes(self, since: object) -> LobbyChanges:
        """Since the read that gave this mark. With None, every open table is new."""

    async def open_ids(self) -> list[str]: ...

    async def templates(self) -> list[tuple[Template, int]]:
        """Each template's newest version, and how many tables it has ever opened."""

    async def tournament_templates(self, now_ms: int) -> list[TemplateInUse]:
        """In the order of their ids."""

    async def site(self) -> Site: ...

    async def report_following(self, node: str, site_version: int) -> None: ...

    async def link_changes(self, after_version: int) -> LinkChanges:
        """Some of the next."""

    async def reserve_seat(self, table_id: str, player_id: str, most: int, lasts_s: float) -> bool:
        """False if the player has `most` other tables: by the rosters, or reserved.

        The reservation lasts until a commit of that table ends it, or for `lasts_s`.
        """

    async def guests(self, wanted: Collection[Watcher], or_seated: bool) -> set[Watcher]:
        """Those of the players who are invited to those tables, or else are on their rosters."""

    async def older_nodes(self) -> list[str]:
        """Live nodes of a version that would list a private table to everyone."""


class Tournaments(Protocol):
    """What directors have committed for readers. A seed in it is not yet fit to be given out."""

    async def get(self, tournament_id: str) -> Tournament | None: ...

    async def opened_by(self, key: bytes) -> tuple[str, bytes] | None:
        """The tournament that a request has opened, with that request's fingerprint."""

    async def page(
        self, before: int | None, count: int, include_ended: bool, entrant: str = ""
    ) -> list[tuple[int, Tournament]]:
        """Newest first, each with its position. If `entrant` is given, those that they paid for."""

    async def entries(self, tournament_id: str, player_ids: Sequence[str]) -> list[TournamentEntry]:
        """Each player's latest, and a refunded one only if they have no other."""

    async def seatings(self, tournament_id: str) -> list[Seating]:
        """All of one moment."""

    async def unseated(
        self, tournament_id: str, after: tuple[int, int], count: int
    ) -> list[TournamentEntry]:
        """Those at no table and not refunded, by place and then number, after that pair."""

    async def put_template(
        self, template: TournamentTemplate, key: bytes, fingerprint: bytes, action: StaffAction
    ) -> bool:
        """It does so once for each key. False if the key was used for another request."""

    async def older_nodes(self) -> list[str]:
        """Live nodes of a version that would list a tournament's tables as cash tables."""


class Backlog(NamedTuple):
    entries: int
    refused: int
    oldest_s: float


class Outbox(Protocol):
    """Settlements waiting to be posted."""

    async def claim_new(self, patience_s: float) -> list[str]:
        """Tables with entries that no worker has been told of. Overdue after `patience_s`."""

    async def claim_overdue(self, patience_s: float) -> list[str]:
        """Tables with overdue entries. Those are overdue again after `patience_s`."""

    async def backlog(self) -> Backlog: ...

    async def oldest(self, table_ids: Sequence[str], each: int) -> list[OutboxEntry]:
        """Up to `each` entries for each table, from the front of its queue."""

    async def remove(self, settled: Sequence[ledger_pb2.Settlement]) -> int:
        """How many it removed: a racing worker may have got to some first."""

    async def refuse(self, settlement: ledger_pb2.Settlement, why: str, retry_s: float) -> None:
        """Marks the entry, and puts off everything that is queued behind it."""


class WorkQueue(Protocol):
    async def hand_over(self, table_ids: list[str], expires_s: float) -> None:
        """Has some worker settle these tables. The task may be lost, or run twice."""


class Dealer(Protocol):
    """Every call is safe to repeat, and gives a result for each item, in order."""

    async def deal(self, steps: Sequence[dealer_pb2.Step]) -> Sequence[dealer_pb2.StepResult]: ...

    async def recall(self, table_id: str, hand: int, player_id: str) -> Sequence[HoleCards]:
        """For an archived hand, which no step finds."""

    async def close(
        self, closings: Sequence[dealer_pb2.Closing]
    ) -> Sequence[dealer_pb2.ClosingResult]: ...

    async def seat_seed(self, tournament_id: str) -> SeatSeed:
        """A new one with each call."""

    async def probe(self) -> None: ...


class Wallet(Protocol):
    """Likewise."""

    async def fund(
        self, buy_ins: Sequence[ledger_pb2.BuyIn]
    ) -> Sequence[ledger_pb2.BuyInResult]: ...

    async def settle(
        self, settlements: Sequence[ledger_pb2.Settlement]
    ) -> Sequence[ledger_pb2.SettlementResult]: ...

    async def restrictions(
        self, player_ids: Sequence[str], after_version: int | None
    ) -> ledger_pb2.ReadStandingsResponse: ...


class OldWallet(Refusal):
    """The wallet that answered is of the first release, and can read only its whole ledger."""


class Ledger(Protocol):
    """The wallet, as reconciling sees it."""

    def read_books(self, table_id: str = "") -> AsyncIterator[ledger_pb2.ReadBooksResponse]:
        """One snapshot of the ledger: of every table, or of the one named."""

    def read_new_books(
        self, tables: Sequence[ledger_pb2.BooksSince]
    ) -> AsyncIterator[ledger_pb2.TableBooks]:
        """One snapshot, in which a table may have several parts."""

    async def check_ledger(
        self, part: ledger_pb2.LedgerPart.ValueType, after: int, through: int
    ) -> ledger_pb2.CheckLedgerResponse: ...

    async def check_in_flight(self) -> ledger_pb2.CheckInFlightResponse:
        """What is on its way to or from operators' wallets."""


class Closings(Protocol):
    """The dealer, as reconciling sees it."""

    async def unclosed(self, table_id: str) -> Sequence[int]:
        """The hands that it has cut and not closed."""


class Relay(Protocol):
    """The way to the tables that other nodes own."""

    def route(self, table_id: str, node: str) -> None: ...

    def forward(self, request: EncodedRequest, respond: Respond) -> bool:
        """False if the table's owner is not known."""

    def probes(self) -> list[Awaitable[object]]: ...

    async def keep_only(self, live_nodes: Collection[str]) -> None: ...


class Bus(Protocol):
    """Any message may be lost."""

    def publish(self, channel: str, message: bytes) -> None: ...

    def listen(self, channel: str, listener: Callable[[bytes], None]) -> None: ...

    def ignore(self, channel: str) -> None: ...


class Cancellable(Protocol):
    def cancel(self) -> object: ...


class Clock(Protocol):
    """The game's time. Retries and a node's rounds go by the event loop's."""

    def now_ms(self) -> int: ...

    def call_later(self, delay_ms: int, callback: Callable[[], None]) -> Cancellable: ...


class Randomness(Protocol):
    """For buttons, ids and choices among tables. Cards are the dealer's alone."""

    def choice(self, options: Sequence[T], /) -> T: ...

    def shuffle(self, items: list[Any], /) -> None: ...

    def randbytes(self, count: int, /) -> bytes: ...


@dataclass(frozen=True)
class NodePorts:
    """What one node runs on."""

    log: Log
    leases: Leases
    presence: Presence
    catalog: Catalog
    wallet: Wallet
    relay: Relay
    clock: Clock
    random: Randomness
