"""Refusals. The rules raise them, so this module imports no gRPC: `rpc/status.py` carries them."""

from collections.abc import Mapping
from enum import IntEnum
from importlib import import_module
from typing import Any, Self

from greekholdem.money import money
from greekholdem.v1 import errors_pb2 as pb

# A message travels twice in the trailers, once percent-encoded, and gRPC drops those over 8 KiB.
MAX_MESSAGE_BYTES = 1024


class Reason(IntEnum):
    """`ErrorReason` of the contracts, which says what each means."""

    UNAUTHENTICATED = pb.ERROR_REASON_UNAUTHENTICATED
    FORBIDDEN = pb.ERROR_REASON_FORBIDDEN
    INVALID_FIELD = pb.ERROR_REASON_INVALID_FIELD
    INVALID_AMOUNT = pb.ERROR_REASON_INVALID_AMOUNT
    REQUEST_ID_REUSED = pb.ERROR_REASON_REQUEST_ID_REUSED
    NOT_FOUND = pb.ERROR_REASON_NOT_FOUND
    LIMIT_EXCEEDED = pb.ERROR_REASON_LIMIT_EXCEEDED
    UNAVAILABLE = pb.ERROR_REASON_UNAVAILABLE
    INTERNAL = pb.ERROR_REASON_INTERNAL
    SLOW_READER = pb.ERROR_REASON_SLOW_READER
    INSUFFICIENT_FUNDS = pb.ERROR_REASON_INSUFFICIENT_FUNDS
    CURRENCY_MISMATCH = pb.ERROR_REASON_CURRENCY_MISMATCH
    UNBALANCED = pb.ERROR_REASON_UNBALANCED
    BALANCE_OVERFLOW = pb.ERROR_REASON_BALANCE_OVERFLOW
    SETTLEMENT_CONFLICT = pb.ERROR_REASON_SETTLEMENT_CONFLICT
    PLAYER_LIMIT_REACHED = pb.ERROR_REASON_PLAYER_LIMIT_REACHED
    PLAYER_BARRED = pb.ERROR_REASON_PLAYER_BARRED
    DEPOSIT_REVERSED = pb.ERROR_REASON_DEPOSIT_REVERSED
    ALREADY_DECIDED = pb.ERROR_REASON_ALREADY_DECIDED
    SECOND_APPROVER_NEEDED = pb.ERROR_REASON_SECOND_APPROVER_NEEDED
    OPERATOR_UNAVAILABLE = pb.ERROR_REASON_OPERATOR_UNAVAILABLE
    MONEY_KEPT_BY_OPERATOR = pb.ERROR_REASON_MONEY_KEPT_BY_OPERATOR
    PLAYER_NOT_ERASABLE = pb.ERROR_REASON_PLAYER_NOT_ERASABLE
    TABLE_NOT_FOUND = pb.ERROR_REASON_TABLE_NOT_FOUND
    TABLE_CLOSED = pb.ERROR_REASON_TABLE_CLOSED
    TABLE_FULL = pb.ERROR_REASON_TABLE_FULL
    SEAT_TAKEN = pb.ERROR_REASON_SEAT_TAKEN
    ALREADY_SEATED = pb.ERROR_REASON_ALREADY_SEATED
    NOT_SEATED = pb.ERROR_REASON_NOT_SEATED
    BUY_IN_OUT_OF_RANGE = pb.ERROR_REASON_BUY_IN_OUT_OF_RANGE
    NOT_ATTACHED = pb.ERROR_REASON_NOT_ATTACHED
    SEAT_HELD = pb.ERROR_REASON_SEAT_HELD
    WAITING_LIST_FULL = pb.ERROR_REASON_WAITING_LIST_FULL
    NO_FITTING_TABLE = pb.ERROR_REASON_NO_FITTING_TABLE
    SITE_STOPPED = pb.ERROR_REASON_SITE_STOPPED
    SWITCHED_OFF = pb.ERROR_REASON_SWITCHED_OFF
    PLAYERS_LINKED = pb.ERROR_REASON_PLAYERS_LINKED
    TOO_MANY_TABLES = pb.ERROR_REASON_TOO_MANY_TABLES
    QUICK_SEAT_ONLY = pb.ERROR_REASON_QUICK_SEAT_ONLY
    TOO_MANY_REPORTS = pb.ERROR_REASON_TOO_MANY_REPORTS
    NAME_TAKEN = pb.ERROR_REASON_NAME_TAKEN
    NAME_RESERVED = pb.ERROR_REASON_NAME_RESERVED
    TOO_MANY_HOSTED_TABLES = pb.ERROR_REASON_TOO_MANY_HOSTED_TABLES
    GUEST_LIST_FULL = pb.ERROR_REASON_GUEST_LIST_FULL
    TOO_MANY_MESSAGES = pb.ERROR_REASON_TOO_MANY_MESSAGES
    CHAT_BARRED = pb.ERROR_REASON_CHAT_BARRED
    NOT_YOUR_TURN = pb.ERROR_REASON_NOT_YOUR_TURN
    STALE_TURN = pb.ERROR_REASON_STALE_TURN
    ILLEGAL_MOVE = pb.ERROR_REASON_ILLEGAL_MOVE
    WRONG_AMOUNT = pb.ERROR_REASON_WRONG_AMOUNT
    NOTHING_TO_SHOW = pb.ERROR_REASON_NOTHING_TO_SHOW
    STALE_SEAL = pb.ERROR_REASON_STALE_SEAL
    WRONG_NONCE = pb.ERROR_REASON_WRONG_NONCE
    DEAL_CONFLICT = pb.ERROR_REASON_DEAL_CONFLICT
    REGISTRATION_CLOSED = pb.ERROR_REASON_REGISTRATION_CLOSED
    TOURNAMENT_FULL = pb.ERROR_REASON_TOURNAMENT_FULL
    ALREADY_REGISTERED = pb.ERROR_REASON_ALREADY_REGISTERED
    NOT_REGISTERED = pb.ERROR_REASON_NOT_REGISTERED
    TOURNAMENT_CONFLICT = pb.ERROR_REASON_TOURNAMENT_CONFLICT
    CASH_TABLES_ONLY = pb.ERROR_REASON_CASH_TABLES_ONLY


# Every reason that is not listed is a FAILED_PRECONDITION.
_STATUSES = {
    Reason.UNAUTHENTICATED: "UNAUTHENTICATED",
    Reason.FORBIDDEN: "PERMISSION_DENIED",
    Reason.SECOND_APPROVER_NEEDED: "PERMISSION_DENIED",
    Reason.INVALID_FIELD: "INVALID_ARGUMENT",
    Reason.INVALID_AMOUNT: "INVALID_ARGUMENT",
    Reason.CURRENCY_MISMATCH: "INVALID_ARGUMENT",
    Reason.UNBALANCED: "INVALID_ARGUMENT",
    Reason.WRONG_NONCE: "INVALID_ARGUMENT",
    Reason.REQUEST_ID_REUSED: "ALREADY_EXISTS",
    Reason.NOT_FOUND: "NOT_FOUND",
    Reason.TABLE_NOT_FOUND: "NOT_FOUND",
    Reason.NO_FITTING_TABLE: "NOT_FOUND",
    Reason.LIMIT_EXCEEDED: "RESOURCE_EXHAUSTED",
    Reason.SLOW_READER: "RESOURCE_EXHAUSTED",
    Reason.UNAVAILABLE: "UNAVAILABLE",
    Reason.INTERNAL: "INTERNAL",
    Reason.BALANCE_OVERFLOW: "OUT_OF_RANGE",
    Reason.BUY_IN_OUT_OF_RANGE: "OUT_OF_RANGE",
    Reason.WRONG_AMOUNT: "OUT_OF_RANGE",
}


class Refusal(Exception):
    """A request was turned down and changed nothing; or, for UNAVAILABLE, may be sent again."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        currency: str = "",
        amounts: Mapping[str, int] | None = None,
    ) -> None:
        if len(encoded := message.encode(errors="replace")) > MAX_MESSAGE_BYTES:
            message = encoded[: MAX_MESSAGE_BYTES - 3].decode(errors="ignore") + "..."
        super().__init__(reason, message)
        self.reason = reason
        self.message = message
        self.currency = currency
        self.amounts = dict(amounts or {})

    @classmethod
    def about_money(cls, reason: Reason, wording: str, currency: str, **amounts: int) -> Self:
        """`wording` has a `{name}` for each amount, and any other brace doubled."""
        shown = {name: money(amount, currency) for name, amount in amounts.items()}
        return cls(reason, wording.format(**shown), currency, amounts)

    def __str__(self) -> str:
        return f"{self.message} ({self.reason.name})"

    @property
    def status(self) -> str:
        """The name of its gRPC status code."""
        return _STATUSES.get(self.reason, "FAILED_PRECONDITION")

    @property
    def code(self) -> Any:
        """The `grpc.StatusCode`, which the SDK promises. Only a caller who asks loads gRPC."""
        return import_module("grpc").StatusCode[self.status]

    def to_error(self) -> pb.Error:
        return pb.Error(
            reason=pb.ErrorReason.ValueType(self.reason),
            message=self.message,
            currency=self.currency,
            amounts=self.amounts,
        )

    @classmethod
    def from_error(cls, error: pb.Error) -> Self:
        try:
            return cls(Reason(error.reason), error.message, error.currency, error.amounts)
        except ValueError:  # a reason from a newer server
            return cls(Reason.INTERNAL, error.message)


class WrongArgument(Refusal, TypeError, ValueError):
    """Found before any call is made. Programs that catch protobuf's own errors catch it too."""


class SetupError(Exception):
    """A service or command cannot start as it is configured. The message says what to change."""


def overload() -> Refusal:
    return Refusal(Reason.LIMIT_EXCEEDED, "the server is overloaded; try again shortly")
