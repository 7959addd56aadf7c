"""A player's account, their past hands, and checking a receipt."""

import re

from playwright.async_api import expect

from greekholdem.client import Client
from greekholdem.fairness import PublicKeys, Signer
from greekholdem.runtime.auth.roles import Role
from greekholdem.table.adapters.postgres.cases import MAX_REPORTS_A_DAY
from greekholdem.v1.game_pb2 import MOVE_FOLD, MOVE_RAISE
from tests.support.hands import client_for
from tests.support.web import button, deal_no_more, heads_up, open_as


async def downloaded(page, control):
    async with page.expect_download() as download:
        await control.click()
    return await (await download.value).path()


async def test_a_player_sets_their_name_and_limits_and_takes_a_break(web_stack, room, page):
    table, player, _ = await heads_up(room, buy_in=2000)
    await open_as(page, player, "/account")
    for name in "Ελέ\N{ZERO WIDTH SPACE}νη", "\N{HANGUL FILLER}", "\N{BRAILLE PATTERN BLANK}":
        await page.get_by_label("Name").fill(name)
        await button(page, "Save the name").click()
        await page.locator("#notices").get_by_text("has an invisible character").click()
    await page.get_by_label("Name").fill("<i>Ελένη</i>")
    await button(page, "Save the name").click()
    await expect(page.locator("#own-name")).to_have_text("<i>Ελένη</i>")
    await expect(page.locator("#money dl > div")).to_have_text(
        ["In your wallet€80.00", "At tables€20.00"]
    )
    await expect(page.locator("#money tbody tr")).to_contain_text(
        ["Buy-in-€20.00€80.00", "Deposit+€100.00€100.00"]
    )

    await page.get_by_label("Limit on").select_option("Losses")
    for typed, line in (
        ("25,5", "Losses, 24 hours: €25.50. Used: €20.00."),
        ("90", "Losses, 24 hours: €25.50. Used: €20.00. It rises to €90.00 on"),
    ):
        await page.get_by_role("spinbutton").fill(typed)
        await button(page, "Set a limit of").click()
        await expect(page.locator("#limits")).to_contain_text(line)
    await button(page, "Remove").click()
    await expect(page.locator("#limits")).to_contain_text("It ends on")
    await page.get_by_label("Remind me every").select_option("30 minutes")
    async with page.expect_response("**/reality-check"):
        await button(page, "Save the reminder").click()

    await page.goto(f"/tables/{table.id}")
    await expect(page.locator("#own-name")).to_have_text("<i>Ελένη</i>")
    await button(page, "Add chips").click()
    await expect(page.get_by_role("dialog")).to_contain_text("limit of €25.50 leaves you €5.50")
    async with client_for(web_stack, Role.PLAYER, player.id) as client:
        await client.wallet.protection.set_limit("loss", "week", "EUR", 2100)
    await button(page, "Add €5.50").click()
    await expect(page.get_by_role("alert")).to_contain_text("limit of €21.00 leaves you €1.00")

    await page.goto("/account")
    await expect(page.get_by_label("Remind me every")).to_have_value("1800000")
    await button(page, "Exclude myself").click()
    await button(page, "Cancel").click()
    await button(page, "Take a time-out").click()
    await expect(page.get_by_role("dialog")).to_contain_text("for 1 hour.Nobody can shorten")
    await expect(page.get_by_role("dialog")).to_contain_text("that has not started is refunded")
    await expect(page.get_by_role("dialog")).to_contain_text("that entry is not returned")
    await button(page, "Start my time-out").click()
    await expect(page.locator("#bar .notice")).to_be_in_viewport()
    await expect(page.locator("#bar")).to_have_text(re.compile("^You are on a time-out until"))
    await page.locator("#exclusion select").select_option("")
    await button(page, "Exclude myself").click()
    await button(page, "Start my exclusion").click()
    await expect(page.locator("#bar")).to_contain_text("self-excluded for good")
    async with client_for(web_stack, Role.PLAYER, player.id) as client:
        assert (await client.wallet.protection.get()).barred


async def test_a_hand_from_another_device_is_listed_replayed_and_verified(room, page, tmp_path):
    table, player, _ = await heads_up(room, name="Lido")
    hole = (await table.view(player)).hole_cards.cards
    await deal_no_more(table)
    await table.act(MOVE_RAISE, raise_to=300)
    await table.check_down()
    [ended] = await table.facts("hand_ended")
    [own] = [each for each in ended.results if each.player_id == player.id]
    net = {300: "+€3.00", -300: "-€3.00", 0: "€0.00"}[own.net]

    await open_as(page, player, "/hands")
    await expect(page.locator("#history .number")).to_have_text(net)
    await expect(page.locator("#history .card")).to_have_count(7)
    await page.get_by_role("link", name="Lido · Hand 1").click()
    await expect(page.locator("#verdict .badge")).to_have_text("Consistent")
    ranks = [card.text[0].replace("T", "10") for card in hole]
    await expect(page.locator(".mine .card b")).to_have_text(ranks)
    await expect(page.locator("#felt .back")).to_have_count(2)
    for _ in range(3):
        await page.keyboard.press("ArrowRight")
    await expect(page.locator("#step")).to_contain_text("raises to €3.00")
    await expect(page.locator(".pots")).to_have_text("Pot €4.00")
    await page.locator("#step-last").click()
    await expect(page.locator(".mine .chips")).to_have_text(f"€{own.stack / 100:.2f}")
    await expect(page.locator(".slot.plays")).to_have_count(3)
    receipt = await downloaded(page, button(page, "Download the receipt"))

    await page.goto("/verify")
    keys = await downloaded(page, page.get_by_role("link", name="Download the keys"))
    (others := tmp_path / "others.pem").write_text(
        PublicKeys([Signer(bytes(32)).public_key]).to_pem()
    )
    await page.locator("[name=receipt]").set_input_files(receipt)
    for file, verdict, explained in (
        (keys, "Consistent", "cannot prove that the house did not choose the deal"),
        (others, "Key missing", "do not include the one that this receipt names"),
        (receipt, "Not checked", "the key file holds no public key"),
    ):
        await page.locator("[name=keys]").set_input_files(file)
        await button(page, "Verify").click()
        await expect(page.locator("#verdict .badge")).to_have_text(verdict)
        for words in f"Hand 1 at table \u2068{table.id}", net, explained:
            await expect(page.locator("#verdict")).to_contain_text(words)

    (false := tmp_path / "false.json").write_text(
        receipt.read_text().replace('"stack": 5000', '"stack": 5001')
    )
    await page.goto("/verify?lang=el")
    await page.locator("[name=receipt]").set_input_files(false)
    await page.locator("#files button").click()
    await expect(page.locator("#verdict p").last).to_have_text(
        re.compile("^[^a-z]*υπέγραψε[^a-z]*$")
    )


async def test_a_player_reports_a_hand_that_they_played_and_is_told_of_the_limit(room, admin, page):
    table, player, other = await heads_up(room)
    await deal_no_more(table)
    await table.act(MOVE_FOLD)
    await open_as(page, player, f"/hands/{table.id}/1")

    async def report(text):
        await button(page, "Report this hand").click()
        await page.get_by_label("What did you notice?").fill(text)
        await button(page, "Send the report").click()

    await report("he knew my cards")
    await expect(page.locator("#notices")).to_contain_text("Your report has been sent")
    (case,) = [each async for each in admin.integrity.cases(other.id)]
    assert [(r.reported_by, r.text) for r in case.reasons] == [(player.id, "he knew my cards")]

    async with Client(tables=room.stack.running.table_addresses, token=player.token) as client:
        for _ in range(MAX_REPORTS_A_DAY - 1):
            await client.integrity.report(table.id, 1, "and there is more")
    await page.reload()
    await report("and again")
    await expect(page.locator("#notices")).to_contain_text("as many hands as one may in a day")
