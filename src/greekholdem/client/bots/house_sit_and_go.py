"""A sit-and-go against bots, for as long as a stack is up.

A template keeps one open, and the bots take all its seats but one, so it starts when a person
registers. They have fixed names, so after a restart each finds its entries again.
"""

import asyncio
import logging
import math
from typing import Any

from greekholdem.client import Client, Reason, Refusal, TournamentConfig
from greekholdem.client.bots.bot import WORTH_WAITING
from greekholdem.client.bots.card_room import CURRENCY, CardRoom
from greekholdem.client.bots.entrant import Entrant
from greekholdem.client.bots.funds import give_play_money
from greekholdem.client.bots.style import STYLES
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.concurrency.tasks import stop, together
from greekholdem.v1.tournament_pb2 import Tournament

TEMPLATE_ID = "house-sit-and-go"
POLL_S = 0.5
THINK_S = (0.4, 1.4)
# About five minutes: the blinds go on doubling after the last level.
TERMS: dict[str, Any] = {
    "name": "Sit-and-go against the bots",
    "currency": CURRENCY,
    "structure": "no-limit",
    "seats": 6,
    "max_entrants": 6,
    "buy_in": 500,
    "fee": 50,
    "starting_stack": 1000,
    "payouts_bps": [5000, 3000, 2000],
    "levels": [{"small_blind": blind, "duration_ms": 60_000} for blind in (25, 50, 100, 200)],
}

_NAMES = ("Atlas", "Clio", "Eros", "Helen", "Icarus", "Medea", "Nestor", "Selene", "Triton")

_log = logging.getLogger(__name__)


async def run_house_sit_and_go(
    card_room: CardRoom, think_s: tuple[float, float] | None = THINK_S, **terms: Any
) -> None:
    """Until cancelled. `terms` take the place of the usual ones, for up to ten entrants."""
    config = TournamentConfig(**TERMS | terms)
    async with (
        card_room.client(Role.ADMIN, math.inf) as admin,
        card_room.client(Role.CASHIER, math.inf) as cashier,
        card_room.client(Role.GATEWAY, math.inf) as gateway,
    ):
        bots = []
        for place, name in enumerate(_NAMES[: config.max_entrants - 1]):
            player = await gateway.attach(
                card_room.token(f"house-entrant-{place + 1}", Role.PLAYER)
            )
            await player.names.set(f"{name} (bot)")
            bots.append(Entrant(player, STYLES[place % len(STYLES)], think_s))
        await admin.tournaments.put_template(TEMPLATE_ID, config)
        joined: dict[str, asyncio.Task[Any]] = {}
        try:
            while True:
                listed = {each.tournament_id: each async for each in admin.tournaments.list()}
                for name, each in listed.items():
                    if each.config.template_id == TEMPLATE_ID and name not in joined:
                        joined[name] = asyncio.create_task(_fill(each, bots, cashier))
                for name in joined.keys() - listed.keys():
                    await joined.pop(name)  # It is over, so its bots have finished.
                await asyncio.sleep(POLL_S)
        finally:
            await stop(*joined.values())


async def _fill(tournament: Tournament, bots: list[Entrant], cashier: Client) -> None:
    wanted = bots[: tournament.config.max_entrants - 1]
    await together(*(_play(tournament, bot, cashier) for bot in wanted))


async def _play(tournament: Tournament, bot: Entrant, cashier: Client) -> None:
    name, config, player = tournament.tournament_id, tournament.config, bot.player
    while True:
        try:
            if (await player.tournaments.get(name)).HasField("entry"):
                return await bot.play(await player.resume_entry(name))
            return await bot.play(await player.register(name))
        except Refusal as refusal:
            price = config.currency, config.buy_in + config.fee
            short = refusal.reason is Reason.INSUFFICIENT_FUNDS
            if short and await give_play_money(cashier.wallet, player.player_id, *price):
                continue
            if refusal.reason in WORTH_WAITING:
                await asyncio.sleep(POLL_S)
            else:  # Not raised, or one bot that is barred would stop the others.
                if refusal.reason not in (Reason.TOURNAMENT_FULL, Reason.REGISTRATION_CLOSED):
                    _log.warning("%s has stopped in %s: %s", player.player_id, name, refusal)
                return None
