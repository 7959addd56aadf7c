"""What each player has put into each tournament. The lock on their account guards it."""

from collections import Counter

from greekholdem.runtime.postgres.database import Connection, columns_of
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.postings import Kind
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.protection.rules import NO_END

_KINDS = frozenset({Kind.TOURNAMENT_ENTRY, Kind.PRIZE, Kind.REFUND})

_ADD = f"""
    INSERT INTO stakes SELECT *, {NO_END} FROM unnest($1::text[], $2::bigint[], $3::bigint[])
    ON CONFLICT (player_id, account_id) DO UPDATE
    SET staked = stakes.staked + excluded.staked, at_risk_until_ms = excluded.at_risk_until_ms
"""
# A player's rows in another currency are under another lock, so they are left alone.
_DATE_ENDED = f"""
    UPDATE stakes
    SET at_risk_until_ms = (SELECT at_risk_until_ms FROM accounts WHERE id = account_id)
    WHERE player_id = ANY($1::text[]) AND at_risk_until_ms = {NO_END}
      AND (SELECT balance = 0 AND currency = $2 FROM accounts WHERE id = account_id)
"""


async def write(connection: Connection, ledger: Ledger) -> None:
    """After the accounts have been written."""
    staked: Counter[tuple[str, int]] = Counter()
    players: dict[str, list[str]] = {}
    for posting, result, _ in ledger.added:
        if posting.kind in _KINDS and result.entries:
            entries = {entry.holding.account.kind: entry for entry in result.entries}
            player, gained = entries[AccountKind.PLAYER].holding, entries[AccountKind.TOURNAMENT]
            staked[player.account.owner, gained.holding.id] += gained.amount
            players.setdefault(player.account.currency, []).append(player.account.owner)
    if staked:
        await connection.execute(_ADD, *columns_of(((*k, n) for k, n in staked.items()), 3))
    for currency, player_ids in players.items():
        await connection.execute(_DATE_ENDED, player_ids, currency)
