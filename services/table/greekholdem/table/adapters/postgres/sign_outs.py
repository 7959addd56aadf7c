"""The hashes of tokens that have signed out."""

from collections.abc import Sequence

from greekholdem.table.adapters.postgres.database import Database

SWEPT_WITH_EACH = 20

_ADD = f"""
WITH swept AS (
    DELETE FROM sign_outs WHERE token_hash = ANY(ARRAY(
        SELECT token_hash FROM sign_outs WHERE expires_at < now() AND token_hash <> $1
        ORDER BY expires_at LIMIT {SWEPT_WITH_EACH} FOR UPDATE SKIP LOCKED
    ))
)
INSERT INTO sign_outs VALUES ($1, $2, to_timestamp($3))
ON CONFLICT (token_hash) DO UPDATE
SET refresh_hash = coalesce(excluded.refresh_hash, sign_outs.refresh_hash),
    expires_at = greatest(excluded.expires_at, sign_outs.expires_at)
"""
_AMONG = """
SELECT token_hash FROM sign_outs WHERE token_hash = ANY($1)
UNION SELECT refresh_hash FROM sign_outs WHERE refresh_hash = ANY($1)
"""


async def add(db: Database, token_hash: bytes, refresh_hash: bytes, until_s: float) -> None:
    await db.fetch(_ADD, token_hash, refresh_hash or None, until_s)


async def remove(db: Database, token_hash: bytes) -> None:
    await db.fetch("DELETE FROM sign_outs WHERE token_hash = $1", token_hash)


async def among(db: Database, hashes: Sequence[bytes]) -> list[bytes]:
    return [row[0] for row in await db.fetch(_AMONG, hashes)]
