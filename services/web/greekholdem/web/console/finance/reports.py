"""The ledger's reports: balances and movements, revenue, and each player's rake."""

from collections.abc import Iterable, Iterator, Sequence

from starlette.responses import Response

from greekholdem.runtime.errors import Refusal
from greekholdem.v1 import accounting_pb2 as pb
from greekholdem.v1 import books_pb2
from greekholdem.v1.accounting_pb2_grpc import AccountingServiceStub
from greekholdem.v1.books_pb2_grpc import BooksServiceStub
from greekholdem.web.console import roles
from greekholdem.web.console.cells import Money, Player, Row
from greekholdem.web.console.context import SLOW_CALL_TIMEOUT_S, StaffContext, or_refusal
from greekholdem.web.console.finance.periods import Days, today, usual_currency
from greekholdem.web.console.forms.fields import Currency, Dates
from greekholdem.web.console.listings import Listing, paged, whole
from greekholdem.web.console.pages import Page
from greekholdem.web.console.sheet import Notice, Sheet
from greekholdem.web.http.problems import status_of

# A line is one figure of the report, less those that are its parts and have lines of their own.
_BALANCES = {
    "In players' wallets": ("available",),
    "Held for withdrawals": ("held", "in_flight"),
    "In flight to or from operators": ("in_flight",),
    "At cash tables": ("at_tables", "in_tournaments"),
    "In tournaments": ("in_tournaments",),
    "In jackpots": ("jackpot",),
    "Rake and fees kept": ("rake",),
    "Owed by players": ("-owed",),
    "Total": ("total",),
}
_TRANSFERS = (
    "operator_debits",
    "-operator_credits",
    "jackpot_seeds",
    "shortfalls",
    "rakeback",
    "promotions",
)
_IN_AND_OUT = {
    "Deposits": ("deposits",),
    "Withdrawals": ("-withdrawals",),
    "Deposits reversed": ("-reversals",),
    "Adjustments": ("adjustments",),
    "From operators' wallets": ("operator_debits",),
    "To operators' wallets": ("-operator_credits",),
    "Jackpot seeds": ("jackpot_seeds",),
    "Guarantees met": ("shortfalls",),
    "Rakeback": ("rakeback",),
    "Promotions": ("promotions",),
    "The cashier's other transfers": ("transfers", *_TRANSFERS),
}
_WITHIN = {
    "Rake": ("rake", "tournament_fees"),
    "Tournament fees": ("tournament_fees",),
    "Added to jackpots": ("jackpot_drops",),
    "Paid from jackpots": ("jackpot_payouts",),
    "Tournament entries": ("entries",),
    "Prizes": ("prizes",),
    "Entries refunded": ("refunds",),
    "Put on hold": ("holds",),
    "Holds released": ("holds_released",),
    "Debts collected": ("collected",),
}
_REVENUE = {
    "rake": "Rake",
    "fees": "Tournament fees",
    "jackpot_seeds": "Less jackpot seeds",
    "shortfalls": "Less guarantees",
    "rakeback": "Less rakeback",
    "promotions": "Less promotions",
    "net_revenue": "Net revenue",
    "jackpot_drops": "Added to jackpots",
    "jackpot_payouts": "Paid from jackpots",
    "players_net": "Players' net result",
    "position": "Change in the operator's position",
}

_PLAYERS_NET = (
    "The players' net result counts rakeback and promotions as won, and a tournament entry as"
    " lost when it is paid."
)


class _OnePeriod(Days):
    last = None  # type: ignore[assignment]


class _RakePeriod(Dates):
    currency = Currency("Currency", required=True)


async def balances(context: StaffContext) -> Response:
    asked = _OnePeriod(context.request.query_params, first=today())
    request = pb.GetDayReportRequest(date=asked.first.value, time_zone=asked.time_zone.value)
    method = AccountingServiceStub(context.api.wallets).GetDayReport
    report = await or_refusal(context.call(method, request, SLOW_CALL_TIMEOUT_S))
    sheet = Sheet(f"Balances, {request.date}", filters=asked)
    if isinstance(report, Refusal):
        return await _refused(context, sheet, report)
    _say_whether_final(sheet, report.final)
    sheet.nothing = "The ledger was empty."
    sheet.listings = [each for day in report.currencies for each in _listings(day)]
    return await sheet.show(context)


def _listings(day: pb.CurrencyDay) -> Iterator[Listing]:
    currency = day.currency

    def held(label: str) -> Row:
        opening, closing = (_figure(each, *_BALANCES[label]) for each in (day.opening, day.closing))
        amounts = Money(opening, currency), Money(closing, currency)
        return label, *amounts, Money(closing - opening, currency, True)

    in_and_out = [
        ("Opening total", Money(day.opening.total, currency)),
        *(
            (label, Money(_figure(day, *names), currency, True))
            for label, names in _IN_AND_OUT.items()
        ),
        ("Closing total", Money(day.closing.total, currency)),
    ]
    within = ((label, Money(_figure(day, *names), currency)) for label, names in _WITHIN.items())
    headings = "Money", "Opening", "Closing", "Change"
    yield Listing(
        f"Held, {currency}", headings, whole(map(held, _BALANCES)), key=f"held-{currency}"
    )
    headings_of_flows = "Movement", "Amount"
    yield Listing(
        f"In and out, {currency}", headings_of_flows, whole(in_and_out), key=f"flows-{currency}"
    )
    yield Listing(
        f"Within the room, {currency}", headings_of_flows, whole(within), key=f"within-{currency}"
    )


def _figure(report: pb.CurrencyDay | pb.DayBalances, *names: str) -> int:
    own, *parts = (getattr(report, n.lstrip("-")) * (-1 if n[0] == "-" else 1) for n in names)
    return int(own - sum(parts))


async def revenue(context: StaffContext) -> Response:
    asked = Days(context.request.query_params, first=today("%Y-%m"))
    first, last, time_zone = asked.days
    request = pb.GetRevenueReportRequest(first_day=first, last_day=last, time_zone=time_zone)
    method = AccountingServiceStub(context.api.wallets).GetRevenueReport
    report = await or_refusal(context.call(method, request, SLOW_CALL_TIMEOUT_S))
    sheet = Sheet(f"Revenue, {first}{f' to {last}' * bool(last)}", filters=asked)
    if isinstance(report, Refusal):
        return await _refused(context, sheet, report)
    by_stakes: Iterable[Row] = (
        (n.operator, n.stakes, *(Money(x, n.currency) for x in (n.rake, n.fees, n.jackpot_drops)))
        for n in report.lines
        if n.stakes
    )
    headings = "Operator", "Stakes", "Rake", "Fees", "Added to jackpots"
    _say_whether_final(sheet, report.final)
    sheet.nothing = "Nothing was played or paid."
    sheet.listings = [
        *(
            _totals(currency, report.lines)
            for currency in sorted({n.currency for n in report.lines})
        ),
        Listing("By stakes", headings, whole(by_stakes), key="stakes"),
    ]
    return await sheet.show(context)


def _totals(currency: str, lines: Sequence[pb.RevenueLine]) -> Listing:
    own = [line for line in lines if line.currency == currency]
    columns = {name: [n for n in own if n.operator == name] for name in (n.operator for n in own)}
    columns = {**columns, "The room": own} if len(columns) > 1 else {"The room": own}
    rows: Iterable[Row] = (
        (label, *(Money(sum(getattr(n, name) for n in its), currency) for its in columns.values()))
        for name, label in _REVENUE.items()
    )
    return Listing(
        f"Totals, {currency}",
        ("Figure", *columns),
        whole(rows),
        key=f"totals-{currency}",
        about=_PLAYERS_NET,
    )


async def rake(context: StaffContext) -> Response:
    month = today("%Y-%m-01")
    asked = _RakePeriod(
        context.request.query_params, currency=await usual_currency(context), since=month
    )
    currency = asked.currency.value
    fetch = paged(
        context,
        BooksServiceStub(context.api.tables).ListRake,
        books_pb2.ListRakeRequest(currency=currency, **asked.period),
        lambda page: (
            (Player(p.player_id), p.hands, Money(p.rake, currency)) for p in page.players
        ),
    )
    listing = Listing("Players", ("Player", "Hands", "Rake"), fetch, "Nobody played.")
    about = "A hand's rake is shared among its players by what each put into the pot."
    return await Sheet("Rake by player", [listing], about, filters=asked).show(context)


def _say_whether_final(sheet: Sheet, final: bool) -> None:
    sheet.scope = {"Figures": "final" if final else "so far"}
    sheet.notices = [
        Notice("This period is over, and its figures will never change.", "good")
        if final
        else Notice("This period is not over. These are the ledger's figures so far.")
    ]


async def _refused(context: StaffContext, sheet: Sheet, refusal: Refusal) -> Response:
    sheet.notices = [Notice(f"{Days.in_own_words(refusal.message)}.", "bad")]
    return await sheet.show(context, status=status_of(refusal))


PAGES = [
    Page("/reports/balances", balances, roles.MONEY),
    Page("/reports/revenue", revenue, roles.MONEY),
    Page("/reports/rake", rake, roles.MONEY),
]
