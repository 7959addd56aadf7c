"""Runs batches: read, decide, store, and only then answer.

No lock is held between the read and the write, so a frozen dealer holds up no other. A batch that
loses a race stores nothing, and is decided afresh on what the winner stored. One that the database
refuses or blocks is split, so that only the table at fault goes without its answer.
"""

import secrets
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import structlog
from prometheus_client import Counter

from greekholdem.dealer.attempts import HandKey
from greekholdem.dealer.batch import Batch
from greekholdem.dealer.deck_cache import DeckCache
from greekholdem.dealer.events import publish_stages
from greekholdem.dealer.keyring import Keyring
from greekholdem.dealer.ports import DealStore, Publisher
from greekholdem.runtime.concurrency.splitting import (
    BackgroundRetries,
    BatchSplitter,
    Failed,
    Unanswered,
)
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.tournament import draws
from greekholdem.v1.tournament_terms_pb2 import SeatSeed

MAX_RACES = 20

# A blocked write holds nothing that another table needs, so its retry can wait.
_RETRIES = BackgroundRetries(at_once=2, timeout_ms=3000, max_rest_s=0.5)

Answer = TypeVar("Answer")

_log = structlog.get_logger()
_RACES = Counter("greekholdem_dealer_races", "Batches decided again after losing a race.")


class Job(NamedTuple, Generic[Answer]):
    hands: Sequence[HandKey]  # those that it reads: its own first, and all of one table
    take: Callable[[Batch], Answer]


class Dealer:
    def __init__(self, store: DealStore, keyring: Keyring, bus: Publisher) -> None:
        self._store = store
        self._keyring = keyring
        self._bus = bus
        self._deck_cache = DeckCache(keyring)
        self._splitter = BatchSplitter[Job[Any], Any](
            self._run_batch, store.write_nothing, lambda job: job.hands[0][0], _log_fields, _RETRIES
        )

    async def run(self, jobs: Sequence[Job[Answer] | Refusal]) -> list[Answer | Refusal]:
        """An answer for each job, in order. One that is refused already stays so."""
        self._keyring.refresh()
        outcomes = iter(await self._splitter.run([job for job in jobs if isinstance(job, Job)]))
        return [job if isinstance(job, Refusal) else _as_answer(next(outcomes)) for job in jobs]

    def seat_seed(self, tournament_id: str) -> SeatSeed:
        self._keyring.refresh()
        seed, signer = secrets.token_bytes(draws.SEED_BYTES), self._keyring.signer
        committed = draws.commitment(tournament_id, seed)
        signature = signer.sign(draws.signed_hash(tournament_id, committed))
        return SeatSeed(commitment=committed, key_id=signer.key_id, signature=signature, seed=seed)

    async def _run_batch(self, jobs: Sequence[Job[Any]], timeout_ms: int) -> list[Any]:
        wanted = {hand for job in jobs for hand in job.hands}
        for _ in range(MAX_RACES):
            batch = Batch(await self._store.hands(wanted), self._keyring, self._deck_cache)
            answers = [_take(job, batch) for job in jobs]
            if await self._store.append(batch.additions, timeout_ms):
                publish_stages(self._bus, batch.additions)
                return answers
            _RACES.inc()
        raise Refusal(Reason.UNAVAILABLE, "other requests kept changing these deals; send it again")


def _take(job: Job[Answer], batch: Batch) -> Answer | Refusal | Failed:
    try:
        return job.take(batch)
    except Refusal as refusal:
        return refusal
    except Exception:  # such as a stored row that cannot be decoded
        _log.exception("a step failed", **_log_fields(job))
        return Failed()


def _as_answer(outcome: Answer | Failed | Unanswered) -> Answer | Refusal:
    if isinstance(outcome, Failed):
        return Refusal(Reason.INTERNAL, "the dealer failed at this table; its log says why")
    if isinstance(outcome, Unanswered):
        return Refusal(Reason.UNAVAILABLE, "the dealer cannot write for this table; send it again")
    return outcome


def _log_fields(job: Job[Any]) -> dict[str, object]:
    table_id, hand = job.hands[0]
    return {"table_id": table_id, "hand": hand}
