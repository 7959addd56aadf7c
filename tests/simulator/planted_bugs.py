"""Bugs to plant, one at a time, to show that the simulator finds them.

Each is a change to one function's source. It is made in memory, and lasts for one `planted` block.
"""

import ast
import inspect
import pkgutil
import textwrap
from contextlib import contextmanager
from typing import NamedTuple


class Bug(NamedTuple):
    effect: str
    function: str
    right: str
    wrong: str


BUGS = {
    "no-fencing": Bug(
        "A commit is written whoever owns the table",
        "tests.support.memory.database:MemoryLog._unless_fenced",
        "table if table and table.seq == commit.after_seq else None",
        "self._db.tables[commit.table_id]",
    ),
    "answer-before-commit": Bug(
        "A reply is sent as soon as it is decided",
        "greekholdem.table.owner.owner:Owner._queue",
        "self._journal.effects += decided",
        "self._journal.effects += decided; "
        "[self._run(each) for each in decided if isinstance(each, effects.SendReply)]",
    ),
    "buy-in-twice": Bug(
        "An unanswered buy-in is sent again under a new key",
        "greekholdem.table.owner.owner:Owner._ask_wallet",
        "await asyncio.sleep(delay_s)",
        "await asyncio.sleep(delay_s); asked.buy_in.number += 1000",
    ),
    "skipped-settlement": Bug(
        "A table that is taken over in mid-hand skips a settlement's number",
        "greekholdem.table.game.decisions:Game._take",
        "table.resumed_ms = table.now_ms",
        "table.resumed_ms = table.now_ms; table.settlement += bool(table.play)",
    ),
    "redealt-card": Bug(
        "A dealer that has not cached a deal shuffles it again",
        "greekholdem.dealer.deck_cache:DeckCache.deal",
        "self._keyring.decrypt(row)",
        "tuple(secret[::-1] for secret in self._keyring.decrypt(row))",
    ),
    "forgotten-answers": Bug(
        "A retry is carried out again",
        "greekholdem.table.owner.owner:Owner._answer_or_decide",
        "if earlier:",
        "if earlier and request.hand:",
    ),
    "lost-race-ignored": Bug(
        "A dealer answers from a batch that another dealer stored first",
        "greekholdem.dealer.dealer:Dealer._run_batch",
        "if await self._store.append(batch.additions, timeout_ms):",
        "if await self._store.append(batch.additions, timeout_ms) or True:",
    ),
    "gap-in-stream": Bug(
        "A watcher takes whatever Redis brings next",
        "greekholdem.table.streams.watch:Watch.waits_for",
        "seq == self._next_seq",
        "seq >= self._next_seq",
    ),
    "no-overdue-settlement": Bug(
        "A settlement whose Celery task is lost waits for the table's next",
        "greekholdem.table.settlement.poller:poll",
        "await outbox.claim_overdue(SLOW_POLL_S)",
        "[]",
    ),
    "unstored-settlement": Bug(
        "A settlement that the wallet could not post yet is deleted",
        "greekholdem.table.settlement.settler:Settler._post",
        "if not error.reason:",
        "if error.reason in (0, ERROR_REASON_UNAVAILABLE):",
    ),
    "no-clock-grace": Bug(
        "A clock counts though the player's node was down",
        "greekholdem.table.owner.clock_grace:ClockGrace.applies",
        "return await self._leases.trouble_within(clock_s + RECONNECT_S)",
        "return False",
    ),
    "moved-watch-repeats": Bug(
        "A watch that moves to another node passes on what both nodes send",
        "greekholdem.client.connection.moving_watches:_advance",
        "watch.next_seq - first_seq",
        "0",
    ),
    "drain-in-mid-hand": Bug(
        "A draining node hands a table over without waiting for its hand",
        "greekholdem.table.cluster.balancing:Balancer.hand_over",
        "owner.idle",
        "(owner.idle or self._ownership.winding_down)",
    ),
    "doubled-stack": Bug(
        "A stack that moves to another of a tournament's tables is doubled",
        "greekholdem.table.game.tournament.instructions:take",
        "table.emit(arrival)",
        "arrival.stack.chips *= 2 if arrival.stack.sat_ms else 1; table.emit(arrival)",
    ),
    "chips-for-rubbish": Bug(
        "Any 200 from the operator counts, whatever its body",
        "greekholdem.wallet.operators.sender:Sender._send_and_record",
        "answer.balance is not None",
        "answer.status == 200",
    ),
    "no-rollback": Bug(
        "A debit that got no answer is given up, and not rolled back",
        "greekholdem.wallet.operators.sender:Sender._roll_back_overdue",
        "State.ROLLED_BACK",
        "State.REFUSED",
    ),
    "prize-twice": Bug(
        "A director that is taken over in a payout pays its prizes again",
        "greekholdem.table.game.director.results:pay_the_rest",
        "if not tournament.entries[finish.entry].place:",
        "if True:",
    ),
}


@contextmanager
def planted(name):
    bug = BUGS[name]
    function = pkgutil.resolve_name(bug.function)
    source = inspect.getsource(function)
    if source.count(bug.right) != 1:
        raise LookupError(f"{bug.function} no longer says {bug.right!r} exactly once")
    tree = ast.parse(textwrap.dedent(source.replace(bug.right, bug.wrong)))
    ast.increment_lineno(tree, function.__code__.co_firstlineno - 1)
    defined, sound = {}, function.__code__
    exec(compile(tree, sound.co_filename, "exec"), function.__globals__, defined)
    function.__code__ = defined[function.__name__].__code__
    try:
        yield
    finally:
        function.__code__ = sound
