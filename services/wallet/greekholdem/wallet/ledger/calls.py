"""Calls to operators, and the postings that record their answers."""

import json
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple
from uuid import NAMESPACE_OID, uuid5

from greekholdem.runtime.errors import Refusal
from greekholdem.wallet.ledger import accounts
from greekholdem.wallet.ledger.accounts import Account, AccountKind
from greekholdem.wallet.ledger.postings import ANY_REQUEST, AuditEntry, Kind, Posting, Scope

DEBIT_DEADLINE_MS = 15_000
WEBHOOK_DEADLINE_MS = 3 * 24 * 3_600_000


class CallType(StrEnum):
    DEBIT = "debit"
    CREDIT = "credit"
    ROLLBACK = "rollback"
    WEBHOOK = "webhook"


class State(StrEnum):
    PENDING = "pending"
    DONE = "done"
    REFUSED = "refused"
    ROLLED_BACK = "rolled_back"
    FAILED = "failed"


DEADLINES_MS = {CallType.DEBIT: DEBIT_DEADLINE_MS, CallType.WEBHOOK: WEBHOOK_DEADLINE_MS}


@dataclass(frozen=True, slots=True)
class Call:
    """None of this changes once it is stored."""

    transaction_id: str
    operator: str
    type: CallType
    player_id: str  # in this room
    kind: str
    body: str
    currency: str = ""
    amount: int = 0
    ledger_id: int | None = None
    purchase: str = ""

    def rollback(self, ledger_id: int) -> "Call":
        """Its id follows from the debit's random one, so a restored ledger gives the same."""
        transaction_id = str(uuid5(NAMESPACE_OID, self.transaction_id))
        ids = {"transaction_id": transaction_id, "debit_id": self.transaction_id}
        return replace(
            self,
            transaction_id=transaction_id,
            type=CallType.ROLLBACK,
            body=json.dumps(json.loads(self.body) | ids),
            ledger_id=ledger_id,
            purchase="",
        )


class Ending(NamedTuple):
    transaction_id: str
    state: State
    answer: str  # empty if there was none


@dataclass(slots=True)
class CallOutcome(Posting):
    """Under its call's `transaction_id`, so the first to be committed is the only one."""

    call: Call
    ending: Ending


@dataclass(slots=True)
class DebitOutcome(CallOutcome):
    purchase: Posting
    refusal: Refusal | None  # for the purchase

    def log_fields(self) -> dict[str, str]:
        """With the table whose buy-in it decides."""
        return self.purchase.log_fields() | Posting.log_fields(self)


@dataclass(slots=True)
class Sweep(Posting):
    """Asks to credit out whatever its one account holds. Nothing is stored under its key."""


def debit_taken(call: Call, answer: str) -> DebitOutcome:
    player = accounts.player(call.player_id, call.currency)
    return _debit_outcome(call, Kind.DEBIT, player, State.DONE, answer, None)


def debit_undone(call: Call, state: State, answer: str, refusal: Refusal) -> DebitOutcome:
    position = accounts.position(call.operator, call.currency)
    return _debit_outcome(call, Kind.DEBIT_UNDONE, position, state, answer, refusal)


def _debit_outcome(
    call: Call, kind: Kind, payee: Account, state: State, answer: str, refusal: Refusal | None
) -> DebitOutcome:
    legs = [(accounts.incoming(call.player_id, call.currency), -call.amount), (payee, call.amount)]
    ending, purchase = Ending(call.transaction_id, state, answer), _restored(call.purchase)
    posted = Scope.OPERATOR, call.transaction_id, kind, legs, ANY_REQUEST
    return DebitOutcome(*posted, call, ending, purchase, refusal)


def credit_delivered(call: Call, answer: str) -> CallOutcome:
    legs = [
        (accounts.outgoing(call.player_id, call.currency), -call.amount),
        (accounts.position(call.operator, call.currency), call.amount),
    ]
    posted = Scope.OPERATOR, call.transaction_id, Kind.CREDIT_DELIVERED, legs, ANY_REQUEST
    return CallOutcome(*posted, call, Ending(call.transaction_id, State.DONE, answer))


def sweep(player_id: str, currency: str) -> Sweep:
    player = accounts.player(player_id, currency)
    return Sweep(Scope.CREDIT, player.name, Kind.CREDIT, [(player, 0)], ANY_REQUEST)


def stored(purchase: Posting) -> str:
    """All that another wallet needs to post it unasked."""
    head = purchase.scope, purchase.key, purchase.kind, purchase.fingerprint.hex()
    return json.dumps([*head, purchase.legs, purchase.audit_entry])


def _restored(text: str) -> Posting:
    scope, key, kind, fingerprint, stored_legs, logged = json.loads(text)
    legs = [(Account(name, AccountKind(of), *rest), n) for (name, of, *rest), n in stored_legs]
    audit_entry = AuditEntry(*logged) if logged else None
    return Posting(
        Scope(scope), key, Kind(kind), legs, bytes.fromhex(fingerprint), audit_entry=audit_entry
    )
