import asyncio
import contextlib
import json
import re
from pathlib import Path

import pytest
from prometheus_client import REGISTRY
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from greekholdem.runtime.auth.roles import Role
from greekholdem.v1.game_pb2 import MOVE_CALL, MOVE_CHECK
from greekholdem.web.gateway import commands, outbox, shared_stream, sockets
from greekholdem.web.http.listener import MAX_FRAME_BYTES
from tests.support.hands import client_for
from tests.support.room import new_id
from tests.support.stack import eventually
from tests.support.web import deployed_web, other_site

MANUAL = Path(__file__).parents[3] / "docs/web.md"


def socket_to(url, **options):
    return connect(f"{url.replace('http', 'ws')}/v1/play", proxy=None, **options)


async def farewell(url, *frames):
    """Sends the frames. Gives the reason for which the gateway hangs up, and the close code."""
    async with socket_to(url) as socket:
        heard = [{}]
        with contextlib.suppress(ConnectionClosed):
            for frame in frames:
                await socket.send(frame if isinstance(frame, str | bytes) else json.dumps(frame))
        with contextlib.suppress(ConnectionClosed):
            async for frame in socket:
                heard.append(json.loads(frame))
        reason = heard[-1].get("error", {}).get("reason", "")
        return reason.removeprefix("ERROR_REASON_"), socket.close_code


async def first_update(socket, greeting, table):
    await socket.send(json.dumps(greeting))
    await socket.recv()
    await socket.send(json.dumps({"commands": [{"id": 1, "watch": {"table_id": table.id}}]}))
    while not (updates := json.loads(await socket.recv())["updates"]):
        pass
    return updates[0]["update"]


async def test_a_player_gets_their_cards_and_a_spectator_none(url, room):
    table = await room.game()
    player = table.players[1]
    own = [card.text for card in (await table.view(player)).hole_cards.cards]
    for greeting, cards in ({"token": player.token}, own), ({}, []):
        async with socket_to(url) as socket:
            update = await first_update(socket, greeting, table)
        assert update["state"]["pot"] == "6"
        assert [card["text"] for hole in update["hole_cards"] for card in hole["cards"]] == cards


async def test_the_manuals_page_plays_a_hand_from_an_allowed_origin(web_stack, room, browser):
    table, player = await room.open_table(), await room.player()
    await table.seat(await room.player())
    script = re.search(r"```js\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    async with (
        other_site() as site,
        deployed_web(web_stack, allowed_origins=site.url) as url,
        await browser.new_context() as context,
    ):
        page = await context.new_page()
        await page.goto(site.url)
        script = script.replace("wss://poker.example.com", url.replace("http", "ws"))
        await page.evaluate(f"([token, table_id]) => {{ {script} }}", [player.token, table.id])
        while (state := await table.until(lambda s: s.turn.seat == 1 or s.hand > 1)).hand == 1:
            await table.act(MOVE_CALL if state.turn.call else MOVE_CHECK, state.turn)
    [ended] = await table.facts("hand_ended")
    assert ended.results[1].player_id == player.id
    assert any(result.category for result in ended.results)


async def test_an_origin_that_is_not_allowed_gets_no_socket(url):
    for origin in "http://localhost:1", "null":
        with pytest.raises(InvalidStatus, match="403"):
            await socket_to(url, origin=origin)


async def test_the_gateway_checks_tokens_as_the_api_does(url, room):
    lapsed = room.token(Role.PLAYER, lifetime_s=-1)
    for token in "", "nonsense", "λ\n", lapsed:
        assert await farewell(url, {"token": token}) == ("UNAUTHENTICATED", 1008)
    assert await farewell(url, {"token": room.token(Role.ADMIN)}) == ("FORBIDDEN", 1008)


async def test_a_socket_ends_with_its_token(url, room):
    token = room.token(Role.PLAYER, lifetime_s=6)
    assert await farewell(url, {"token": token}) == ("UNAUTHENTICATED", 1008)


async def test_shared_sockets_outlast_tokens_that_are_renewed_and_end_with_one_that_is_revoked(
    web_stack, room, admin, tmp_path, monkeypatch
):
    async def ask(socket, **command):
        await socket.send(json.dumps({"commands": [command]}))
        return json.loads(await socket.recv())["replies"][0]

    monkeypatch.setattr(shared_stream, "RENEWAL_INTERVAL_S", 0.1)
    ann, bob, file = await room.player(), await room.player(), tmp_path / "token"
    file.touch()
    async with deployed_web(web_stack, spectator_token_file=file) as url, socket_to(url) as anns:
        file.write_text(room.token(Role.GATEWAY, lifetime_s=5))
        await anns.send(json.dumps({"token": room.token(Role.PLAYER, ann.id, lifetime_s=5)}))
        await anns.recv()
        assert (await ask(anns, renew={"token": ann.token}))["player_id"] == ann.id
        file.write_text(room.token(Role.GATEWAY))
        longer = room.token(Role.PLAYER, bob.id, lifetime_s=7)
        assert await farewell(url, {"token": longer}) == ("UNAUTHENTICATED", 1008)

        async with client_for(web_stack, Role.CASHIER) as cashier:
            await cashier.wallet.deposit(ann.id, "EUR", 5, key=new_id())
        assert json.loads(await anns.recv())["balances"][0]["player_id"] == ann.id
        assert REGISTRY.get_sample_value("greekholdem_gateway_dedicated_streams") == 0
        await admin.site.revoke_tokens(ann.id, "a test")
        assert json.loads(await anns.recv())["error"]["reason"] == "ERROR_REASON_UNAUTHENTICATED"


async def test_a_frame_that_cannot_be_read_is_named_as_such(url, room):
    greeting = {"token": room.token(Role.PLAYER)}
    for frame in "", "[]", b"{}", "[" * 60_000, {"token": 1}, {"commands": []}:
        assert await farewell(url, frame) == ("INVALID_FIELD", 1008)
    wrong = 7, [7], [None], [{"id": -1}], [{"dance": {}}], [{"act": {"move": "\ud800"}}]
    for each in wrong:
        assert await farewell(url, greeting, {"commands": each}) == ("INVALID_FIELD", 1008)


async def test_frames_are_bounded(url, room):
    greeting = {"token": room.token(Role.PLAYER)}
    crowd = {"commands": [{}] * (commands.MAX_COMMANDS_PER_FRAME + 1)}
    assert await farewell(url, greeting, crowd) == ("INVALID_FIELD", 1008)
    assert await farewell(url, greeting, " " * (MAX_FRAME_BYTES + 1)) == ("", 1009)


async def test_a_spectator_can_only_watch_a_few_tables_from_the_present(url, room):
    table = await room.open_table()
    watch = {"table_id": table.id}
    for command in (
        {"attach": {"token": room.token(Role.PLAYER)}},
        {"sit": watch},
        {"watch": watch | {"from_seq": 1}},
    ):
        assert await farewell(url, {}, {"commands": [command]}) == ("FORBIDDEN", 1008)
    many = [{"id": n, "watch": watch} for n in range(commands.MAX_SPECTATOR_WATCHES + 1)]
    assert await farewell(url, {}, {"commands": many}) == ("LIMIT_EXCEEDED", 1008)


async def test_spectators_need_a_token_of_the_house_that_can_do_no_more(web_stack, room, tmp_path):
    async with deployed_web(web_stack) as url:
        assert await farewell(url, {}) == ("UNAUTHENTICATED", 1008)
    file = tmp_path / "token"
    file.write_text(room.token(Role.ADMIN))
    async with deployed_web(web_stack, spectator_token_file=file) as url:
        assert await farewell(url, {}) == ("UNAVAILABLE", 1013)
        file.write_text(f"{room.token(Role.GATEWAY)}\n")
        table = await room.open_table()
        async with socket_to(url) as socket:
            assert (await first_update(socket, {}, table))["state"]["table_id"] == table.id


async def test_a_silent_socket_is_dropped(web_stack, monkeypatch):
    monkeypatch.setattr(sockets, "GREETING_TIMEOUT_S", 0.01)
    async with deployed_web(web_stack) as url:
        assert await farewell(url) == ("UNAUTHENTICATED", 1008)


async def test_a_flood_of_commands_waits_and_loses_none(url, room):
    async with socket_to(url) as socket, asyncio.timeout(60):
        await socket.send(json.dumps({"token": room.token(Role.PLAYER)}))
        await socket.recv()
        for number in range(150):
            await socket.send(json.dumps({"commands": [{"id": number}]}))
        answered = []
        while len(answered) < 150:
            answered += [int(reply["id"]) for reply in json.loads(await socket.recv())["replies"]]
    assert answered == list(range(150))


async def test_a_reader_who_stops_reading_is_let_go(web_stack, room, monkeypatch):
    monkeypatch.setattr(outbox, "SEND_TIMEOUT_S", 0.05)
    monkeypatch.setattr(commands, "COMMANDS_PER_S", 10**6)
    frame = json.dumps({"commands": [{}] * commands.MAX_COMMANDS_PER_FRAME})

    def open_sockets():
        return REGISTRY.get_sample_value("greekholdem_gateway_sockets")

    async with deployed_web(web_stack) as url:
        socket = await socket_to(url, max_queue=1)
        # A gateway's, as the table node slows a player who is refused this often.
        await socket.send(json.dumps({"token": room.token(Role.GATEWAY)}))
        await socket.recv()
        assert open_sockets() == 1

        async def send_until_let_go():
            with contextlib.suppress(ConnectionClosed):
                for _ in range(20):
                    await socket.send(frame)
            return not open_sockets()

        await eventually(send_until_let_go)
        socket.transport.abort()
