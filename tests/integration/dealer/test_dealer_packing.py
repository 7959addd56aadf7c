"""What the dealer packs, whatever its caller says."""

from greekholdem.internal.v1 import dealer_pb2 as pb
from greekholdem.runtime.auth.roles import Role
from tests.support.dealers import Steps
from tests.support.services import as_role


async def play(dealer, table, hands, unclosed=()):
    for hand in range(1, hands + 1):
        await dealer.take(table.seal(hand), table.cut(hand))
        if hand not in unclosed:
            await dealer.close(table.closing(hand))


async def pack(dealer, sql, table, hand):
    """Gives the hands that are left as rows."""
    request = pb.PackDealsRequest(last_hands=[{"table_id": table.id, "hand": hand}])
    await dealer.stub.PackDeals(request, metadata=as_role(Role.TABLE))
    rows = await sql.fetch("SELECT hand FROM seals WHERE table_id = $1 ORDER BY hand", table.id)
    return [hand for (hand,) in rows]


async def test_a_hand_stays_until_it_is_closed_and_can_then_be_proved(dealer, sql, table):
    await play(dealer, table, 5, unclosed=[3])
    assert await pack(dealer, sql, table, 5) == [3, 4, 5]
    await dealer.close(table.closing(3))
    proof = await dealer.prove(table, 3)
    assert await pack(dealer, sql, table, 5) == [5]
    assert await dealer.prove(table, 3) == proof


async def test_a_seal_for_a_packed_hand_fails_alone(dealer, sql, table):
    await play(dealer, table, 2)
    proof = await dealer.prove(table)
    assert await pack(dealer, sql, table, 2) == [2]
    results = await dealer.deal(table.seal(), Steps().seal())
    assert [result.HasField("error") for result in results] == [True, False]
    assert await dealer.prove(table) == proof
