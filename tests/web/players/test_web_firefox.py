"""The main play in Firefox. The browser has seat 2, and the test moves for seat 1."""

from greekholdem.v1 import game_pb2 as game
from tests.support.firefox import ENTER, TAB, firefox
from tests.support.web import deal_no_more


async def test_a_player_buys_in_plays_to_a_showdown_verifies_it_and_leaves(url, room, tmp_path):
    table = await room.open_table(small_blind=50, structure=game.STRUCTURE_NO_LIMIT)
    await table.seat(await room.player(), 5000)
    player = await room.player()
    async with firefox(tmp_path) as page:
        await page.goto(f"{url}/sign-in")
        await page.click("[name=token]")
        await page.type(player.token + ENTER)
        await page.see("#sign-out")
        await page.goto(f"{url}/tables/{table.id}")
        await page.click("#next-step button", "Take a seat")
        await page.see("dialog[open] .typed")
        await page.type(f"{TAB}42,5")
        await page.see("dialog[open] .primary", "Buy in for €42.50")
        await page.type(ENTER)
        await table.turn()
        await deal_no_more(table)

        while (state := await table.until(lambda now: now.turn.seat or not now.pot)).pot:
            turn = state.turn
            if turn.seat == 1:
                await table.act(game.MOVE_CALL if turn.call else game.MOVE_CHECK, turn)
            else:
                await page.click("#moves fieldset:enabled :is(.MOVE_CALL, .MOVE_CHECK)")
                await table.until(lambda now, turn=turn: now.turn.turn != turn.turn)

        await page.see("#hands .badge", "Verified fair")
        [ended] = await table.facts("hand_ended")
        await page.see(".mine .chips", f"€{42.5 + ended.results[1].net / 100:.2f}")
        await page.click("#sitting button", "Leave")
        await page.see(".purse b", f"€{100 + ended.results[1].net / 100:.2f}")
