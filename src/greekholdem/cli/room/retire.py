"""`greekholdem retire`: end play at every table, as a restore from backup requires."""

import asyncio
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.target import BearerToken, Data, TableAddresses, Target, TlsCa
from greekholdem.cli.stopping import run_or_stop
from greekholdem.runtime.errors import Reason, Refusal, SetupError

if TYPE_CHECKING:
    from greekholdem.client import Client

AT_ONCE = 200
POLL_S = 0.25
PATIENCE_S = 120


def retire(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the staff log.")],
    data: Data = None,
    table_address: TableAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """After a restore: void every hand in play, close every table and cancel every tournament."""
    if not reason.strip():
        raise typer.BadParameter("it is empty", param_hint="--reason")
    target = Target.of(data, table_address, tls_ca=tls_ca, token=token)
    tables, tournaments = run_or_stop(_retire(target, reason))
    typer.echo(f"Tables retired: {tables}. Any that is open now is new.")
    if tournaments:
        typer.echo(f"Tournaments cancelled: {tournaments}.")


async def _retire(target: Target, reason: str) -> tuple[int, int]:
    from greekholdem.runtime.auth.roles import Role

    async with target.client(Role.ADMIN) as admin:
        # Neither stops the other: a fault in one must not leave the other's known cards in play.
        tables, tournaments = await asyncio.gather(
            _retire_tables(admin, reason),
            _cancel_tournaments(admin, reason),
            return_exceptions=True,
        )
    if isinstance(tables, BaseException):
        raise tables
    if isinstance(tournaments, BaseException):
        raise tournaments
    return tables, tournaments


async def _retire_tables(admin: "Client", reason: str) -> int:
    async def close(table_id: str) -> None:
        try:
            await admin.close_table(table_id, reason, retire=True)
        except Refusal as refusal:
            if refusal.reason is not Reason.TABLE_CLOSED:  # It has just been quarantined.
                raise

    async def quarantined() -> set[str]:
        return {halt.table_id async for halt in admin.oversight.halts() if halt.quarantined}

    table_ids = {table.table_id async for table in admin.tables()}
    sound = sorted(table_ids - await quarantined())
    for at in range(0, len(sound), AT_ONCE):
        await asyncio.gather(*map(close, sound[at : at + AT_ONCE]))
    for _ in range(int(PATIENCE_S / POLL_S)):
        # Templates open new tables meanwhile. Those are safe, for their cards are new too.
        if not (left := {t.table_id async for t in admin.tables()} & table_ids):
            return len(table_ids)
        if left.isdisjoint(set(sound) - await quarantined()):
            raise SetupError(
                f"tables retired: {len(table_ids - left)}; those in quarantine were not, and"
                f" need `halts pay-out`: {', '.join(sorted(left))}"
            )
        await asyncio.sleep(POLL_S)
    raise SetupError(f"{len(left)} tables are still open, such as {min(left)}; see `reconcile`")


async def _cancel_tournaments(admin: "Client", reason: str) -> int:
    from greekholdem.client.tournaments.winding_up import wind_up

    try:
        templates = await admin.tournaments.templates()
    except Refusal as refusal:
        if refusal.reason is not Reason.NOT_FOUND:
            raise
        return 0  # The nodes are of a release that has no tournaments.
    for template in templates:
        if not template.retired:
            await admin.tournaments.retire_template(template.template_id)
    cancelled: set[str] = set()
    for _ in range(int(PATIENCE_S / POLL_S)):
        if not (left := {each.tournament_id async for each in admin.tournaments.list()}):
            return len(cancelled)
        new = sorted(left - cancelled)[:AT_ONCE]  # A template may have been opening one.
        cancelled.update(new)
        cancels = (wind_up(admin.tournaments, name, reason) for name in new)
        for name, error in zip(
            new, await asyncio.gather(*cancels, return_exceptions=True), strict=True
        ):
            if error:
                raise SetupError(f"tournament {name} could not be cancelled: {error}")
        await asyncio.sleep(POLL_S)
    raise SetupError(
        f"{len(left)} tournaments have not ended, such as {min(left)}; see `halts list`"
    )
