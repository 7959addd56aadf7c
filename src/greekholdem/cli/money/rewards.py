"""`greekholdem rakeback` and `promotions`: what the house gives back."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from greekholdem.cli.options.amounts import basis_points, minor_units
from greekholdem.cli.options.period import TimeZone
from greekholdem.cli.options.wallet_calls import Amount, Currency, Player, Why, at_wallet
from greekholdem.cli.printing.output import AsCsv, AsJson, Sum, iso_time, show_list, show_one, word
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Wallet
    from greekholdem.v1.rewards_pb2 import RakebackPlan

Promotion = Annotated[str, typer.Argument(metavar="NAME", help="The promotion, such as welcome.")]
Key = Annotated[str, typer.Option("--key", metavar="ID", help="Such as a ticket's. It acts once.")]

rakeback = typer.Typer(help="Pay players back a part of their rake and fees.", no_args_is_help=True)
promotions = typer.Typer(help="Give players credits out of a budget.", no_args_is_help=True)


@rakeback.command()
@at_wallet(Role.FINANCE)
async def put(
    wallet: "Wallet",
    period: Annotated[Literal["day", "week", "month"], typer.Argument(case_sensitive=False)],
    reason: Why,
    default_bps: Annotated[
        int, typer.Option(metavar="N", help="Everyone else's rate.", parser=basis_points)
    ] = 0,
    tier: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=BPS", help="Such as gold=2500. May be repeated."),
    ] = None,
    time_zone: TimeZone = "UTC",
    as_json: AsJson = False,
) -> None:
    """Start rakeback, or replace its whole plan."""
    tiers: dict[str, int] = {}
    for name, equals, bps in (each.partition("=") for each in tier or ()):
        if not equals or name.strip() in tiers:
            raise typer.BadParameter("give each tier once, as in gold=2500", param_hint="--tier")
        tiers[name.strip()] = basis_points(bps)
    stored = await wallet.rewards.put_plan(
        period, reason, time_zone=time_zone.strip(), default_bps=default_bps, tiers=tiers
    )
    show_one(stored, as_json, _in_words(stored))


@rakeback.command()
@at_wallet(Role.FINANCE)
async def plan(wallet: "Wallet", as_json: AsJson = False) -> None:
    """Print the plan."""
    if found := await wallet.rewards.plan():
        show_one(found, as_json, _in_words(found))
    else:
        typer.echo("null" if as_json else "There is no rakeback.")


@rakeback.command("set")
@at_wallet(Role.FINANCE)
async def set_rate(
    wallet: "Wallet",
    player: Player,
    reason: Why,
    tier: Annotated[str | None, typer.Option(metavar="NAME", help="One of the plan's.")] = None,
    bps: Annotated[
        int | None, typer.Option(metavar="N", help="A rate of their own.", parser=basis_points)
    ] = None,
    default: Annotated[bool, typer.Option("--default", help="Back to the default.")] = False,
    as_json: AsJson = False,
) -> None:
    """Put a player in a tier, or give them a rate of their own."""
    if (tier is not None) + (bps is not None) + default != 1:
        raise typer.BadParameter("give one of --tier, --bps and --default")
    await wallet.rewards.set_rakeback(player, reason, tier=tier, bps=bps)
    now = await wallet.rewards.rakeback(player)
    show_one(now, as_json, f"{player} gets back {_percent(now.bps)}.")


@rakeback.command()
@at_wallet(Role.SUPPORT)
async def show(wallet: "Wallet", player: Player, as_json: AsJson = False) -> None:
    """Print a player's rate and payments."""
    found = await wallet.rewards.rakeback(player)
    tier = f", in the tier {found.tier}" if found.tier else ""
    show_one(found, as_json, f"{player} gets back {_percent(found.bps)}{tier}.")
    rows = (
        (
            *(iso_time(p.start_ms), iso_time(p.end_ms), p.currency, Sum(p.rake, p.currency)),
            *(Sum(p.fees, p.currency), _percent(p.bps), Sum(p.amount, p.currency)),
            "yes" if p.posted else "not yet",
        )
        for p in found.payments
    )
    if found.payments and not as_json:
        headings = ("from", "until", "currency", "rake", "fees", "rate", "amount", "paid")
        show_list(found.payments, headings, rows, as_json=False)


@promotions.command()
@at_wallet(Role.FINANCE)
async def fund(
    wallet: "Wallet",
    promotion: Promotion,
    currency: Currency,
    amount: Annotated[
        int,
        typer.Option(
            metavar="N", help="Minor units to add; negative to take back.", parser=minor_units
        ),
    ],
    reason: Why,
    key: Key,
    as_json: AsJson = False,
) -> None:
    """Add to a promotion's budget from the house's money, or take back what is left."""
    posted = await wallet.rewards.fund(promotion, currency, amount, reason, key=key)
    show_one(posted, as_json, f"The budget of {promotion} has {money(posted.left, currency)} left.")


@promotions.command()
@at_wallet(Role.SUPPORT)
async def grant(
    wallet: "Wallet",
    promotion: Promotion,
    player: Player,
    currency: Currency,
    amount: Amount,
    reason: Why,
    key: Key,
    as_json: AsJson = False,
) -> None:
    """Give a player a credit out of a promotion's budget."""
    posted = await wallet.rewards.grant(promotion, player, currency, amount, reason, key=key)
    given, left = money(amount, currency), money(posted.left, currency)
    show_one(posted, as_json, f"{player} has been given {given}. The budget has {left} left.")


@promotions.command("list")
@at_wallet(Role.FINANCE)
async def list_promotions(wallet: "Wallet", as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """Print what each promotion has given, and has left."""
    found = await wallet.rewards.promotions()
    rows = ((p.name, p.currency, Sum(p.given, p.currency), Sum(p.left, p.currency)) for p in found)
    show_list(found, ("name", "currency", "given", "left"), rows, as_json, as_csv)


def _in_words(terms: "RakebackPlan") -> str:
    rates = [f"{name} {_percent(bps)}" for name, bps in sorted(terms.tiers.items())]
    rates.append(f"{'others' if rates else 'everyone'} {_percent(terms.default_bps)}")
    when, due = f"each {word(terms, 'period')} in {terms.time_zone}", iso_time(terms.period_end_ms)
    return f"Rakeback is paid {when}, next at {due}: {', '.join(rates)}."


def _percent(bps: int) -> str:
    return f"{bps / 100:g}%"
