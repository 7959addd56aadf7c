from greekholdem.web.console.figures import money

SHOWN = {
    "EUR": "12.34",
    "HUF": "12.34",
    "GLD": "12.34",
    "IQD": "1.234",
    "JPY": "1,234",
    "CHIPS": "1,234",
}

_IN_THE_PAGE = """async (currency) => {
  const { money, toMajor } = await import("/static/play/money/money.js");
  const { readAmount } = await import("/static/play/money/typed-amount.js");
  return [money(1234, currency), readAmount(toMajor(1234, currency), currency).readings[0]];
}"""


async def test_players_and_staff_see_the_point_in_the_same_place(page):
    await page.goto("/")
    for currency, figures in SHOWN.items():
        shown, typed = await page.evaluate(_IN_THE_PAGE, currency)
        assert (figures in shown, money(1234, currency), typed) == (True, figures, 1234), shown
