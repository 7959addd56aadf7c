"""`greekholdem bots`: bots play at new tables of a running stack, and count their money."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.amounts import basis_points
from greekholdem.cli.options.target import (
    Data,
    IssuerKey,
    JwtAudience,
    JwtIssuer,
    TableAddresses,
    Target,
    TlsCa,
    WalletAddresses,
    read_issuer,
)
from greekholdem.cli.printing.output import AsJson
from greekholdem.cli.stopping import run_or_stop
from greekholdem.engine.rules import MAX_PLAYERS, MIN_PLAYERS, Structure

if TYPE_CHECKING:
    from greekholdem.client import TournamentConfig

# All the bots share one stream, which holds 10,000 players.
MAX_TABLES = 1000
MAX_ENTRANTS = 10_000

_FOR_CASH = ("tables", "players", "hands", "structure", "rake_bps", "jackpot")

Tables = Annotated[int, typer.Option(metavar="N", min=1, max=MAX_TABLES, help="How many tables.")]
Players = Annotated[
    int, typer.Option(metavar="N", min=MIN_PLAYERS, max=MAX_PLAYERS, help="Bots at each table.")
]
Hands = Annotated[int, typer.Option(metavar="N", min=1, help="Play at least this many in all.")]
Betting = Annotated[Structure, typer.Option(case_sensitive=False, help="How much may be bet.")]
RakeBps = Annotated[
    int, typer.Option(metavar="N", parser=basis_points, help="The rake; 100 is one percent.")
]
Receipts = Annotated[
    Path | None,
    typer.Option(metavar="DIR", file_okay=False, help="Save and verify every bot's receipts."),
]
TournamentFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Play the tournament in this TOML file instead.")
]
Entrants = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=MIN_PLAYERS, max=MAX_ENTRANTS, help="Bots in it. By default, max_entrants."
    ),
]


def bots(
    context: typer.Context,
    data: Data = None,
    tables: Tables = 2,
    players: Players = 6,
    hands: Hands = 100,
    structure: Betting = Structure.CLASSIC,
    rake_bps: RakeBps = 0,
    jackpot: Annotated[
        bool, typer.Option("--jackpot", help="Feed the bad-beat jackpot from the rake.")
    ] = False,
    tournament: TournamentFile = None,
    entrants: Entrants = None,
    receipts: Receipts = None,
    as_json: AsJson = False,
    table_address: TableAddresses = None,
    wallet_address: WalletAddresses = None,
    issuer_key: IssuerKey = None,
    jwt_issuer: JwtIssuer = "greekholdem-local",
    jwt_audience: JwtAudience = "greekholdem",
    tls_ca: TlsCa = None,
) -> None:
    """Open tables, let bots play, and cash out. Exits 1 if money or a receipt is wrong."""
    from greekholdem.cli.printing.screen import (
        hand_counter,
        place_counter,
        show_failed_receipts,
        show_tally,
    )
    from greekholdem.client import Jackpot
    from greekholdem.client.bots import CardRoom, Plan, Tally, play, play_tournament

    if entrants and not tournament:
        raise typer.BadParameter("it needs --tournament", param_hint="--entrants")
    config, entrants = _tournament(context, tournament, entrants) if tournament else (None, 0)
    if jackpot and not rake_bps:
        raise typer.BadParameter("the jackpot is fed from the rake: give --rake-bps too")
    terms = Jackpot(min_players=min(players, 4)) if jackpot else None
    issuer = read_issuer(issuer_key, jwt_issuer, jwt_audience) if issuer_key else None
    target = Target.of(data, table_address, wallet_address, tls_ca=tls_ca, issuer=issuer)
    if target.issuer is None or not target.wallets:
        raise typer.BadParameter("a remote stack needs --wallet-address and --issuer-key too")
    card_room = CardRoom(target.tables, target.wallets, target.issuer, target.tls)
    plan = Plan(tables, players, hands, structure.value, rake_bps, receipts, terms)
    if data is None:
        run_or_stop(_check_connection(target))
    tally: Tally
    if config:
        with place_counter(quiet=as_json) as placed:
            tally = run_or_stop(play_tournament(card_room, config, entrants, receipts, placed))
    else:
        with hand_counter(hands, quiet=as_json) as progress:
            tally = run_or_stop(play(card_room, plan, progress))
    if as_json:
        typer.echo(json.dumps(tally.figures()))
        show_failed_receipts(tally)
    else:
        show_tally(tally)
    if not tally.sound:
        raise typer.Exit(1)


def _tournament(
    context: typer.Context, file: Path, entrants: int | None
) -> tuple["TournamentConfig", int]:
    from greekholdem.cli.options.tournament_file import read_tournament

    for name in _FOR_CASH:
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            flag = "--" + name.replace("_", "-")
            raise typer.BadParameter("it is for cash tables, not --tournament", param_hint=flag)
    config = read_tournament(file, "--tournament")
    if not entrants and config.max_entrants > MAX_ENTRANTS:
        problem = f"max_entrants is over the {MAX_ENTRANTS} bots that can play: give --entrants"
        raise typer.BadParameter(problem)
    if entrants and entrants > config.max_entrants:
        problem = f"it is over the file's max_entrants of {config.max_entrants}"
        raise typer.BadParameter(problem, param_hint="--entrants")
    return config, entrants or config.max_entrants


async def _check_connection(target: Target) -> None:
    """A wrong address should fail soon, though the bots wait out an outage for minutes."""
    from greekholdem.runtime.auth.roles import Role

    async with target.client(Role.PLAYER) as client:
        await anext(client.tables(), None)
        await client.wallet.balances()
