"""What a case says: its score, its evidence, and who lost how much."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from greekholdem.v1 import integrity_pb2 as pb
from greekholdem.v1.history_pb2 import FinishedHand

MAX_REASONS = 20  # of those that are not players' reports
MAX_HANDS = 500
MAX_LOSSES = 200
REPORT_WEIGHT = 0.25


class Ground(NamedTuple):
    """One reason for a case, with its evidence."""

    subject: str
    player_ids: Collection[str]
    weight: float
    reason: pb.CaseReason | None  # With none, its hands only join a case that is open.
    hands: list[pb.CaseHand]


def subject_of(player_ids: Iterable[str]) -> str:
    """No id holds a line end."""
    return "\n".join(sorted(player_ids))


def score(weight: float) -> int:
    return min(99, max(1, round(100 * weight / (1 + weight))))


def as_evidence(hand: FinishedHand, players: Mapping[str, str]) -> pb.CaseHand:
    """`players` has each one's own id, by what the log calls them."""
    ended = hand.events[-1]
    return pb.CaseHand(
        table_id=hand.table_id,
        hand=hand.hand,
        ended_at_ms=ended.time_ms,
        currency=hand.config.currency,
        nets={players[result.player_id]: result.net for result in ended.hand_ended.results},
    )


def add(case: pb.Case, ground: Ground) -> None:
    if ground.reason:
        case.opened_at_ms = case.opened_at_ms or ground.reason.time_ms
        case.reasons.append(ground.reason)
    case.player_ids[:] = sorted({*case.player_ids, *ground.player_ids})
    found = [at for at, each in enumerate(case.reasons) if not each.reported_by]
    if len(found) > MAX_REASONS:
        del case.reasons[found[0]]
    listed = {(hand.table_id, hand.hand) for hand in case.hands}
    new = [hand for hand in ground.hands if (hand.table_id, hand.hand) not in listed]
    case.hands.extend(new[: MAX_HANDS - len(listed)])
    case.hands.sort(key=lambda hand: (hand.ended_at_ms, hand.table_id, hand.hand))
    del case.losses[:]
    case.losses.extend(losses(case.hands, case.player_ids)[:MAX_LOSSES])


def losses(hands: Iterable[pb.CaseHand], suspects: Collection[str]) -> list[pb.CaseLoss]:
    """A loser's chips go to the winners in proportion to what each won. Rake is nobody's gain."""
    lost: Counter[tuple[str, str]] = Counter()
    for hand in hands:
        paid = -sum(net for net in hand.nets.values() if net < 0)
        for loser, loss in hand.nets.items():
            for winner, gain in hand.nets.items() if loss < 0 else ():
                passed = max(0, gain) * -loss // paid
                lost[loser, hand.currency] += passed * (winner in suspects)
                lost[winner, hand.currency] -= passed * (loser in suspects)
    return [
        pb.CaseLoss(player_id=who, currency=currency, amount=amount, suspect=who in suspects)
        for (who, currency), amount in sorted(lost.items(), key=lambda each: (-each[1], each[0]))
        if amount > 0
    ]
