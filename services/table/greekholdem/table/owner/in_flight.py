"""Who is waiting for an answer from one table."""

from dataclasses import dataclass

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.requests import Respond, refusal_reply, reused_id
from greekholdem.v1.table_pb2 import Reply

MAX_OPEN_REQUESTS_PER_CALLER = 32
MAX_RETRIES_WAITING = 16


@dataclass(slots=True)
class _Open:
    subject: str
    fingerprint: bytes
    waiting: list[Respond]


class InFlightRequests:
    """A request is open from its arrival until its answer is committed.

    So a retry either finds it here or finds its answer in the database, and never falls between.
    """

    def __init__(self, table_id: str) -> None:
        self._table_id = table_id
        self._open: dict[bytes, _Open] = {}
        self._counts: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._open)

    def __contains__(self, key: bytes) -> bool:
        return key in self._open

    def admit(self, subject: str, key: bytes, fingerprint: bytes, respond: Respond) -> bool:
        """True if the request is now the caller's to carry out. Otherwise it has been seen to."""
        first = self._open.get(key)
        if first is None and self._counts.get(subject, 0) < MAX_OPEN_REQUESTS_PER_CALLER:
            self.reopen(subject, key, fingerprint).append(respond)
            return True
        if first is None:
            too_many = (
                f"you have {MAX_OPEN_REQUESTS_PER_CALLER} requests open at table {self._table_id}"
            )
            respond(refusal_reply(Refusal(Reason.LIMIT_EXCEEDED, too_many)))
        elif first.fingerprint != fingerprint:
            respond(refusal_reply(reused_id()))
        else:
            first.waiting.append(respond)
            if len(first.waiting) > MAX_RETRIES_WAITING:
                problem = f"table {self._table_id}: a later try will get the answer"
                first.waiting.pop(0)(refusal_reply(Refusal(Reason.UNAVAILABLE, problem)))
        return False

    def reopen(self, subject: str, key: bytes, fingerprint: bytes) -> list[Respond]:
        """Also for a request that an earlier owner began, and that nobody waits for here yet."""
        self._counts[subject] = self._counts.get(subject, 0) + 1
        self._open[key] = request = _Open(subject, fingerprint, [])
        return request.waiting

    def answer(self, key: bytes, reply: Reply) -> None:
        request = self._open.pop(key, None)
        if request is None:
            return
        if others := self._counts.pop(request.subject) - 1:
            self._counts[request.subject] = others
        for respond in request.waiting:
            respond(reply)

    def answer_all(self, reply: Reply) -> None:
        for key in list(self._open):
            self.answer(key, reply)
