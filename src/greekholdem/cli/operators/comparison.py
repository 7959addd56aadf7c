"""Where our statement and an operator's own differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from greekholdem.cli.operators.their_file import Line
from greekholdem.cli.printing.output import iso_time, word
from greekholdem.money import money
from greekholdem.v1 import operator_pb2 as pb


class Difference(NamedTuple):
    transaction_id: str
    line: int | None  # in their file
    problem: str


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
    return f"{what}, first sent at {iso_time(call.created_at_ms)}"
