"""`operator check` against a right wallet, and against one that is wrong in each way."""

import asyncio
import json
import ssl
from contextlib import aclosing

import pytest

from greekholdem.runtime.tls.authority import issue, new_authority
from greekholdem.wallet.operators.config import Endpoint
from greekholdem.wallet.operators.conformance import Conformance
from greekholdem.wallet.operators.http import Http
from tests.support.commands import GREEKHOLDEM, run
from tests.support.operator_books import OperatorBooks
from tests.support.operator_server import running_operator


def forgetful(forgets):
    class Wrong(OperatorBooks):
        def answer(self, call, body):
            status, answer = super().answer(call, body)
            if forgets(call, status):
                del self._answers[body["transaction_id"]]
            return status, answer

    return Wrong


class Overdrawn(OperatorBooks):
    def refusal(self, debit):
        return None if (error := super().refusal(debit)) == "insufficient_funds" else error


class ChecksFundsFirst(OperatorBooks):
    def answer(self, call, body):
        if call == "debit" and body["amount"] > self.balances[body["player_id"]] > 10:
            self._answers.setdefault(body["transaction_id"], (422, {"error": "insufficient_funds"}))
            return 422, {"error": "insufficient_funds"}
        return super().answer(call, body)


class PaysEveryRollback(OperatorBooks):
    def gain(self, call, body):
        gain = super().gain(call, body)
        return body["amount"] if call == "rollback" else gain


class IgnoresRollbacks(OperatorBooks):
    def gain(self, call, body):
        return 0 if call == "rollback" else super().gain(call, body)


class RefusesTheBlocked(OperatorBooks):
    def act(self, call, body):
        if body["player_id"] in self.blocked:
            return 422, {"error": "player_blocked"}
        return super().act(call, body)


WRONG = {
    forgetful(lambda call, status: call == "credit"): {
        "a repeated credit acts once",
        "copies of a credit that arrive together act once",
    },
    forgetful(lambda call, status: (call, status) == ("debit", 200)): {
        "a repeated debit acts once",
        "copies of a debit that arrive together act once",
        "a debit that was taken stays taken",
    },
    forgetful(lambda call, status: status == 422): {"a refused debit stays refused"},
    forgetful(lambda call, status: call == "rollback"): {"a repeated rollback acts once"},
    Overdrawn: {"a debit beyond the balance is refused", "a refused debit stays refused"},
    ChecksFundsFirst: {"a debit that was taken stays taken"},
    PaysEveryRollback: {
        "a rollback with no debit is taken, and gives nothing",
        "a rollback of a refused debit gives nothing",
    },
    IgnoresRollbacks: {
        "a rollback undoes its debit",
        "a debit after its rollback is refused as rolled_back",
    },
    RefusesTheBlocked: {"a blocked player is still paid"},
}


async def broken_by(operator, **more):
    operator.books.blocked.add("bob")
    before = operator.books.answer("balance", {"player_id": "ann"})
    wallet = Endpoint(wallet_url=operator.wallet_url, secrets=[operator.secret], **more)
    async with aclosing(Http()) as http:
        verdicts = [each async for each in Conformance(http, wallet, "ann", "EUR").run("bob")]
    assert operator.books.answer("balance", {"player_id": "ann"}) == before
    return {each.promise: each.problem for each in verdicts if each.problem}


@pytest.mark.parametrize("opening", [0, 1000])
async def test_a_right_wallet_passes_whatever_the_player_has(opening):
    async with running_operator(OperatorBooks(opening=opening)) as operator:
        assert await broken_by(operator) == {}


@pytest.mark.parametrize("books", WRONG, ids=lambda books: min(WRONG[books]))
async def test_each_broken_promise_is_named_and_no_other(books):
    async with running_operator(books(opening=1000)) as operator:
        assert set(await broken_by(operator)) == WRONG[books]


async def test_a_wallet_that_verifies_nothing_is_named(monkeypatch):
    async with running_operator() as operator:
        monkeypatch.setattr(operator, "verifies", lambda _: True)
        assert set(await broken_by(operator)) == {
            "a call with a wrong signature does nothing",
            "a call with an old timestamp does nothing",
        }


async def test_a_wallet_that_looks_and_then_acts_is_named():
    async def behave(request):
        if request.call != "debit" or request.body["transaction_id"] in operator.books.bodies:
            return await operator.properly(request)
        if waiting.get(id_ := request.body["transaction_id"]):  # Its copy has looked too.
            operator.books.act("debit", request.body)
        waiting[id_] = True
        await asyncio.sleep(0.1)
        return await operator.properly(request)

    async with running_operator() as operator:
        waiting, operator.behave = {}, behave
        assert set(await broken_by(operator)) == {"copies of a debit that arrive together act once"}


async def test_tls_is_verified(tmp_path):
    own = issue(authority := new_authority(), ["127.0.0.1"], 1, may_call=False)
    (tmp_path / "ca.crt").write_bytes(authority.certificate_pem)
    (tmp_path / "own.pem").write_bytes(own.certificate_pem + own.key_pem)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "own.pem")
    async with running_operator(tls=tls) as operator:
        [problem] = (await broken_by(operator)).values()
        assert ("CERTIFICATE_VERIFY_FAILED" in problem, operator.requests) == (True, [])
        assert await broken_by(operator, ca_file=tmp_path / "ca.crt") == {}


async def test_the_command_exits_by_its_verdict_and_never_prints_a_secret():
    async def check(url, secret):
        return await run(
            *GREEKHOLDEM, "operator", "check", url, "--player", "ann", "--json", "--secret", secret
        )

    async with running_operator(IgnoresRollbacks()) as operator:
        ended = await check(operator.wallet_url, operator.secret)
        broken = {each["promise"] for each in json.loads(ended.out)["broken"]}
        assert (ended.code, broken) == (1, WRONG[IgnoresRollbacks])
        wrong = await check(operator.wallet_url, "whsec_hunter2")
        assert (wrong.code, "whsec_ and then" in wrong.err, "hunter2" in wrong.err) == (
            2,
            True,
            False,
        )
