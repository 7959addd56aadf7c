"""An operator that keeps every player's money, and fails half its calls while faults fall."""

import asyncio
import json
from functools import partial
from random import Random

from greekholdem.runtime.room_ids import HOUSE
from greekholdem.wallet.ledger.calls import State
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import Kind, Scope
from greekholdem.wallet.operators.answers import ANSWER_TIMEOUT_S, Answer
from greekholdem.wallet.store.ports import Lane
from tests.chaos.habits import CURRENCY
from tests.simulator.rare_states import Rare
from tests.support.operator_books import OperatorBooks

OPERATOR_CHANCE = 0.3
OUTAGE_CHANCE = 0.4  # that for a while no debit gets an answer
OWN_SCOPES = (Scope.DEBIT, Scope.CREDIT, Scope.OPERATOR)


def draw_operator(world, seed):
    random = Random(f"operator {seed}")
    return Operator(world, random) if random.random() < OPERATOR_CHANCE else None


class Operator:
    def __init__(self, world, random):
        self.books = OperatorBooks(world.room.deposits)
        self.limits = {(HOUSE, lane): random.choice((1, 4, 32)) for lane in Lane}
        self._world, self._random = world, random
        self._host = world.add_host("operator")
        self._calls = world.postgres.books.calls
        self._bought = set()  # debits
        self._silent_on = set()  # debits
        self._outages_left = int(random.random() < OUTAGE_CHANCE)
        world.postgres.books.operators = Operators(with_wallet=frozenset({HOUSE}))

    async def send(self, call):
        serve = partial(self._serve, call)
        try:
            return await self._world.network.call(self._host, serve, ANSWER_TIMEOUT_S)
        except OSError as error:
            return Answer(0, repr(error))

    def _serve(self, call, line):
        random = self._random
        if call.type == "debit" and self._outages_left and random.random() < 0.1:
            self._outages_left -= 1
            self._silent_on.add(call.transaction_id)
        faults = ["error", "silence", "lost answer", "late", "rubbish"]
        if call.transaction_id in self._silent_on:
            fault = random.choice(faults)
        else:
            fault = None if self._world.calm or random.random() < 0.5 else random.choice(faults)
        self._world.trace.note(
            "operator", f"{call.type} {call.transaction_id}: {fault or 'answers'}"
        )
        match fault:
            case None:
                line.answer(self._act(call))
            case "error":
                line.answer(Answer(503, ""))
            case "lost answer":
                self._act(call)
                line.answer(error=ConnectionResetError())
            case "late":
                late_s = ANSWER_TIMEOUT_S * (1 + 3 * random.random())
                asyncio.get_running_loop().call_later(late_s, self._act, call)
            case "rubbish":
                if random.random() < 0.5:
                    self._act(call)
                line.answer(Answer(200, '{"balance": null}'))

    def _act(self, call):
        monitor, body = self._world.monitor, json.loads(call.body)
        first = self.books.bodies.get(call.transaction_id)
        if call.transaction_id not in self._calls.rows:
            monitor.fail(f"operator: {call.transaction_id} was sent before it was committed")
        if first not in (None, {"call": call.type, **body}):
            monitor.fail(f"operator: {call.transaction_id} came again with another body")
        if body.get("debit_id") in self._bought:
            monitor.fail(f"operator: {body['debit_id']} bought chips, and is rolled back")
        status, answer = self.books.answer(call.type, body)
        if not first:
            monitor.reached[Rare.DEBIT_AFTER_ROLLBACK] += answer.get("error") == "rolled_back"
            undone = call.type == "rollback" and self.books.gains[call.transaction_id]
            monitor.reached[Rare.DEBIT_ROLLED_BACK] += bool(undone)
        return Answer(status, json.dumps(answer))

    def check_commit(self, ledger):
        """Chips come only just after their debit, which the operator has taken and not undone."""
        monitor, paid_for = self._world.monitor, None
        for posting, result, _ in ledger.added:
            if posting.kind is Kind.DEBIT:
                if posting.key not in self.books.gains or posting.key in self.books.rolled_back:
                    monitor.fail(f"operator: {posting.key} is posted, and was not paid")
                self._bought.add(posting.key)
                paid_for = posting.purchase.key
            elif posting.scope is Scope.TABLE and result.entries and posting.key != paid_for:
                monitor.fail(f"operator: {posting.key} buys chips with no debit")
            elif posting.scope is Scope.TABLE and posting.key == paid_for and result.refusal:
                monitor.reached[Rare.DEBIT_CREDITED_BACK] += 1

    @property
    def undelivered(self):
        return [row for row in self._calls.rows.values() if row.state is State.PENDING]

    def audit(self):
        """The monitor's balances are what each player would have had in our own wallet."""
        world, position = self._world, 0
        for player_id, deposited in world.room.deposits.items():
            due = world.monitor.balances.pop(f"player:{CURRENCY}:{player_id}")
            position += due - deposited
            if (balance := self.books.balances[player_id]) != due:
                world.monitor.fail(f"operator: {player_id} ends with {balance}, and is due {due}")
            for kind in ("player", "incoming", "outgoing"):
                world.monitor.balances[f"{kind}:{CURRENCY}:{player_id}"] = 0
        world.monitor.balances[f"cashier:{CURRENCY}"] = 0
        world.monitor.balances[f"operator:{CURRENCY}:{HOUSE}"] = position
