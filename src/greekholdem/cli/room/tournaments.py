"""`greekholdem tournaments`: creating, following and ending them, and their templates."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.table_calls import Why, as_admin, at_tables, list_as_admin
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson, iso_time, show_list, show_one, word
from greekholdem.money import figure, money

if TYPE_CHECKING:
    from greekholdem.client import Client, TournamentConfig, TournamentSchedule
    from greekholdem.v1.tournament_pb2 import Tournament

PAYMENT_WAIT_S = 30
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

File = Annotated[Path, typer.Argument(metavar="FILE", help="A tournament's terms, in TOML.")]
TournamentId = Annotated[str, typer.Argument(metavar="ID", help="The tournament.")]
TemplateId = Annotated[str, typer.Argument(metavar="ID", help="The template.")]

app = typer.Typer(help="Create, list, pause and cancel tournaments.", no_args_is_help=True)
templates = typer.Typer(help="Keep a sit-and-go open, or repeat a schedule.", no_args_is_help=True)
app.add_typer(templates, name="templates")


@app.command()
@at_tables
def create(target: Target, file: File, as_json: AsJson = False) -> None:
    """Open a tournament for registration, and print its id."""
    from greekholdem.cli.options.tournament_file import read_tournament

    config = read_tournament(file)
    created = as_admin(target, lambda client: client.tournaments.create(config))
    show_one(created, as_json, created.tournament_id)


@app.command("list")
@at_tables
def list_tournaments(
    target: Target,
    ended: Annotated[bool, typer.Option("--all", help="Those that are over too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the tournaments, newest first."""
    found = list_as_admin(target, lambda client: client.tournaments.list(include_ended=ended))
    rows = (
        (
            *(t.tournament_id, t.config.name, _status(t), _start(t), _price(t.config)),
            f"{t.progress.entries}/{t.config.max_entrants}",
            money(t.progress.prize_pool, t.config.currency),
        )
        for t in found
    )
    headings = ("Tournament", "Name", "Status", "Start", "Entry", "Entries", "Prize pool")
    show_list(found, headings, rows, as_json)


@app.command()
@at_tables
def show(target: Target, tournament_id: TournamentId, as_json: AsJson = False) -> None:
    """Print a tournament, its prizes and its standings."""
    from greekholdem.cli.printing.screen import show_rows
    from greekholdem.wire.plain import plain

    found = as_admin(target, lambda client: client.tournaments.get(tournament_id))
    entries = list_as_admin(target, lambda client: client.tournaments.standings(tournament_id))
    tournament, currency = found.tournament, found.tournament.config.currency
    if as_json:
        more = {"prizes": found.prizes[:], "standings": [*map(plain, entries)]}
        typer.echo(json.dumps(plain(tournament) | more))
        return
    show_rows(("Tournament", tournament_id), _facts(tournament, found.prizes[:]).items())
    typer.echo()
    rows = (
        (
            *(e.place or e.rank or "", e.player_id, word(e, "status")),
            *(f"{e.chips:,}" if e.chips else "", e.table_id),
            money(e.prize, currency) if e.prize else "",
        )
        for e in entries
    )
    show_rows(("Place", "Player", "Status", "Chips", "Table", "Prize"), rows)


@app.command()
@at_tables
def pause(target: Target, tournament_id: TournamentId, reason: Why) -> None:
    """Let the hands in play finish, and stop the level clock."""
    as_admin(target, lambda client: client.tournaments.pause(tournament_id, reason))
    typer.echo("No table starts a new hand.")


@app.command()
@at_tables
def resume(target: Target, tournament_id: TournamentId, reason: Why) -> None:
    """End a pause."""
    as_admin(target, lambda client: client.tournaments.resume(tournament_id, reason))
    typer.echo("The pause is over.")


@app.command()
@at_tables
def cancel(
    target: Target,
    tournament_id: TournamentId,
    reason: Why,
    refund: Annotated[
        bool, typer.Option("--refund", help="Give back every buy-in and fee. Before any prize.")
    ] = False,
    pay_out: Annotated[
        bool, typer.Option("--pay-out", help="Share the prizes that are left. After the start.")
    ] = False,
) -> None:
    """Void the hands in play, and refund or pay out."""
    if refund == pay_out:
        raise typer.BadParameter("give either --refund or --pay-out")

    async def cancel_and_wait(client: "Client") -> bool:
        await client.tournaments.cancel(tournament_id, reason, "refund" if refund else "pay-out")
        with suppress(TimeoutError):
            async with asyncio.timeout(PAYMENT_WAIT_S):
                return any([t.settled async for t in client.tournaments.watch(tournament_id)])
        return False

    paid = as_admin(target, cancel_and_wait)
    typer.echo("It is cancelled, and " + ("all is paid." if paid else "is still paying."))


@templates.command("put")
@at_tables
def put_template(target: Target, template_id: TemplateId, file: File) -> None:
    """Create or replace a template. A tournament that is open keeps its terms."""
    from greekholdem.cli.options.tournament_file import read_template

    terms = read_template(file)
    as_admin(target, lambda client: client.tournaments.put_template(template_id, *terms))
    typer.echo("The template is stored.")


@templates.command("retire")
@at_tables
def retire_template(target: Target, template_id: TemplateId) -> None:
    """Open no more tournaments from a template."""
    as_admin(target, lambda client: client.tournaments.retire_template(template_id))
    typer.echo("The template is retired. Its open tournaments go on.")


@templates.command("list")
@at_tables
def list_templates(target: Target, as_json: AsJson = False) -> None:
    """Print every template."""
    found = as_admin(target, lambda client: client.tournaments.templates())
    rows = (
        (
            *(t.template_id, t.config.name, _price(t.config), _schedule(t.schedule)),
            "retired" if t.retired else "in use",
        )
        for t in found
    )
    show_list(found, ("Template", "Name", "Entry", "Start", "Status"), rows, as_json)


def _facts(tournament: "Tournament", prizes: list[int]) -> dict[str, str]:
    config, now = tournament.config, tournament.progress
    blinds, first = now.blinds, ", ".join(figure(each, config.currency) for each in prizes[:10])
    facts = {
        "Name": config.name,
        "Status": _status(tournament),
        "Cancelled because": now.cancel_reason,
        "Start": _start(tournament),
        "Game": f"{word(config, 'structure').replace('_', '-')}, {config.seats} seats",
        "Entry": f"{_price(config)}, for {config.starting_stack:,} chips",
        "Entries": f"{now.entries:,} of {config.max_entrants:,}",
        "Remaining": f"{now.remaining:,}, at {now.tables:,} tables" if now.tables else "",
        "Level": f"{now.clock.level or 1}: {blinds.small_blind:,}/{2 * blinds.small_blind:,}"
        + (f", ante {blinds.ante:,}" if blinds.ante else ""),
        "Prize pool": money(now.prize_pool, config.currency),
        "Prizes": first + (f" and {len(prizes) - 10:,} more" if prizes[10:] else ""),
    }
    return {name: fact for name, fact in facts.items() if fact}


def _status(tournament: "Tournament") -> str:
    now = tournament.progress
    notes = {
        "paused": now.paused,
        "on a break": now.clock.on_break,
        "hand-for-hand": now.hand_for_hand,
        "late registration": now.started_at_ms and now.registration_open,
    }
    if now.ended_at_ms:
        notes = {"still paying": not tournament.settled}
    return ", ".join([word(now, "status"), *(note for note, holds in notes.items() if holds)])


def _start(tournament: "Tournament") -> str:
    at_ms = tournament.progress.started_at_ms or tournament.config.starts_at_ms
    return iso_time(at_ms) if at_ms else "when full"


def _price(config: "TournamentConfig") -> str:
    return f"{figure(config.buy_in, config.currency)} + {money(config.fee, config.currency)}"


def _schedule(schedule: "TournamentSchedule") -> str:
    days = [_DAYS[day - 1] for day in schedule.weekdays]
    return " ".join([*days, *schedule.times, schedule.time_zone]) or "when full"
