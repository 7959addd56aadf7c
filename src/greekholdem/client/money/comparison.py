"""Where our statement and an operator's own differ."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from greekholdem.client.money.operator_file import Line
from greekholdem.client.money.operators import Operators
from greekholdem.money import money
from greekholdem.runtime.fields import MAX_ID_CHARS, MAX_PAGE_SIZE
from greekholdem.v1 import operator_pb2 as pb
from greekholdem.wire.words import word


class Difference(NamedTuple):
    transaction_id: str
    line: int | None  # in their file
    problem: str


class Comparison(NamedTuple):
    ours: int  # calls
    theirs: int  # lines that moved money
    of_other_days: int  # their lines that ended on another day here
    differences: list[Difference]

    def in_words(self) -> str:
        found = len(self.differences)
        words = f"Differences: {found}" if found else "The statements agree"
        words += f". Our calls: {self.ours}. Their lines that moved money: {self.theirs}."
        if self.of_other_days:
            words += f" Of their lines, {self.of_other_days} ended on another day here."
        return words


async def compare(
    operators: Operators, operator: str, days: tuple[str, str, str], theirs: Sequence[Line]
) -> Comparison:
    """`days` are the first, the last and the time zone."""
    ours = [each async for each in operators.statement(operator, *days)]
    others = {line.transaction_id for line in theirs} - {call.transaction_id for call in ours}
    wanted = sorted(each for each in others if each.isprintable() and len(each) <= MAX_ID_CHARS)
    elsewhere = [
        call
        for at in range(0, len(wanted), MAX_PAGE_SIZE)
        async for call in operators.calls(operator, transaction_ids=wanted[at : at + MAX_PAGE_SIZE])
    ]
    found = list(differences(ours, elsewhere, theirs))
    return Comparison(len(ours), len(theirs), len(elsewhere), found)


def differences(
    ours: Sequence[pb.OperatorCall], elsewhere: Sequence[pb.OperatorCall], theirs: Sequence[Line]
) -> Iterator[Difference]:
    """`elsewhere` are our calls of other days that their file names."""
    known = {call.transaction_id: call for call in (*ours, *elsewhere)}
    listed: dict[str, Line] = {}
    for line in theirs:
        if (first := listed.setdefault(line.transaction_id, line)) is not line:
            problems = [f"they list it again, after line {first.number}"]
        else:
            problems = list(_faults_in(line, known.get(line.transaction_id)))
        yield from (Difference(line.transaction_id, line.number, each) for each in problems)
    for call in known.values():
        if problem := _lacking(call, listed):
            yield Difference(call.transaction_id, None, problem)


def _faults_in(line: Line, call: pb.OperatorCall | None) -> Iterator[str]:
    if call is None:
        amount = (
            money(line.amount, line.currency) if line.currency else f"{line.amount} minor units"
        )
        whose = f" for {line.player_id}" if line.player_id else ""
        yield f"only they have it: a {line.type or 'call'} of {amount}{whose}"
        return
    if call.state == pb.CALL_STATE_REFUSED:
        yield f"they refused it, and yet list {_in_words(call)}"
    if line.amount != call.amount:
        amounts = (money(each, call.currency) for each in (line.amount, call.amount))
        yield "they have {}, and we have {}".format(*amounts)
    for name, their, our in (
        ("type", line.type, word(call, "type")),
        # Our own CSV puts an apostrophe before what a spreadsheet would run.
        ("player", line.player_id.lstrip("'"), call.player_id.strip().lstrip("'")),
        ("currency", line.currency, call.currency),
    ):
        if their and their != our:
            yield f"they have the {name} {their}, and we have {our}"


def _lacking(call: pb.OperatorCall, listed: Mapping[str, Line]) -> str | None:
    """A debit that was rolled back moved money twice, or not at all."""
    if call.state != pb.CALL_STATE_DONE:
        return None
    has_it = call.transaction_id in listed
    if call.type != pb.CALL_TYPE_ROLLBACK:
        return None if has_it else f"only we have it: {_in_words(call)}"
    if has_it == (call.debit_id in listed):
        return None
    if has_it:
        return f"they do not list the debit {call.debit_id}, but do give it back: {_in_words(call)}"
    return f"they list the debit {call.debit_id}, but not what undoes it: {_in_words(call)}"


def _in_words(call: pb.OperatorCall) -> str:
    what = f"a {word(call, 'type')} of {money(call.amount, call.currency)} for {call.player_id}"
    sent = datetime.fromtimestamp(call.created_at_ms // 1000, UTC)
    return f"{what}, first sent at {sent:%Y-%m-%dT%H:%M:%SZ}"
