"""Tests an operator's wallet against the protocol, with one test player.

Every test starts from the same balance: after each, whatever it moved is measured and put right.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, TypeAlias

from greekholdem.money import money
from greekholdem.wallet.operators.answers import Answer
from greekholdem.wallet.operators.config import Endpoint, new_secret
from greekholdem.wallet.operators.http import Http, signed
from greekholdem.wallet.store.outbox import new_id

AMOUNT = 7
COPIES_AT_ONCE = 8
FUNDS = AMOUNT * COPIES_AT_ONCE  # so that a wallet which takes every copy can do so
TRIES_TO_PUT_RIGHT = 3

_Body: TypeAlias = Mapping[str, object]


class Verdict(NamedTuple):
    promise: str
    problem: str | None


class _Broken(Exception):
    pass


class Conformance:
    def __init__(self, http: Http, wallet: Endpoint, player_id: str, currency: str) -> None:
        self._http, self._wallet = http, wallet
        self._player = {"player_id": player_id, "currency": currency}
        self._currency = currency
        self._base = 0  # what each test starts from

    async def run(self, blocked_player: str = "") -> AsyncIterator[Verdict]:
        """It stops early if it cannot see the balance, or cannot add to it."""
        yield (seen := await self._judge("/balance gives the balance", self._start))
        if seen.problem:
            return
        first = self._base
        try:
            yield (funded := await self._judge("a credit adds its amount", self._fund))
            for promise, test in () if funded.problem else self._tests(blocked_player).items():
                yield await self._judge(promise, test)
                if await self._put_right(self._base):
                    break
        finally:
            problem = await asyncio.shield(self._put_right(first))
        yield Verdict("the balance ends as it began", problem)

    def _tests(self, blocked: str) -> dict[str, Callable[[], Awaitable[None]]]:
        tests: dict[str, Callable[[], Awaitable[None]]] = {
            "a debit takes its amount": self._debit,
            "a repeated debit acts once": lambda: self._repeated("debit", -AMOUNT),
            "a repeated credit acts once": lambda: self._repeated("credit", AMOUNT),
            "copies of a debit that arrive together act once": lambda: self._raced(
                "debit", -AMOUNT
            ),
            "copies of a credit that arrive together act once": lambda: self._raced(
                "credit", AMOUNT
            ),
            "a debit beyond the balance is refused": self._too_large,
            "a refused debit stays refused": self._stays_refused,
            "a debit that was taken stays taken": self._stays_taken,
            "a rollback undoes its debit": self._undone,
            "a repeated rollback acts once": self._undone_twice,
            "a rollback with no debit is taken, and gives nothing": self._rollback_alone,
            "a debit after its rollback is refused as rolled_back": self._rollback_first,
            "a rollback of a refused debit gives nothing": self._refusal_undone,
            "a call with a wrong signature does nothing": lambda: self._unsigned([new_secret()]),
            "a call with an old timestamp does nothing": lambda: self._unsigned(
                self._secrets, 3600
            ),
            "one right signature among several is enough": self._rotating,
        }
        if blocked:
            tests["a blocked player is still paid"] = lambda: self._blocked(blocked)
        return tests

    @property
    def _secrets(self) -> list[str]:
        return list(self._wallet.secrets)

    async def _judge(self, promise: str, test: Callable[[], Awaitable[None]]) -> Verdict:
        try:
            await test()
        except _Broken as broken:
            return Verdict(promise, str(broken))
        return Verdict(promise, None)

    # The tests

    async def _start(self) -> None:
        self._base = await self._balance()

    async def _fund(self) -> None:
        await self._moves("credit", self._body("credit", FUNDS), FUNDS)
        self._base += FUNDS

    async def _debit(self) -> None:
        await self._moves("debit", self._body("debit"), -AMOUNT)

    async def _repeated(self, call: str, gain: int) -> None:
        body = self._body(call)
        for _ in range(2):
            await self._done(call, body)
        await self._expect_gain(gain)

    async def _raced(self, call: str, gain: int) -> None:
        """A copy may be told to come again, as long as one that does is then done."""
        body = self._body(call)
        await asyncio.gather(*(self._send(call, body) for _ in range(COPIES_AT_ONCE)))
        await self._done(call, body)
        await self._expect_gain(gain)

    async def _too_large(self) -> None:
        await self._refused(self._body("debit", self._base + 1), "insufficient_funds")
        await self._expect_gain(0)

    async def _stays_refused(self) -> None:
        body = self._body("debit", self._base + 1)
        if error := (await self._send("debit", body)).error:
            await self._done("credit", self._body("credit"))
            await self._refused(body, error)
            await self._expect_gain(AMOUNT)
        else:
            raise _Broken("it did not refuse a debit beyond the balance")

    async def _stays_taken(self) -> None:
        """Its repeat comes when the balance could not pay it again."""
        body = self._body("debit", self._base // 2 + 1)
        if (await self._send("debit", body)).error != "limit_reached":
            await self._done("debit", body)

    async def _undone(self) -> None:
        await self._done("debit", debit := self._body("debit"))
        await self._moves("rollback", _rollback(debit), 0)

    async def _undone_twice(self) -> None:
        await self._done("debit", debit := self._body("debit"))
        await self._done("rollback", rollback := _rollback(debit))
        once = await self._balance()
        await self._done("rollback", rollback)
        await self._expect_gain(once - self._base)

    async def _rollback_alone(self) -> None:
        await self._moves("rollback", _rollback(self._body("debit")), 0)

    async def _rollback_first(self) -> None:
        await self._send("rollback", _rollback(debit := self._body("debit")))
        before = await self._balance()
        await self._refused(debit, "rolled_back")
        await self._expect_gain(before - self._base)

    async def _refusal_undone(self) -> None:
        await self._send("debit", debit := self._body("debit", self._base + 1))
        await self._moves("rollback", _rollback(debit), 0)

    async def _unsigned(self, secrets: list[str], age_s: int = 0) -> None:
        answer = await self._send("debit", self._body("debit"), secrets, age_s)
        if answer.status == 200:
            raise _Broken(f"/debit answered {answer}")
        await self._expect_gain(0)

    async def _rotating(self) -> None:
        secrets = [new_secret(), *self._secrets, new_secret()]
        if (answer := await self._send("balance", self._player, secrets)).balance is None:
            raise _Broken(f"/balance answered {answer}")

    async def _blocked(self, player_id: str) -> None:
        debit = {**self._body("debit", 1), "player_id": player_id}
        answer = await self._send("debit", debit)
        await self._done("rollback", _rollback(debit))
        if answer.error != "player_blocked":
            raise _Broken(f"/debit answered {answer}, so that player is not blocked")
        await self._done("credit", {**self._body("credit", 1), "player_id": player_id})

    # Their steps

    def _body(self, call: str, amount: int = AMOUNT) -> _Body:
        kind = "buy_in" if call == "debit" else "cash_out"
        about = {"amount": amount, "kind": kind, "reference": "operator-check"}
        return {"transaction_id": new_id(), **self._player, **about}

    async def _send(
        self, call: str, body: _Body, secrets: list[str] | None = None, age_s: int = 0
    ) -> Answer:
        text, at = json.dumps(body), datetime.now(UTC) - timedelta(seconds=age_s)
        id_ = str(body.get("transaction_id") or new_id())
        headers = signed(secrets or self._secrets, id_, text, at)
        url = f"{self._wallet.wallet_url}/{call}"
        return await self._http.post(url, self._wallet.ca_file, headers, text)

    async def _done(self, call: str, body: _Body) -> int:
        answer = await self._send(call, body)
        if answer.balance is None:
            got = f"answered {answer}" if answer.status else f"gave {answer}"
            raise _Broken(f'/{call} {got}, in place of 200 {{"balance": N}} with a whole number')
        return answer.balance

    async def _refused(self, debit: _Body, error: str) -> None:
        if (answer := await self._send("debit", debit)).error != error:
            raise _Broken(f'/debit answered {answer}, in place of 422 {{"error": "{error}"}}')

    async def _moves(self, call: str, body: _Body, gain: int) -> None:
        told = await self._done(call, body)
        await self._expect_gain(gain)
        if told != self._base + gain:
            held = self._money(self._base + gain)
            raise _Broken(f"/{call} gave a balance of {self._money(told)}, but it is {held}")

    async def _balance(self) -> int:
        return await self._done("balance", self._player)

    async def _expect_gain(self, gain: int) -> None:
        if (held := await self._balance()) != self._base + gain:
            due = self._money(self._base + gain)
            raise _Broken(f"the balance is then {self._money(held)}, and should be {due}")

    async def _put_right(self, due: int) -> str | None:
        """What is wrong, if it cannot."""
        problem = ""
        for tries_left in range(TRIES_TO_PUT_RIGHT, -1, -1):
            try:
                if not (short := due - await self._balance()):
                    return None
                problem = f"it is {self._money(due - short)}"
                if tries_left:
                    call = "credit" if short > 0 else "debit"
                    await self._send(call, {**self._body(call, abs(short)), "kind": "adjustment"})
            except _Broken as broken:
                problem = str(broken)
        return f"{problem}; set it back to {self._money(due)} yourself"

    def _money(self, amount: int) -> str:
        return money(amount, self._currency)


def _rollback(debit: _Body) -> _Body:
    return {**debit, "transaction_id": new_id(), "debit_id": debit["transaction_id"]}
