"""Revenue by operator, currency and stakes.

A commit adds its hands' rake to totals, under the lock on the rake's or the jackpot's account that
it has anyway. All else is read from the ledger. So is the whole rake, and what the totals lack of
it is the house's at unknown stakes, as for hands of the first release.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from greekholdem.money import figure
from greekholdem.runtime.postgres.database import Connection, columns_of
from greekholdem.runtime.room_ids import HOUSE
from greekholdem.wallet.ledger.accounts import AccountKind
from greekholdem.wallet.ledger.attribution import shares_of
from greekholdem.wallet.ledger.operators import Operators
from greekholdem.wallet.ledger.postings import Kind
from greekholdem.wallet.ledger.rules import Ledger
from greekholdem.wallet.store.audit import BEGIN_LONG_READ, QUERY_TIMEOUT_S, table_of

SLOT_MS = 15 * 60_000
UNKNOWN_STAKES = "unknown"

_ADD_SHARES = """
    WITH by_player AS (
        INSERT INTO rake_by_player AS old
        SELECT $1, * FROM unnest($7::text[], $8::text[], $9::bigint[])
        WHERE EXISTS (SELECT FROM rakeback_plan)
        ON CONFLICT (slot_ms, currency, player_id) DO UPDATE SET rake = old.rake + excluded.rake
    )
    INSERT INTO rake_by_stakes AS old
    SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[], $6::bigint[])
    ON CONFLICT (slot_ms, currency, operator, stakes) DO UPDATE
    SET rake = old.rake + excluded.rake, jackpot_drop = old.jackpot_drop + excluded.jackpot_drop
"""
# Each player's part of the fees of tournaments that ended from $1 until $2, by their entries.
FEES = f"""
    SELECT currency, player_id, price, div(fees, total) AS fee,
           div(fees * so_far, total) - div(fees * (so_far - entered), total) AS fees
    FROM (
        SELECT *, sum(entered) OVER (PARTITION BY ended ORDER BY player_id) AS so_far,
                  sum(entered) OVER (PARTITION BY ended) AS total
        FROM (
            SELECT ended.id AS ended, house.currency, kept.amount::numeric AS fees, paid.*
            FROM transactions ended
            JOIN entries kept ON kept.transaction_id = ended.id
            JOIN accounts house ON house.id = kept.account_id AND house.kind = 'rake', LATERAL (
                SELECT player_id, sum(-sign(leg.amount::numeric)) AS entered,
                       max(-leg.amount) AS price
                FROM entries own
                JOIN transactions moved ON moved.id = own.transaction_id
                JOIN entries leg ON leg.transaction_id = own.transaction_id
                JOIN accounts player ON player.id = leg.account_id AND player.kind = 'player'
                WHERE moved.kind IN ('entry', 'refund') AND own.account_id = (
                    SELECT id FROM accounts WHERE name = 'tournament:' || {table_of("ended.key")}
                )
                GROUP BY player_id
            ) AS paid
            WHERE ended.kind = 'tournament_end' AND ended.posted_ms >= $1 AND ended.posted_ms < $2
              AND entered > 0
        ) AS entrants
    ) AS counted
"""
_OPERATOR = """
    CASE WHEN strpos(player_id, ':') > 0 AND split_part(player_id, ':', 1) = ANY($3::text[])
         THEN split_part(player_id, ':', 1) ELSE 'house' END
"""
_FEES_BY_OPERATOR = f"""
    SELECT currency, {_OPERATOR}, price, fee, sum(fees) FROM ({FEES}) AS fees GROUP BY 1, 2, 3, 4
"""
# What each account gained by each kind of posting, from $1 until `until`. OFFSET 0 keeps each join
# a look-up by key: the planner would read every entry and account, even for one day.
GAINS = """(
    SELECT account_id, transactions.kind AS posting, {part} AS part, sum(amount) AS gain
    FROM transactions, LATERAL (
        SELECT account_id, amount FROM entries WHERE transaction_id = transactions.id OFFSET 0
    ) AS legs
    WHERE posted_ms >= $1 AND posted_ms < {until} GROUP BY 1, 2, 3
) AS gains, LATERAL (SELECT * FROM accounts WHERE id = account_id OFFSET 0) AS account"""
_GAINS = f"""
    SELECT currency, CASE kind WHEN 'operator' THEN owner ELSE {_OPERATOR} END, kind, posting,
           sum(gain)
    FROM {GAINS.format(part="true", until="$2")} GROUP BY 1, 2, 3, 4
"""
_SHARES = """
    SELECT currency, operator, stakes, sum(rake), sum(jackpot_drop) FROM rake_by_stakes
    WHERE slot_ms >= $1 AND slot_ms < $2 GROUP BY 1, 2, 3
"""

# What a gain to one kind of account, in one kind of posting, adds to: a figure, and with what sign.
_FIGURES = {
    (AccountKind.SITTING, Kind.HAND): {"players_net": 1},
    (AccountKind.PLAYER, Kind.TOURNAMENT_ENTRY): {"players_net": 1},
    (AccountKind.PLAYER, Kind.PRIZE): {"players_net": 1},
    (AccountKind.PLAYER, Kind.REFUND): {"players_net": 1},
    (AccountKind.PLAYER, Kind.JACKPOT): {"players_net": 1, "jackpot_payouts": 1},
    (AccountKind.PLAYER, Kind.RAKEBACK): {"players_net": 1, "rakeback": 1},
    (AccountKind.PLAYER, Kind.PROMOTION): {"players_net": 1, "promotions": 1},
    (AccountKind.JACKPOT_SEED, Kind.JACKPOT_SEED): {"jackpot_seeds": -1},
    (AccountKind.GUARANTEE, Kind.SHORTFALL): {"shortfalls": -1},
    (AccountKind.GUARANTEE, Kind.TOURNAMENT_END): {"shortfalls": -1},
    (AccountKind.OPERATOR, Kind.DEBIT_INTENT): {"position": 1},
    (AccountKind.OPERATOR, Kind.DEBIT_UNDONE): {"position": 1},
    (AccountKind.OPERATOR, Kind.CREDIT_DELIVERED): {"position": 1},
}
_BY_STAKES = {
    (AccountKind.RAKE, Kind.HAND): "rake",
    (AccountKind.RAKE, Kind.TOURNAMENT_END): "fees",
    (AccountKind.JACKPOT, Kind.HAND): "jackpot_drops",
}
_COSTS = "jackpot_seeds", "shortfalls", "rakeback", "promotions"


class Line(NamedTuple):
    currency: str
    operator: str
    stakes: str


async def write_shares(connection: Connection, ledger: Ledger, operators: Operators) -> None:
    shares = shares_of(ledger, operators)
    if lines := sorted({*shares.rake, *shares.jackpot_drops}):
        await connection.execute(
            _ADD_SHARES,
            ledger.now_ms - ledger.now_ms % SLOT_MS,
            *columns_of(((*n, shares.rake[n], shares.jackpot_drops[n]) for n in lines), 5),
            *columns_of(((*who, rake) for who, rake in shares.by_player.items()), 3),
        )


async def read(
    start_ms: int, end_ms: int, operators: Operators, connection: Connection
) -> dict[Line, Counter[str]]:
    asked = start_ms, end_ms, sorted(operators.names)
    await connection.execute(f"{BEGIN_LONG_READ}; SET LOCAL plan_cache_mode = force_custom_plan")
    gains = await connection.fetch(_GAINS, *asked, timeout=QUERY_TIMEOUT_S)
    fees = await connection.fetch(_FEES_BY_OPERATOR, *asked, timeout=QUERY_TIMEOUT_S)
    shares = await connection.fetch(_SHARES, start_ms, end_ms, timeout=QUERY_TIMEOUT_S)
    await connection.execute("COMMIT")
    lines: dict[Line, Counter[str]] = defaultdict(Counter)

    def attribute(line: Line, name: str, amount: int) -> None:
        lines[line][name] += amount
        lines[Line(line.currency, HOUSE, UNKNOWN_STAKES)][name] -= amount

    for currency, operator, account, kind, gain in gains:
        moved = AccountKind(account), Kind(kind)
        if moved in _BY_STAKES:
            lines[Line(currency, HOUSE, UNKNOWN_STAKES)][_BY_STAKES[moved]] += int(gain)
        for name, sign in _FIGURES.get(moved, {}).items():
            lines[Line(currency, operator, "")][name] += sign * int(gain)
    for currency, operator, stakes, rake, drop in shares:
        attribute(Line(currency, operator, stakes), "rake", int(rake))
        attribute(Line(currency, operator, stakes), "jackpot_drops", int(drop))
    for currency, operator, price, fee, paid in fees:
        stakes = f"tournament {figure(price - int(fee), currency)}+{figure(int(fee), currency)}"
        attribute(Line(currency, operator, stakes), "fees", int(paid))
    for each in lines.values():
        each["net_revenue"] = each["rake"] + each["fees"] - sum(each[name] for name in _COSTS)
    return {line: each for line, each in sorted(lines.items()) if any(each.values())}
