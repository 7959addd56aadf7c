"""A request to one table, and how it is recognised when it comes again."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2s
from typing import Self, TypeAlias

from google.protobuf.message import DecodeError, Message

from greekholdem.internal.v1.encoded_pb2 import RequestAddress
from greekholdem.internal.v1.tournament_pb2 import TournamentRequest
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.tournament import ids
from greekholdem.v1 import table_pb2 as pb

StaffRequest: TypeAlias = (
    pb.CloseTableRequest | pb.PauseTableRequest | pb.ResumeTableRequest | pb.VoidHandRequest
)
TableRequest: TypeAlias = (
    pb.ActRequest
    | pb.RevealNonceRequest
    | pb.CommitNonceRequest
    | pb.SitRequest
    | pb.TopUpRequest
    | pb.SitOutRequest
    | pb.PostBlindRequest
    | pb.LeaveRequest
    | pb.PreActRequest
    | pb.ShowCardsRequest
    | pb.SetAutoTopUpRequest
    | pb.WaitRequest
    | pb.AcknowledgeRealityCheckRequest
    | StaffRequest
    | TournamentRequest
)
Respond: TypeAlias = Callable[[pb.Reply], None]

TABLE_ID_BYTES = 8
KEY_BYTES = 16
FINGERPRINT_BYTES = 8
MAX_HAND = 2**62
MAX_REQUEST_BYTES = 4096
MAX_TOURNAMENT_REQUEST_BYTES = 32_768  # for its terms, or a whole table of players

_TABLE_ID = re.compile(f"{ids.PRIVATE_PREFIX}?[0-9a-f]{{{2 * TABLE_ID_BYTES}}}")


@dataclass(slots=True)
class Request:
    subject: str
    message: TableRequest
    key: bytes
    fingerprint: bytes
    # Set for an action or a reveal. These name the one moment at which they can apply, so one that
    # applies cannot be a retry, and need not wait for a look-up.
    hand: int
    # Between a director and its tables. These are numbered, and a second copy changes nothing.
    repeatable: bool = False
    by_quick_seat: bool = False  # No client can set this.
    # The table's owner fills these in for one who asks for a seat.
    reserved: bool | None = None  # False if they have as many tables as the house allows
    secret: bytes = b""  # from which an anonymous table makes their alias
    invited: bool = False  # to a private table

    @classmethod
    def of(cls, subject: str, message: TableRequest) -> Self:
        if type(message) is TournamentRequest:
            return cls._in_tournament(subject, message)
        check_table_id(message.table_id)
        match message:
            case pb.ActRequest():
                hand, scope = message.hand, f"turn {message.hand} {message.turn}"
            case pb.RevealNonceRequest():
                hand, scope = message.hand, f"seal {message.hand} {message.attempt}"
            case _:
                hand, scope = 0, ""
        key = request_key(subject, message.request_id, scope)
        return cls(subject, message, key, fingerprint_of(message), min(hand, MAX_HAND))

    @classmethod
    def _in_tournament(cls, subject: str, message: TournamentRequest) -> Self:
        to_table = message.HasField("instruction")
        (check_table_id if to_table else check_tournament_id)(message.table_id)
        repeatable = to_table or message.HasField("report")
        key = request_key(subject, message.request_id, "numbered" if repeatable else "")
        return cls(subject, message, key, fingerprint_of(message), 0, repeatable)

    @property
    def digest(self) -> bytes:
        """What a buy-in's intent keeps of its request, so that any owner can answer it."""
        return self.key + self.fingerprint

    @property
    def asks_for_seat(self) -> bool:
        """Or for a place in line, or in a tournament."""
        match self.message:
            case pb.SitRequest() | pb.WaitRequest(give_up=False):
                return True
            case TournamentRequest():
                return self.message.HasField("register")
        return False

    def encode(self) -> "EncodedRequest":
        message = self.message
        body = message.SerializeToString()
        return EncodedRequest(
            self.subject, type(message), body, message.table_id, self.by_quick_seat
        )


@dataclass(slots=True)
class EncodedRequest:
    """A request as its sender encoded it. Only the table's owner need read more than its table."""

    subject: str
    kind: type[TableRequest]
    body: bytes
    table_id: str
    by_quick_seat: bool = False

    @classmethod
    def of(cls, subject: str, kind: type[TableRequest], body: bytes) -> Self:
        _check_size(kind, body)
        try:
            return cls(subject, kind, body, RequestAddress.FromString(body).table_id)
        except DecodeError:
            raise _not_protobuf() from None

    def decode(self) -> Request:
        try:
            request = Request.of(self.subject, self.kind.FromString(self.body))
        except DecodeError:
            raise _not_protobuf() from None
        request.by_quick_seat = self.by_quick_seat
        return request


def split_digest(digest: bytes) -> tuple[bytes, bytes]:
    return digest[:KEY_BYTES], digest[KEY_BYTES:]


def no_such_table(table_id: str) -> Refusal:
    """Anything but a well-formed id is the caller's own text, and is not repeated."""
    named = f"the id {table_id}" if _is_table_id(table_id) else "that id"
    return Refusal(Reason.TABLE_NOT_FOUND, f"no table has {named}")


def no_such_tournament(tournament_id: str) -> Refusal:
    named = f"the id {tournament_id}" if ids.is_tournament(tournament_id) else "that id"
    return Refusal(Reason.NOT_FOUND, f"no tournament has {named}")


def paid_out(table_id: str) -> Refusal:
    return Refusal(Reason.TABLE_CLOSED, f"staff have closed table {table_id} and paid its players")


def check_table_id(table_id: str, allow_tournament: bool = True) -> str:
    if not _is_table_id(table_id):
        check_id("table_id", table_id)
        raise no_such_table(table_id)
    if not allow_tournament and not ids.is_cash(table_id):
        problem = f"table {table_id} is a tournament's, and the request does not allow one"
        raise Refusal(Reason.TABLE_NOT_FOUND, problem)
    return table_id


def check_tournament_id(tournament_id: str) -> str:
    if not ids.is_tournament(tournament_id):
        check_id("tournament_id", tournament_id)
        raise no_such_tournament(tournament_id)
    return tournament_id


def _is_table_id(table_id: str) -> bool:
    return bool(_TABLE_ID.fullmatch(table_id)) or ids.is_tournament_table(table_id)


def request_key(subject: str, request_id: str, scope: str = "") -> bytes:
    check_id("request_id", request_id)
    # No id holds a control character, so the line ends keep the three apart.
    return blake2s(f"{subject}\n{request_id}\n{scope}".encode()).digest()[:KEY_BYTES]


def fingerprint_of(message: Message) -> bytes:
    _check_size(type(message), encoded := message.SerializeToString(deterministic=True))
    return blake2s(type(message).__name__.encode() + encoded).digest()[:FINGERPRINT_BYTES]


def _check_size(kind: type[Message], encoded: bytes) -> None:
    if len(encoded) > MAX_REQUEST_BYTES:
        most = MAX_TOURNAMENT_REQUEST_BYTES if "Tournament" in kind.__name__ else MAX_REQUEST_BYTES
        if len(encoded) > most:
            raise Refusal(Reason.INVALID_FIELD, f"the request is over {most} bytes")


def _not_protobuf() -> Refusal:
    return Refusal(Reason.INVALID_FIELD, "the request is not valid protobuf")


def reused_id() -> Refusal:
    return Refusal(Reason.REQUEST_ID_REUSED, "that request_id was used for a different request")


def refusal_reply(refusal: Refusal) -> pb.Reply:
    return pb.Reply(error=refusal.to_error())


def try_again(table_id: str, why: str) -> pb.Reply:
    problem = f"table {table_id}: {why}; send the request again"
    return refusal_reply(Refusal(Reason.UNAVAILABLE, problem))
