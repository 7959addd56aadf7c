"""`greekholdem cases`: suspicions of cheating, and what staff do about them."""

from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.integrity.links import OnlyPlayer, show_group
from greekholdem.cli.options.table_calls import (
    MAX_NUMBER,
    TableArgument,
    Why,
    as_admin,
    as_role,
    at_both,
    at_tables,
    list_as_admin,
)
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, exact_time, iso_time, show_list, show_one, word
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role

if TYPE_CHECKING:
    from greekholdem.client import Client
    from greekholdem.v1.integrity_pb2 import Case, CaseReason, LinkGroup

Number = Annotated[int, typer.Argument(metavar="CASE", min=1, max=MAX_NUMBER, help="Its number.")]
Some = Annotated[
    list[str] | None, typer.Option("--player", metavar="ID", help="Only this one. Repeatable.")
]

app = typer.Typer(help="Review suspicions of cheating, and act on them.", no_args_is_help=True)


@app.command("list")
@at_tables
def list_cases(
    target: Target,
    player: OnlyPlayer = "",
    decided: Annotated[bool, typer.Option("--all", help="Also those with a verdict.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the open cases, the highest score first."""
    found = list_as_admin(target, lambda c: c.integrity.cases(player, include_decided=decided))
    found.sort(key=lambda case: -case.score)
    rows = (
        (
            *(case.case_id, case.score, word(case, "status"), ", ".join(case.player_ids)),
            ", ".join(dict.fromkeys(map(_signal, case.reasons))),
            iso_time(case.opened_at_ms),
        )
        for case in found
    )
    show_list(found, ("Case", "Score", "Status", "Players", "Signals", "Opened"), rows, as_json)


@app.command()
@at_tables
def show(target: Target, number: Number, as_json: AsJson = False) -> None:
    """Print a case's reasons, who lost how much, and its hands."""
    case = as_admin(target, lambda client: client.integrity.case(number))
    show_one(case, as_json, _heading(case))
    if as_json:
        return
    for reason in case.reasons:
        source = f"{reason.reported_by} reports" if reason.reported_by else _signal(reason)
        typer.echo(printable(f"  {source}: {reason.text}"))
    for loss in case.losses:
        who = f"{loss.player_id}, a suspect," if loss.suspect else loss.player_id
        typer.echo(printable(f"{who} lost {_sum(loss.amount, loss.currency)}."))
    rows = (
        (
            *(hand.table_id, hand.hand, exact_time(hand.ended_at_ms)),
            "; ".join(
                f"{player} {_sum(hand.nets[player], hand.currency)}"
                for player in case.player_ids
                if player in hand.nets
            ),
        )
        for hand in case.hands
    )
    if case.hands:
        show_list(case.hands, ("Table", "Hand", "Ended (UTC)", "Won"), rows, as_json=False)


@app.command()
@at_tables
def cards(
    target: Target,
    number: Number,
    table_id: TableArgument,
    hand: Annotated[int, typer.Argument(metavar="HAND", min=1, max=MAX_NUMBER, help="Its number.")],
    reason: Why,
    as_json: AsJson = False,
) -> None:
    """Print all hole cards in one of a case's hands. It needs the role integrity, and is logged."""
    held = as_role(
        Role.INTEGRITY, target, lambda c: c.integrity.cards(number, table_id, hand, reason)
    )
    rows = ((h.seat, h.player_id, " ".join(card.text for card in h.cards)) for h in held)
    show_list(held, ("Seat", "Player", "Cards"), rows, as_json)


@app.command()
@at_tables
def confirm(target: Target, number: Number, reason: Why, as_json: AsJson = False) -> None:
    """Record that they cheated, for good. It does nothing to the players."""
    case = as_admin(target, lambda client: client.integrity.decide(number, True, reason))
    show_one(case, as_json, _heading(case))


@app.command()
@at_tables
def dismiss(target: Target, number: Number, reason: Why, as_json: AsJson = False) -> None:
    """Record a false alarm, for good."""
    case = as_admin(target, lambda client: client.integrity.decide(number, False, reason))
    show_one(case, as_json, _heading(case))


@app.command()
@at_tables
def link(
    target: Target, number: Number, reason: Why, players: Some = None, as_json: AsJson = False
) -> None:
    """Keep a case's players from sitting together."""

    async def work(client: "Client") -> "LinkGroup":
        suspects = _chosen(await client.integrity.case(number), players)
        return await client.integrity.link(suspects, f"case {number}: {reason}")

    show_group(as_admin(target, work), as_json)


@app.command()
@at_both
def freeze(
    target: Target, number: Number, reason: Why, players: Some = None, as_json: AsJson = False
) -> None:
    """Stop a case's players from withdrawing and buying in. `protection unfreeze` undoes it."""

    async def work(client: "Client") -> None:
        frozen, why = [], f"case {number}: {reason}"
        for player_id in _chosen(await client.integrity.case(number), players):
            frozen.append(await client.wallet.protection.freeze(player_id, why))
            if not as_json:
                typer.echo(printable(f"{player_id} is frozen."))
        if as_json:
            show_list(frozen, (), (), as_json)

    as_admin(target, work)


@app.command()
@at_both
def repay(target: Target, number: Number, players: Some = None, as_json: AsJson = False) -> None:
    """Propose an adjustment for each victim of a confirmed case. Suspects must be named."""
    made = as_role(
        Role.SUPPORT, target, lambda client: client.integrity.repay(number, players or ())
    )
    rows = (
        (
            each.adjustment_id,
            each.player_id,
            money(each.amount, each.currency),
            word(each, "status"),
        )
        for each in made
    )
    show_list(made, ("Adjustment", "Player", "Amount", "Status"), rows, as_json)
    if not made and not as_json:
        typer.echo("Nobody but its suspects lost money. To repay one of them, give --player.")


def _chosen(case: "Case", players: list[str] | None) -> list[str]:
    if others := set(players or ()) - set(case.player_ids):
        problem = f"{min(others)} is not one of the players of case {case.case_id}"
        raise typer.BadParameter(problem, param_hint="--player")
    return players or list(case.player_ids)


def _heading(case: "Case") -> str:
    verdict = f" by {case.decided_by}: {case.decision}" if case.decided_by else ""
    against = f"Case {case.case_id} against {', '.join(case.player_ids)}"
    return f"{against}, score {case.score}: {word(case, 'status')}{verdict}"


def _signal(reason: "CaseReason") -> str:
    return word(reason, "signal").replace("_", " ")


def _sum(amount: int, currency: str) -> str:
    return money(amount, currency) if currency else f"{amount:,} chips"
