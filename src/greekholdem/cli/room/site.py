"""`greekholdem site`, `names` and `staff-log`: what holds for every table."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.period import Since, Until, period_ms, unix_ms
from greekholdem.cli.options.table_calls import Why, as_admin, at_tables, list_as_admin
from greekholdem.cli.options.target import (
    BearerToken,
    Data,
    TableAddresses,
    Target,
    TlsCa,
    WalletAddresses,
)
from greekholdem.cli.printing.output import AsCsv, AsJson, iso_time, show_list

if TYPE_CHECKING:
    from greekholdem.v1.room_pb2 import Site

MINUTE_MS = 60_000

PlayerId = Annotated[str, typer.Argument(metavar="PLAYER", help="The player's id.")]

site = typer.Typer(
    help="Stop and restart the site, set its house rules, and revoke tokens.", no_args_is_help=True
)
names = typer.Typer(help="Read, set and erase players' display names.", no_args_is_help=True)


@site.command("show")
@at_tables
def show_site(target: Target, as_json: AsJson = False) -> None:
    """Print whether the site is stopped, and its house rules."""
    _show(as_admin(target, lambda client: client.site.get()), as_json)


@site.command()
@at_tables
def stop(target: Target, reason: Why) -> None:
    """Let every hand finish, then deal no more and sell no chips."""
    _show(as_admin(target, lambda client: client.site.stop(reason)))


@site.command()
@at_tables
def restart(target: Target, reason: Why) -> None:
    """End a stop."""
    _show(as_admin(target, lambda client: client.site.restart(reason)))


@site.command()
@at_tables
def rules(
    target: Target,
    reason: Why,
    reality_check_minutes: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=1440, help="For everyone. 0 for none.")
    ] = None,
    pre_actions: Annotated[bool | None, typer.Option(help="Allow moves ahead of turn.")] = None,
    auto_top_up: Annotated[bool | None, typer.Option(help="Allow automatic top-up.")] = None,
    max_tables: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=100, help="For a player. 0 for no limit.")
    ] = None,
    own_hands_only: Annotated[
        bool | None, typer.Option(help="Keep other players' finished hands from a player.")
    ] = None,
    unique_names: Annotated[
        bool | None, typer.Option(help="Refuse a new name that is reserved, or like another's.")
    ] = None,
    max_hosted_tables: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, max=20, help="Private tables that a player may open."),
    ] = None,
    chat: Annotated[bool | None, typer.Option(help="Let seated players chat.")] = None,
) -> None:
    """Change the house rules that are given, and keep the others."""
    given = {reality_check_minutes, pre_actions, auto_top_up, max_tables, own_hands_only}
    if given | {unique_names, max_hosted_tables, chat} == {None}:
        raise typer.BadParameter("give at least one rule")
    now = as_admin(
        target,
        lambda client: client.site.set_rules(
            reason,
            reality_check_ms=reality_check_minutes and reality_check_minutes * MINUTE_MS,
            pre_actions_off=None if pre_actions is None else not pre_actions,
            auto_top_up_off=None if auto_top_up is None else not auto_top_up,
            max_tables=max_tables,
            own_hands_only=own_hands_only,
            unique_names=unique_names,
            max_hosted_tables=max_hosted_tables,
            chat=chat,
        ),
    )
    _show(now)


@site.command()
@at_tables
def revoke_tokens(
    target: Target,
    subject: Annotated[
        str, typer.Argument(metavar="SUBJECT", help="The id of a player, staff or a program.")
    ],
    reason: Why,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only those issued before this time.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """End the tokens that a subject holds, and their open streams. New ones work."""
    from greekholdem.wire.plain import plain

    before_ms = unix_ms("--before", before)
    done = as_admin(
        target, lambda client: client.site.revoke_tokens(subject, reason, before_ms=before_ms)
    )
    which = "Player's tokens" if done.players_only else "Tokens"
    words = f"{which} that were issued before {iso_time(done.before_ms)} are revoked."
    typer.echo(json.dumps(plain(done)) if as_json else words)


@names.command("show")
@at_tables
def show_names(
    target: Target,
    players: Annotated[list[str], typer.Argument(metavar="PLAYER...", help="Players' ids.")],
    as_json: AsJson = False,
) -> None:
    """Print the names of those who have one."""
    from greekholdem.cli.printing.screen import show_rows

    found = as_admin(target, lambda client: client.names.of(players))
    if as_json:
        typer.echo(json.dumps(found))
    else:
        show_rows(("Player", "Name"), sorted(found.items()))


@names.command("set")
@at_tables
def set_name(
    target: Target,
    player: PlayerId,
    name: Annotated[str, typer.Argument(metavar="NAME", help="At most 64 characters.")],
    reason: Why,
) -> None:
    """Set a player's name. Keep it out of the reason, which cannot be erased."""
    as_admin(target, lambda client: client.names.set(name, player, reason))
    typer.echo("The name is set.")


@names.command()
@at_tables
def erase(target: Target, player: PlayerId, reason: Why) -> None:
    """Delete a player's name. Every receipt still verifies."""
    as_admin(target, lambda client: client.names.erase(player, reason))
    typer.echo("The player has no name.")


def staff_log(
    data: Data = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    table_address: TableAddresses = None,
    wallet_address: WalletAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Print what staff have changed at the tables and in the wallet, newest first."""
    period = period_ms(since, until)
    if as_json and as_csv:
        raise typer.BadParameter("give --json or --csv, not both")
    if table_address and not wallet_address:
        raise typer.BadParameter("a remote stack needs --wallet-address too")
    target = Target.of(data, table_address, wallet_address, tls_ca=tls_ca, token=token)
    found = list_as_admin(target, lambda client: client.staff_log(*period))
    rows = (
        (iso_time(a.time_ms), a.staff_id, a.action, a.target, a.reason, a.details) for a in found
    )
    headings = ("time", "staff_id", "action", "target", "reason", "details")
    show_list(found, headings, rows, as_json, as_csv)


def _show(now: "Site", as_json: bool = False) -> None:
    from greekholdem.wire.plain import plain

    checks = f"every {now.reality_check_ms / MINUTE_MS:g} min" if now.reality_check_ms else ""
    words = (
        f"The site is {'stopped' if now.stopped else 'running'}.\n"
        f"Reality checks: {checks or 'only for players who ask'}\n"
        f"Pre-actions: {'off' if now.pre_actions_off else 'on'}\n"
        f"Automatic top-up: {'off' if now.auto_top_up_off else 'on'}\n"
        f"Cash tables at once: {now.max_tables or 'any number'}\n"
        f"New names: {'must be unique' if now.unique_names else 'any'}\n"
        f"Private tables that a player may host: {now.max_hosted_tables or 'none'}\n"
        f"Chat: {'on' if now.chat else 'off'}\n"
        f"Finished hands that a player can read: {'their own' if now.own_hands_only else 'all'}"
    )
    typer.echo(json.dumps(plain(now)) if as_json else words)
