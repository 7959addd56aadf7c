"""`greekholdem token`: a token that the local stack accepts."""

from pathlib import Path
from typing import Annotated

import typer

from greekholdem.runtime.auth import Role
from greekholdem.runtime.errors import Refusal
from greekholdem.runtime.fields import check_id
from greekholdem.stack.folder import DataFolder

DEFAULT_LIFETIME_S = 24 * 3600
MAX_LIFETIME_S = 366 * 24 * 3600


def token(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The stack's folder.")],
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What the bearer may do.")],
    subject: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Who the bearer is. The role's name by default."),
    ] = None,
    lifetime: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, max=MAX_LIFETIME_S, help="How long it lasts.")
    ] = DEFAULT_LIFETIME_S,
) -> None:
    """Print a token for a local stack, running or stopped."""
    try:
        bearer = check_id("the subject", role.value if subject is None else subject)
    except Refusal as refusal:
        raise typer.BadParameter(refusal.message, param_hint="--subject") from None
    typer.echo(DataFolder(data).issuer().token(bearer, role, lifetime_s=lifetime))
