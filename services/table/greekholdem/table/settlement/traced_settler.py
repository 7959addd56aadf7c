"""Puts settlement in the traces of the hands and cash-outs that it posts.

A task names only tables, so which traces it serves is known only once it has read their outboxes.
Its wait in Celery's queue is then recorded in each of them.
"""

import time
from contextvars import ContextVar
from typing import Any

from celery.signals import before_task_publish, task_prerun

from greekholdem.internal.v1.table_storage_pb2 import OutboxEntry
from greekholdem.runtime.tracing import calls
from greekholdem.runtime.tracing.spans import Attributes, Batch, Member, Span, Tracer, new_ids
from greekholdem.table.ports import Dealer, Outbox, Wallet
from greekholdem.table.settlement.settler import Path, Settler
from greekholdem.table.settlement.worker import QUEUE

_SENT_HEADER = "greekholdem_sent_ns"
_CELERY: Attributes = {"messaging.system": "celery", "messaging.destination.name": QUEUE}

# When a task was sent and received. Its work on the event loop inherits this from Celery's thread.
_queued: ContextVar[tuple[int, int] | None] = ContextVar("queued", default=None)


class TracedSettler(Settler):
    def __init__(self, outbox: Outbox, wallet: Wallet, dealer: Dealer, tracer: Tracer) -> None:
        super().__init__(outbox, wallet, dealer)
        self._tracer = tracer
        before_task_publish.connect(_note_sent)
        task_prerun.connect(_note_received)

    async def _post(self, entries: list[OutboxEntry], path: Path) -> set[str]:
        by_celery = path is Path.CELERY
        name, attributes = ("celery settle", _CELERY) if by_celery else ("direct settle", {})
        subjects = dict.fromkeys(calls.subject_of(entry.settlement) for entry in entries)
        members = [Member(subject, name) for subject in subjects]
        batch = Batch(self._tracer, "CONSUMER" if by_celery else "INTERNAL", members)
        token, error = calls.enclosing.set(batch.member_ids()), ""
        try:
            return await super()._post(entries, path)
        except BaseException as failure:
            error = calls.error_type(failure)
            raise
        finally:
            calls.enclosing.reset(token)
            batch.end(f"{name} batch", attributes, error=error)
            if by_celery and (queued := _queued.get()):
                for subject, *_ in batch.sampled.values():
                    ids, details = new_ids(subject.root), {**subject.attributes, **_CELERY}
                    self._tracer.record(
                        Span("celery queue", "PRODUCER", ids, subject.root, *queued, details)
                    )


def _note_sent(headers: dict[str, Any], **_: object) -> None:
    headers[_SENT_HEADER] = time.time_ns()


def _note_received(task: Any, **_: object) -> None:
    sent_ns = task.request.get(_SENT_HEADER)
    _queued.set((sent_ns, time.time_ns()) if isinstance(sent_ns, int) else None)
