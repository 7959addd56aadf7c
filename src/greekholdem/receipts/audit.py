"""The auditor's checks: of one attempt, of one hand against its record, and of the chains."""

from dataclasses import dataclass

from greekholdem import fairness
from greekholdem.fairness import PublicKeys, Seal
from greekholdem.fairness.checkpoint import Checkpoint
from greekholdem.fairness.proof import Attempt
from greekholdem.receipts import checks
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.record import HandRecord
from greekholdem.receipts.replay import check_play


@dataclass(frozen=True, slots=True)
class Problem:
    table_id: str
    hand: int
    failure: CheckFailed

    def __str__(self) -> str:
        return f"table {self.table_id!r}, hand {self.hand}: {self.failure}"


def check_attempt(attempt: Attempt, keys: PublicKeys, record: HandRecord | None = None) -> None:
    """Checks as much as its stage allows, and raises `CheckFailed`.

    A closed hand is also replayed from `record`, the table's account of it, with every card known.
    """
    seal = attempt.seal
    seal_hash = checks.check_seal(seal, keys)
    if attempt.closing and (attempt.burn or attempt.nonces is None):
        raise CheckFailed(Check.CUT, f"attempt {seal.attempt} was closed without being cut")
    if attempt.burn:
        checks.check_burn(seal, attempt.burn, attempt.secrets, keys)
    if attempt.nonces is None:
        return
    cut = checks.check_cut(seal, seal_hash, attempt.nonces)
    if attempt.closing is None:
        return
    checks.check_closing(attempt.closing, seal_hash, keys)
    deck = checks.check_both_decks(seal, attempt.secrets)[cut.deck]
    if record is None:
        return

    checks.check_record(record, seal, seal_hash, attempt.closing)
    dealt = [deck.cards[slot] for slot in cut.slots]
    for position, card in checks.public_positions(record):
        if dealt[position] != card:
            raise checks.misdealt(position)
    holes = {s.seat: [dealt[at] for at in fairness.hole_positions(s.seat)] for s in seal.seats}
    check_play(record, holes)


class Chains:
    """Follows attempts in the dealer's order, and holds only the last of them.

    With `whole`, every table is expected from its first seal to its newest. Without it, as in a
    time range, a chain may begin and end anywhere, and only the heads that it meets are checked.
    """

    def __init__(self, checkpoint: Checkpoint | None = None, *, whole: bool = True) -> None:
        """`checkpoint` must have passed `check_checkpoint`."""
        self._whole = whole
        self._unmet = {head.table_id: head for head in checkpoint.heads} if checkpoint else {}
        self._last: Attempt | None = None

    def add(self, attempt: Attempt) -> list[Problem]:
        last, self._last = self._last, attempt
        seal = attempt.seal
        failures = []
        if last and last.seal.table_id == seal.table_id:
            if breach := _breach(last, seal):
                failures.append(CheckFailed(Check.CHAIN, breach))
        elif self._whole and (seal.hand, seal.attempt) != (1, 1):
            failures.append(CheckFailed(Check.CHAIN, "the table's earlier seals are missing"))

        head = self._unmet.get(seal.table_id)
        if head and (head.hand, head.attempt) == (seal.hand, seal.attempt):
            del self._unmet[seal.table_id]
            if head.seal_hash != fairness.seal_hash(seal):
                failures.append(CheckFailed(Check.CHECKPOINT, "history was rewritten up to here"))
        return [Problem(seal.table_id, seal.hand, failure) for failure in failures]

    def finish(self) -> list[Problem]:
        gone = CheckFailed(Check.CHECKPOINT, "the checkpoint holds a seal that is gone")
        unmet = self._unmet.values() if self._whole else ()
        return [Problem(head.table_id, head.hand, gone) for head in unmet]


def _breach(last: Attempt, seal: Seal) -> str | None:
    before = last.seal
    if last.burn:
        due = before.hand, before.attempt + 1
    elif last.nonces is not None:
        due = before.hand + 1, 1
    else:
        return f"attempt {before.attempt} of hand {before.hand} was neither cut nor burned"
    if (seal.hand, seal.attempt) != due:
        return f"attempt {due[1]} of hand {due[0]} is missing"
    if seal.previous_hash != fairness.seal_hash(before):
        return "the seal does not name the one before it"
    return None
