"""`greekholdem tournaments verify`: check a finished tournament's seat draws."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.fairness.verify import read_public_keys
from greekholdem.cli.options.table_calls import as_admin, at_tables
from greekholdem.cli.options.target import Target
from greekholdem.cli.printing.output import AsJson

if TYPE_CHECKING:
    from greekholdem.client import Client
    from greekholdem.client.tournaments.draws import VerifiedDraws


@at_tables
def verify_tournament(
    target: Target,
    tournament_id: Annotated[str, typer.Argument(metavar="ID", help="The tournament.")],
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Trust only these keys, not the house's.")
    ] = None,
    commitment: Annotated[
        str | None, typer.Option(metavar="HEX", help="The one that you saw before the start.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a finished tournament's seat draws again from its seed. Exits 1 if any check fails."""
    from greekholdem.client import CheckFailed, verify_draws

    keys = read_public_keys(key) if key else None
    seen = None if commitment is None else _read_commitment(commitment)

    async def verify(client: "Client") -> "VerifiedDraws":
        trusted = keys or await client.history.dealer_keys()
        return await verify_draws(client.tournaments, tournament_id, trusted, commitment=seen)

    try:
        found = as_admin(target, verify)
    except CheckFailed as failure:
        fields = {"ok": False, "check": failure.check, "error": failure.message}
        typer.echo(json.dumps(fields) if as_json else f"FAILED {failure}")
        raise typer.Exit(1) from None
    if as_json:
        typer.echo(
            json.dumps({"ok": True, **found._asdict(), "commitment": found.commitment.hex()})
        )
        return
    typer.echo(f"ok Seat draws: {found.draws:,}. Entries: {found.entries:,}.")
    if found.swaps:
        typer.echo(f"Drawn seats that the house swapped, to part linked players: {found.swaps:,}.")
    if not seen:
        typer.echo(f"The commitment that you saw before the start must be {found.commitment.hex()}")


def _read_commitment(text: str) -> bytes:
    from greekholdem.fairness import HASH_BYTES

    try:
        if len(read := bytes.fromhex(text)) == HASH_BYTES:
            return read
    except ValueError:
        pass
    raise typer.BadParameter(f"it must be {2 * HASH_BYTES} hex digits", param_hint="--commitment")
