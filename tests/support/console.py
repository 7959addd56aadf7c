"""Using the console as staff do, in a browser."""

import csv
import io

import jwt
from playwright.async_api import expect

MARKUP = "<img src=x onerror=alert(1)> Ζωή"
FORMULA = "=1+1"


async def sign_in(page, room, *roles, subject=None):
    claims = jwt.decode(room.token(roles[0], subject), options={"verify_signature": False})
    token = jwt.encode(claims | {"roles": roles}, room.issuer._key, "EdDSA")
    form, origin = {"token": token, "next": "/console/"}, room.stack.running.web_url
    await page.request.post("/sign-in", form=form, headers={"Origin": origin}, max_redirects=0)
    await page.goto("/console/search")
    return page


async def follow(page, name, within=None):
    async with page.expect_navigation():  # until it has loaded, and its buttons work
        await (within or page).get_by_role("link", name=name, exact=True).first.click()


async def press(page, words):
    async with page.expect_navigation():
        await page.get_by_role("button", name=words, exact=True).first.click()


async def fill(page, fields):
    for label, value in fields.items():
        field = page.get_by_role("main").get_by_label(label, exact=True)
        if isinstance(value, bool):
            await field.set_checked(value)
        elif await field.evaluate("field => field.tagName") == "SELECT":
            await field.select_option(value)
        else:
            await field.fill(value)


async def order(page, words, reason, within=None):
    await follow(page, words, within)
    await fill(page, {"Reason": reason})
    await press(page, words)


async def reviewed(page, words, fields, within=None):
    """Goes as far as the review, and gives it."""
    await follow(page, words, within)
    await fill(page, fields)
    await press(page, "Review")
    return panel(page, "What will change")


async def confirm(page, done):
    await press(page, "Confirm")
    await expect(page.locator("#done")).to_contain_text(done)


async def search(page, text):
    await page.get_by_role("searchbox").fill(text)
    await press(page, "Find")


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def rows(page, title, text=None):
    return panel(page, title).locator("tbody tr").filter(has_text=text)


async def downloaded(page, name):
    async with page.expect_download() as started:
        await page.get_by_role("link", name=name, exact=True).click()
    return (await (await started.value).path()).read_bytes().decode("utf-8-sig")


async def spreadsheet(page, title):
    return list(csv.DictReader(io.StringIO(await downloaded(page, f"{title} as CSV"))))
