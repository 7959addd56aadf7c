"""A real wallet in the test's process, with operators on loopback."""

import json
from contextlib import asynccontextmanager

from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.auth.tokens import Issuer
from tests.support.stack import eventually
from tests.support.wallet_driver import UNANSWERED, running_wallet

ISSUERS = {name: Issuer(Issuer.new_key(), f"https://{name}.example") for name in ("acme", "bolt")}


def issuers_setting(folder, names=ISSUERS):
    """`GREEKHOLDEM_JWT_EXTRA_ISSUERS`."""
    entries = []
    for name in names:
        (key_file := folder / f"{name}.pem").write_bytes(ISSUERS[name].public_key_pem)
        entries.append(
            {
                "operator": name,
                "issuer": ISSUERS[name].issuer,
                "audience": ISSUERS[name].audience,
                "public_key_file": str(key_file),
                "roles": {"roles": {"player": "player", "gateway": "gateway"}},
            }
        )
    return json.dumps(entries)


@asynccontextmanager
async def wallet_with(folder, database_url, redis_url, *sections, **more):
    """Its file is `folder / "operators.toml"`."""
    (file := folder / "operators.toml").write_text("\n".join(sections))
    async with running_wallet(folder, database_url, redis_url, operators_file=file, **more) as it:
        yield it


async def decided(wallet, buy_in):
    """Asks as a table does, until the answer is final. Gives any refusal's reason."""

    async def answered():
        answers = await wallet.fund_or_wait(buy_in)
        return answers != [UNANSWERED] and answers

    return (await eventually(answered))[0]


async def calls_of(wallet, player_id, **wanted):
    """Oldest first."""
    listed = wallet.sdk(Role.AUDITOR).operators.calls(player_id=player_id, **wanted)
    return [each async for each in listed][::-1]


async def at_rest(wallet, player_id):
    async def delivered():
        return not await calls_of(wallet, player_id, undelivered_only=True)

    await eventually(delivered)
