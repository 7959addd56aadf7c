"""Plays a record's choices through the engine, which must give the record's facts back."""

from collections.abc import Mapping, Sequence

from greekholdem import engine
from greekholdem.engine import Acted, BoardDealt, Card, Command, Fact, Fault, Hand, Mucked, Shown
from greekholdem.engine.showdown import showing
from greekholdem.money import figure, money
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.record import HandRecord

_FAULTS_WITH_AMOUNTS = (Fault.CANNOT_CHECK, Fault.RAISE_NOT_ALLOWED, Fault.WRONG_AMOUNT)


def check_play(record: HandRecord, holes: Mapping[int, Sequence[Card]]) -> None:
    """`holes` are those that the checker knows. With them it can tell if a winner was mucked."""
    facts = record.facts
    if record.voided and not facts:
        return
    stacks = {seat.seat: seat.stack for seat in record.seats}
    done = 0
    try:
        hand, expected = engine.start(
            record.rules, stacks, record.button, record.posts, short_antes=bool(record.tournament)
        )
        while True:
            _compare(expected, facts, done, record.currency)
            done += len(expected)
            if done == len(facts):
                break
            hand, expected = engine.step(hand, _choice(hand, facts[done], holes))
    except ValueError as error:
        raise CheckFailed(Check.PLAY, f"fact {done + 1} breaks the rules: {error}") from None
    except engine.IllegalMove as refusal:
        cause = _cause(refusal, hand, record.currency)
        raise CheckFailed(Check.PLAY, f"fact {done + 1} breaks the rules: {cause}") from None
    if record.voided and hand.due is None:
        raise CheckFailed(Check.PLAY, "the hand was voided although it was over")
    if not record.voided and hand.due is not None:
        raise CheckFailed(Check.PLAY, "the record stops before the hand is over")


def _money(amount: int, currency: str) -> str:
    # The currency is a stranger's text, so it is repeated only if it looks like a code.
    harmless = not currency or (currency.isascii() and currency.isalnum())
    return (money if harmless else figure)(amount, currency)


def _cause(refusal: engine.IllegalMove, hand: Hand, currency: str) -> str:
    """The engine's own messages count in minor units."""
    turn = hand.due
    if not isinstance(turn, engine.Turn) or refusal.fault not in _FAULTS_WITH_AMOUNTS:
        return str(refusal)
    moves = ["fold", f"call {_money(turn.call, currency)}" if turn.call else "check"]
    if turn.min_raise_to is not None and turn.max_raise_to is not None:
        least, most = (_money(to, currency) for to in (turn.min_raise_to, turn.max_raise_to))
        moves.append(f"make the bet {least if least == most else f'from {least} to {most}'}")
    return f"seat {turn.seat} may only {', '.join(moves[:-1])} or {moves[-1]}"


def _compare(expected: Sequence[Fact], facts: Sequence[Fact], start: int, currency: str) -> None:
    for index, fact in enumerate(expected, start):
        if index < len(facts) and facts[index] == fact:
            continue
        if isinstance(fact, engine.PotAwarded):
            paid = ", ".join(
                f"{_money(chips, currency)} to seat {seat}" for seat, chips in fact.shares
            )
            rake = _money(fact.rake, currency)
            raise CheckFailed(
                Check.PAYOUT, f"by the rules, pot {fact.pot} pays {paid} and {rake} in rake"
            )
        raise CheckFailed(Check.PLAY, f"fact {index + 1} is not what the rules give")


def _choice(hand: Hand, fact: Fact, holes: Mapping[int, Sequence[Card]]) -> Command:
    match fact:
        case Acted():
            return engine.Act(fact.seat, fact.move, fact.total)
        case BoardDealt():
            return engine.DealBoard(fact.cards)
        case Shown():
            _check_showing(hand, fact, fact.cards)
            return engine.Show(fact.seat, fact.cards)
        case Mucked():
            _check_showing(hand, fact, holes.get(fact.seat))
            return engine.Muck(fact.seat)
    raise ValueError("no chips are due to move here")


def _check_showing(hand: Hand, fact: Shown | Mucked, cards: Sequence[Card] | None) -> None:
    """The engine lets a recorded showdown go in any order. At our tables it has only one."""
    due = hand.due
    if not isinstance(due, engine.ShowdownDue):
        return
    if fact.seat != due.seats[0]:
        raise ValueError(f"seat {due.seats[0]} is to show")
    if cards is None:
        all_in = any(not hand.stacks[seat] for seat in hand.live)
        allowed = bool(hand.shown) and not all_in
    else:
        allowed = showing(hand, [fact.seat], {fact.seat: cards}) == [fact]
    if not allowed:
        verb = "muck" if isinstance(fact, Shown) else "show"
        raise ValueError(f"seat {fact.seat} had to {verb}")
