"""The search for cheats: it takes each new hand, flag and payment once, and opens cases.

A step's evidence, its cases and the new place are stored together, and only if no other scan has
stored one meanwhile. So any number of scans may run or die. Hole cards pass through here, and are
never stored or logged.
"""

import asyncio
import time
from collections.abc import Sequence
from itertools import combinations, takewhile

import structlog
from prometheus_client import Counter, Gauge

from greekholdem.runtime.concurrency.periodic import attempt
from greekholdem.runtime.postgres.database import OUTAGES
from greekholdem.table.adapters.peers import GrpcDealer, GrpcWallet
from greekholdem.table.adapters.postgres import aliases, evidence, flags, hands
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.evidence import Place, Step
from greekholdem.table.integrity import cases, dumping_scan
from greekholdem.table.integrity.cases import Ground
from greekholdem.table.integrity.from_log import observed
from greekholdem.table.integrity.observation import ObservedHand
from greekholdem.table.integrity.signals import bots, pass_through, search
from greekholdem.table.integrity.signals.memory import Finding, Memory
from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1 import wallet_pb2 as wallet
from greekholdem.v1.history_pb2 import FinishedHand

HANDS_PER_STEP = 250
FLAGS_PER_STEP = 50
SETTLING_S = 0.5  # the wait for a hand that the dealer has yet to close

_log = structlog.get_logger()
_FOUND = Counter("greekholdem_integrity_findings", "Reasons that were added to cases.", ["signal"])
_HANDS = Counter("greekholdem_integrity_hands", "Hands that were searched.", ["cards"])
_BEHIND = Gauge("greekholdem_integrity_behind_seconds", "How long the search has been unfinished.")


def _label(signal: pb.Signal.ValueType) -> str:
    return pb.Signal.Name(signal).removeprefix("SIGNAL_").lower()


class Scan:
    def __init__(
        self, db: Database, dealer: GrpcDealer, ledger: GrpcWallet, least_passed: int
    ) -> None:
        self._db = db
        self._dealer = dealer
        self._ledger = ledger
        self._least_passed = least_passed
        self._running: asyncio.Task[bool] | None = None
        self._begun_s: float | None = None  # the first run since one reached the end
        self._told_of_role = False
        _BEHIND.set_function(lambda: time.monotonic() - self._begun_s if self._begun_s else 0)
        for signal in set(pb.Signal.values()) - {pb.SIGNAL_UNSPECIFIED, pb.SIGNAL_REPORT}:
            _FOUND.labels(_label(signal))
        for cards in "known", "unknown":
            _HANDS.labels(cards)

    async def start(self) -> None:
        """It returns at once, since settlements wait for the same Celery worker."""
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(
                attempt("the search for cheats", self.run(), OUTAGES)
            )

    def stop(self) -> None:
        if self._running:
            self._running.cancel()

    async def run(self) -> None:
        """Until it has taken all that was finished when it began, or another scan is at work."""
        self._begun_s = self._begun_s or time.monotonic()
        await dumping_scan.scan(self._db)
        # In this order, so that all which was staked before a withdrawal is counted before it.
        paid_through = (await self._ledger.payments(None)).through
        through = await hands.complete_through(self._db)
        while step := await self._next_step(await evidence.place(self._db), through, paid_through):
            if not await evidence.store(self._db, step):
                break
            for reason in filter(None, (ground.reason for ground in step.grounds)):
                _FOUND.labels(_label(reason.signal)).inc()
        await evidence.forget_old_pairs(self._db)
        self._begun_s = None

    async def _next_step(self, place: Place, through: int, paid_through: int) -> Step | None:
        if place.payment is None:
            return Step(place._replace(payment=paid_through))
        if place.hand < through:
            return await self._take_hands(place, through)
        if place.payment < paid_through:
            return await self._take_payments(place, paid_through)
        return await self._take_flags(place)

    async def _take_hands(self, place: Place, through: int) -> Step:
        db = self._db
        async with db.connection() as connection:
            entries = await hands.between(connection, place.hand, through, HANDS_PER_STEP, True)
        read = await hands.read_or_explain(db, list(entries.values()), with_turns=True)
        unsettled = await evidence.first_unsettled(db, {each.table_id for each in entries.values()})

        def is_ready(hand: object) -> bool:
            if not isinstance(hand, FinishedHand) or hand.table_id not in unsettled:
                return True
            return hand.events[-1].hand_ended.settlement < unsettled[hand.table_id]

        ready = dict(zip(entries, takewhile(is_ready, read), strict=False))
        if len(ready) < len(entries):
            await asyncio.sleep(SETTLING_S)
        # One that is damaged, or in a lost archive file, is for `audit` to report.
        played = {
            position: hand
            for position, hand in ready.items()
            if isinstance(hand, FinishedHand) and not hand.events[-1].hand_ended.voided
        }
        reached = max(ready, default=place.hand) if entries else through
        return await self._learn(place._replace(hand=reached), played)

    async def _learn(self, reached: Place, played: dict[int, FinishedHand]) -> Step:
        db, seen = self._db, await self._observe(played)
        pairs = {pair for hand in seen for pair in combinations(sorted(hand.players), 2)}
        memory = await evidence.recall(db, {name for hand in seen for name in hand.players}, pairs)
        step, findings, styles = Step(reached, memory, set(memory.pairs)), [], list[bots.Style]()
        staked = []
        for hand in seen:
            findings += search.take(memory, hand, styles)
            if currency := played[hand.position].config.currency:
                staked += [
                    ((p, currency), n) for p, n in zip(hand.players, hand.staked, strict=True) if n
                ]
            await asyncio.sleep(0)  # Settlements come first.
        step.turnovers = await evidence.turnovers(db, {key for key, _ in staked})
        for key, amount in staked:
            step.turnovers[key].staked += amount
        findings += await self._compare(memory, styles)
        step.styles, step.grounds = styles, [await self._ground(each) for each in findings]
        return step

    async def _observe(self, played: dict[int, FinishedHand]) -> list[ObservedHand]:
        players = await aliases.players_in(self._db, list(played.values()))
        asked = [(hand.table_id, hand.hand) for hand in played.values()]
        cards = await self._dealer.closed_hole_cards(asked) if asked else ()
        if cards is None and not self._told_of_role:
            self._told_of_role = True
            _log.warning("searching for cheats without cards: this service lacks the role scanner")
        seen = []
        for (position, hand), its_players, its_cards in zip(
            played.items(), players, cards or [b""] * len(asked), strict=True
        ):
            seen.append(observed(position, hand, its_players, its_cards))
            _HANDS.labels("known" if its_cards else "unknown").inc()
            await asyncio.sleep(0)
        return seen

    async def _compare(self, memory: Memory, styles: Sequence[bots.Style]) -> list[Finding]:
        found = []
        for at, style in enumerate(styles):
            near = [*await evidence.styles_near(self._db, style), *styles[:at]]
            for other in {each.player_id: each for each in near}.values():
                if other.player_id != style.player_id:
                    found.append(bots.alike(style, other, memory.profiles[style.player_id].hands))
        return list(filter(None, found))

    async def _take_flags(self, place: Place) -> Step | None:
        if not (raised := await flags.raised_after(self._db, place.flag_id, FLAGS_PER_STEP)):
            return None
        grounds = []
        for flag in (flag for flag in raised if not flag.verdict):
            found = await hands.find(self._db, [(each.table_id, each.hand) for each in flag.hands])
            pair, reason = (flag.giver_id, flag.taker_id), _reason(pb.SIGNAL_DUMPING_ONE_WAY, "")
            reason.flag_id = flag.flag_id
            reason.text = (
                f"Nearly all the chips in {len(flag.hands)} pots went from {pair[0]} to {pair[1]}."
            )
            listed = await self._evidence(list(found.values()))
            grounds.append(Ground(cases.subject_of(pair), pair, 1, reason, listed))
        return Step(place._replace(flag_id=raised[-1].flag_id), grounds=grounds)

    async def _take_payments(self, place: Place, through: int) -> Step:
        read = await self._ledger.payments(place.payment, through)
        wanted = {(paid.player_id, paid.currency) for paid in read.payments}
        turnovers, grounds = await evidence.turnovers(self._db, wanted), []
        for paid in read.payments:
            turnover = turnovers[key := (paid.player_id, paid.currency)]
            if paid.kind == wallet.TRANSACTION_KIND_DEPOSIT:
                turnover.deposit(paid.amount, paid.time_ms)
            elif paid.kind == wallet.TRANSACTION_KIND_TOURNAMENT_ENTRY:
                turnover.staked += paid.amount
            elif paid.kind == wallet.TRANSACTION_KIND_REFUND:
                turnover.staked = max(0, turnover.staked - paid.amount)
            elif found := pass_through.withdraw(
                turnover, *key, paid.amount, paid.time_ms, self._least_passed
            ):
                grounds.append(await self._ground(found))
        return Step(place._replace(payment=read.through), turnovers=turnovers, grounds=grounds)

    async def _ground(self, finding: Finding) -> Ground:
        players, reason = finding.players, _reason(finding.signal, finding.reason)
        # Its givers come and go, so such a case is the taker's.
        several = finding.signal == pb.SIGNAL_DUMPING_SEVERAL_ACCOUNTS
        subject = cases.subject_of(("", players[0]) if several else players)
        listed = await self._evidence(await hands.at_positions(self._db, finding.hands))
        return Ground(subject, players, finding.weight, reason if finding.weight else None, listed)

    async def _evidence(self, entries: Sequence[hands.Entry]) -> list[pb.CaseHand]:
        read = await hands.read_or_explain(self._db, entries)
        found = [hand for hand in read if isinstance(hand, FinishedHand)]
        return list(map(cases.as_evidence, found, await aliases.players_in(self._db, found)))


def _reason(signal: pb.Signal.ValueType, text: str) -> pb.CaseReason:
    return pb.CaseReason(signal=signal, text=text, time_ms=time.time_ns() // 1_000_000)
