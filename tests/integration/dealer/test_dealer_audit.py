import asyncpg
import pytest

from greekholdem.dealer import past_hands
from greekholdem.fairness import PublicKeys, seal_hash
from greekholdem.internal.v1.dealer_pb2 import ListKeysRequest
from greekholdem.receipts.audit import Chains, check_attempt
from greekholdem.receipts.checkpoint_file import check_checkpoint
from greekholdem.receipts.checks import CheckFailed
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason
from greekholdem.v1 import audit_pb2 as pb
from tests.support.dealers import Steps, running_dealer
from tests.support.services import as_role, refused
from tests.support.stack import eventually

pytestmark = pytest.mark.usefixtures("unhurried")


async def play(dealer, table, hand):
    await dealer.take(table.seal(hand), table.burn(hand), table.seal(hand, 2), table.cut(hand, 2))
    await dealer.close(table.closing(hand))


def numbers(attempts):
    return [(attempt.seal.hand, attempt.seal.attempt) for attempt in attempts]


async def test_the_auditor_opens_finished_deals_but_no_live_one_and_it_is_logged(
    dealer, table, keys, sql
):
    await play(dealer, table, 1)
    await dealer.take(table.seal(2), table.cut(2), table.seal(3))
    attempts = await dealer.attempts(table_id=table.id, reason="complaint 17'; --")
    assert numbers(attempts) == [(1, 1), (1, 2), (2, 1), (3, 1)]
    assert [len(attempt.secrets) for attempt in attempts] == [2, 2, 0, 0]
    for attempt in attempts:
        check_attempt(attempt, keys)
    log = await sql.fetch(
        "SELECT auditor, reason, hands FROM openings WHERE table_id = $1", table.id
    )
    assert list(map(tuple, log)) == [("ada", "complaint 17'; --", [1])]


async def test_a_deck_stays_closed_if_its_opening_cannot_be_logged(dealer, table, sql):
    await play(dealer, table, 1)
    await sql.execute("ALTER TABLE openings ADD CONSTRAINT jammed CHECK (false) NOT VALID")
    try:
        with refused(Reason.INTERNAL):
            await dealer.attempts(table_id=table.id)
    finally:
        await sql.execute("ALTER TABLE openings DROP CONSTRAINT jammed")


async def test_a_closing_written_straight_into_the_database_opens_nothing(dealer, table, keys, sql):
    seal = (await dealer.deal(table.seal(), table.cut()))[0].seal
    await sql.execute(
        "INSERT INTO closings VALUES ($1, 1, 1, now(), 'x', false, $2, 'x')", table.id, seal.key_id
    )
    [attempt] = await dealer.attempts(table_id=table.id)
    assert attempt.secrets == ()
    with pytest.raises(CheckFailed, match="the closing is not what the dealer signed"):
        check_attempt(attempt, keys)


async def test_secrets_copied_into_another_row_do_not_open(dealer, table, sql):
    await dealer.take(table.seal(), table.cut())
    copy = Steps()
    await sql.execute(
        "WITH cut AS (INSERT INTO outcomes VALUES ($2, 1, 1, now(), ''))"
        "INSERT INTO seals SELECT $2, hand, attempt, sealed_at, seal_hash, seal, key_id, ciphertext"
        " FROM seals WHERE table_id = $1",
        table.id,
        copy.id,
    )
    stolen, honest = await dealer.deal(copy.hole_cards(), table.hole_cards())
    assert stolen.error.reason == Reason.INTERNAL
    assert len(honest.hole_cards) == 3


async def test_no_played_secret_or_salt_is_stored_or_proved_in_the_clear(dealer, table, sql):
    dealt = await dealer.take(table.seal(), table.cut())
    await dealer.close(table.closing())
    [attempt] = await dealer.attempts(table_id=table.id)
    hidden = [attempt.secrets[dealt.played_deck]]
    hidden += (card.salt for hole in dealt.hole_cards for card in hole.cards)
    stored = await sql.fetchval("SELECT a::text FROM attempts a WHERE table_id = $1", table.id)
    proved = repr(await dealer.prove(table))
    assert seal_hash(attempt.seal).hex() in stored
    assert not any(each.hex() in stored or repr(each) in proved for each in hidden)


@pytest.mark.parametrize("name", ["seals", "outcomes", "closings", "openings"])
async def test_history_cannot_be_edited(sql, name):
    for statement in "UPDATE {} SET table_id = 'x'", "DELETE FROM {}", "TRUNCATE {}":
        with pytest.raises(asyncpg.RestrictViolationError, match="append-only"):
            await sql.execute(statement.format(name))


async def test_a_time_range_takes_whole_hands_by_their_first_seal(dealer, table, sql):
    async def next_millisecond():
        clock = "SELECT (extract(epoch FROM clock_timestamp()) * 1000)::bigint"
        due = await sql.fetchval(clock) + 1
        await eventually(lambda: sql.fetchval(f"{clock} > $1", due))
        return due

    await play(dealer, table, 1)
    since = await next_millisecond()
    await dealer.take(table.seal(2))
    until = await next_millisecond()
    await play(dealer, table, 2)
    await play(dealer, table, 3)
    for times, hands in [
        ({"since_ms": since, "until_ms": until}, [2]),
        ({"since_ms": until}, [3]),
        ({"until_ms": since}, [1]),
        ({"until_ms": 1}, []),
    ]:
        attempts = await dealer.attempts(table_id=table.id, page_size=1, **times)
        assert numbers(attempts) == [(hand, attempt) for hand in hands for attempt in (1, 2)]


async def test_a_table_is_listed_from_any_hand(dealer, table):
    for hand in (1, 2, 3):
        await play(dealer, table, hand)
    attempts = await dealer.attempts(table_id=table.id, from_hand=2, page_size=1)
    assert numbers(attempts) == [(2, 1), (2, 2), (3, 1), (3, 2)]
    assert await dealer.attempts(table_id=table.id, from_hand=2**64 - 1) == []
    with refused(Reason.INVALID_FIELD, "from_hand needs a table_id"):
        await dealer.attempts(from_hand=2)


async def test_play_during_an_audit_does_not_look_like_a_broken_chain(dealer, table):
    await dealer.take(table.seal())
    request = pb.ListAttemptsRequest(table_id=table.id, reason="audit", page_size=1)
    first = await dealer.audit.ListAttempts(request, metadata=as_role(Role.AUDITOR))
    await play(dealer, table, 1)
    assert await dealer.attempts(table_id=table.id, page_token=first.next_page_token) == []


async def test_every_page_size_lists_every_table_once_and_the_checkpoint_holds(
    tmp_path, new_database, redis_url, monkeypatch
):
    monkeypatch.setattr(past_hands, "MAX_TABLES_PER_PAGE", 3)
    monkeypatch.setattr(past_hands, "HEADS_PER_PART", 2)
    async with running_dealer(tmp_path, await new_database(), redis_url) as dealer:
        request, auditor = pb.GetPublicKeysRequest(), as_role(Role.AUDITOR)
        pem = (await dealer.audit.GetPublicKeys(request, metadata=auditor)).pem
        listed = await dealer.stub.ListKeys(ListKeysRequest(), metadata=as_role(Role.TABLE))
        assert pem == listed.pem == (tmp_path / "keys" / "dealer.public.pem").read_text()
        keys = PublicKeys.from_pem(pem)
        assert await dealer.attempts() == []
        check_checkpoint(await dealer.checkpoint(), keys)

        tables = [Steps(name) for name in ("B", "a", "a b", "ab", "z", "é", "🂡")]
        for table in tables:
            await play(dealer, table, 1)
        checkpoint = await dealer.checkpoint()
        for table in tables[::2]:
            await play(dealer, table, 2)

        check_checkpoint(checkpoint, keys)
        assert [(h.table_id, h.attempt) for h in checkpoint.heads] == [(t.id, 2) for t in tables]
        everything = await dealer.attempts()
        assert len(everything) == 22
        for size in 1, 2, 3, 4, 6, 500:
            assert await dealer.attempts(page_size=size) == everything
        chains = Chains(checkpoint)
        assert [problem for each in everything for problem in chains.add(each)] == []
        assert chains.finish() == []


@pytest.mark.parametrize(
    "wrong",
    [
        {"reason": " "},
        {"reason": "a\nb"},
        {"table_id": "\0"},
        {"page_size": 501},
        {"page_token": "é"},
        {"page_token": "AAAA"},
        {"page_token": "AAAAAAAAAAEAAAABeA==", "table_id": "y"},
        {"since_ms": -1},
        {"since_ms": 2, "until_ms": 1},
        {"until_ms": 2**62},
    ],
    ids=str,
)
async def test_a_bad_filter_is_named(dealer, wrong):
    with refused(Reason.INVALID_FIELD, next(iter(wrong))):
        await dealer.attempts(**wrong)


@pytest.mark.parametrize("role", [role for role in Role if role != Role.AUDITOR])
async def test_nobody_but_the_auditor_is_served(dealer, role):
    metadata = as_role(role)
    with refused(Reason.FORBIDDEN):
        await dealer.audit.ListAttempts(pb.ListAttemptsRequest(reason="x"), metadata=metadata)
    with refused(Reason.FORBIDDEN):
        await dealer.audit.SignCheckpoint(pb.SignCheckpointRequest(), metadata=metadata).read()
    with refused(Reason.FORBIDDEN):
        await dealer.audit.GetPublicKeys(pb.GetPublicKeysRequest(), metadata=metadata)
