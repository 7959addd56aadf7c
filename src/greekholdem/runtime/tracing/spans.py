"""What a span is, and which trace it belongs to.

A trace's id is a hash of what it follows, such as a table's id and a hand's number. Every service
knows those, so nothing about a trace is stored or queued, and a trace outlasts a failover.

No span may hold a card, a nonce, a token or a player's id. So its attributes are ids of tables,
numbers of hands, counts and our own names for things, and never a message or an error's text.
"""

import asyncio
import secrets
import time
from collections.abc import Mapping, Sequence
from hashlib import sha256
from types import MappingProxyType
from typing import NamedTuple, Protocol, Self, TypeAlias

Attributes: TypeAlias = Mapping[str, str | int | Sequence[str]]


class Ids(NamedTuple):
    trace_id: int
    span_id: int

    @classmethod
    def of(cls, digest: bytes) -> Self:
        return cls(int.from_bytes(digest[:16]), int.from_bytes(digest[16:24]))


class Subject(NamedTuple):
    """What one trace follows."""

    kind: str  # hand, buy-in or cash-out
    table_id: str
    number: int  # a cash-out's is that of its settlement

    @property
    def root(self) -> Ids:
        return Ids.of(sha256(f"{self.kind}/{self.table_id}/{self.number}".encode()).digest())

    @property
    def attributes(self) -> Attributes:
        number = f"greekholdem.{self.kind.replace('-', '_')}"
        return {"greekholdem.table_id": self.table_id, number: self.number}


class Span(NamedTuple):
    """A finished one."""

    name: str
    kind: str  # a name in OpenTelemetry's `SpanKind`
    ids: Ids
    parent: Ids | None
    start_ns: int
    end_ns: int
    attributes: Attributes
    links: Sequence[Ids] = ()
    error: str = ""  # its type


class Tracer(Protocol):
    def is_sampled(self, subject: Subject) -> bool:
        """The same in every process that has the same sampler."""

    def record(self, span: Span) -> None: ...

    def headers(self, ids: Ids) -> dict[str, str]: ...

    def ids_in(self, headers: Mapping[str, object]) -> Ids | None: ...


class Member(NamedTuple):
    """One trace's part in a batch."""

    subject: Subject
    name: str
    attributes: Attributes = MappingProxyType({})
    start_ns: int = 0  # if it began before its batch


class Batch:
    """Work that many traces share. It has a span of its own, linked both ways with one in each.

    A server's batch is a child of its caller's, and each of its members a child of the caller's
    member at the same place.
    """

    def __init__(
        self,
        tracer: Tracer,
        kind: str,
        members: Sequence[Member | None],
        caller: Ids | None = None,
    ) -> None:
        self.start_ns = time.time_ns()
        self.sampled = {at: m for at, m in enumerate(members) if m and tracer.is_sampled(m.subject)}
        self.ids = new_ids(caller)
        self._tracer = tracer
        self._kind = kind
        self._size = len(members)
        self._caller = caller

    def member_ids(self) -> dict[Subject, Ids]:
        return {member.subject: self._ids_at(self.ids, at) for at, member in self.sampled.items()}

    def end(
        self,
        name: str,
        attributes: Attributes,
        *,
        error: str = "",
        errors: Sequence[str] = (),
        parents: Mapping[Subject, Ids] | None = None,
    ) -> int:
        """Gives the time. `errors` are the members' own, by place."""
        end_ns = time.time_ns()

        def record() -> None:
            links = []
            for at, (subject, its_name, its_attributes, start_ns) in self.sampled.items():
                parent = (parents or {}).get(subject) or subject.root
                if self._caller:
                    parent = self._ids_at(self._caller, at)
                links.append(self._ids_at(self.ids, at))
                member = Span(
                    *(its_name, self._kind, links[-1], parent, start_ns or self.start_ns, end_ns),
                    attributes={**subject.attributes, **attributes, **its_attributes},
                    links=[self.ids],
                    error=errors[at] if at < len(errors) else error,
                )
                self._tracer.record(member)
            whole = Span(
                *(name, self._kind, self.ids, self._caller, self.start_ns, end_ns),
                attributes={**attributes, "greekholdem.batch_size": self._size},
                links=links,
                error=error,
            )
            self._tracer.record(whole)

        if self.sampled:
            # Apart from the work, so that no failure of tracing can be taken for the work's own.
            asyncio.get_running_loop().call_soon(record)
        return end_ns

    def _ids_at(self, batch: Ids, at: int) -> Ids:
        span_id = Ids.of(sha256(f"{batch.span_id}/{at}".encode()).digest()).span_id
        return Ids(self.sampled[at].subject.root.trace_id, span_id)


def new_ids(parent: Ids | None) -> Ids:
    ids = Ids.of(secrets.token_bytes(24))
    return Ids(parent.trace_id, ids.span_id) if parent else ids
