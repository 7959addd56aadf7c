"""`greekholdem operator check` and `operator secret`."""

import json
from contextlib import aclosing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.target import Data
from greekholdem.cli.printing.output import AsJson
from greekholdem.cli.stopping import run_or_stop
from greekholdem.history import printable

if TYPE_CHECKING:
    from greekholdem.wallet.operators.config import Endpoint
    from greekholdem.wallet.operators.conformance import Verdict

_FLAGS = {"wallet_url": "URL", "secrets": "--secret", "ca_file": "--tls-ca"}


def secret() -> None:
    """Print a new secret for signing calls and webhooks."""
    from greekholdem.wallet.operators.config import new_secret

    typer.echo(new_secret())


def check(
    url: Annotated[str, typer.Argument(metavar="URL", help="The wallet, without a call's name.")],
    player: Annotated[
        str, typer.Option(metavar="ID", help="A test player, who must not be playing.")
    ],
    secret: Annotated[
        str | None,
        typer.Option(
            metavar="whsec_…", help="What it verifies with.", envvar="GREEKHOLDEM_OPERATOR_SECRET"
        ),
    ] = None,
    currency: Annotated[str, typer.Option(metavar="CODE", help="The test player's.")] = "EUR",
    blocked_player: Annotated[
        str, typer.Option(metavar="ID", help="A blocked one too, who gains one minor unit.")
    ] = "",
    data: Data = None,
    tls_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Trust these certificates, not public ones.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Test an operator's wallet, and name each promise that it breaks. Exits 1 if there is one.

    It moves the test player's money, and leaves the balance as it found it.
    """
    from greekholdem.runtime.fields import check_currency, check_id

    wallet = _endpoint(url.strip(), secret, data, tls_ca)
    asked = check_id("--player", player), check_currency(currency.strip().upper())
    verdicts = run_or_stop(_run(wallet, *asked, blocked_player, quiet=as_json))
    broken = [each._asdict() for each in verdicts if each.problem]
    if as_json:
        kept = [each.promise for each in verdicts if not each.problem]
        typer.echo(json.dumps({"kept": kept, "broken": broken}))
    elif broken:
        typer.echo(f"The wallet breaks {len(broken)} of the {len(verdicts)} promises tried.")
    else:
        typer.echo(f"The wallet keeps all {len(verdicts)} promises tried.")
    if broken:
        raise typer.Exit(1)


def _endpoint(url: str, secret: str | None, data: Path | None, tls_ca: Path | None) -> "Endpoint":
    from pydantic import ValidationError

    from greekholdem.stack import RunningStack
    from greekholdem.wallet.operators.config import Endpoint

    if not (secret := RunningStack.read(data).operator_secret if data else secret):
        raise typer.BadParameter("give --secret, or the --data of a stack that has an operator")
    try:
        return Endpoint(wallet_url=url, secrets=(secret,), ca_file=tls_ca)
    except ValidationError as error:
        fault = error.errors()[0]
        raise typer.BadParameter(fault["msg"], param_hint=_FLAGS[str(fault["loc"][0])]) from None


async def _run(
    wallet: "Endpoint", player: str, currency: str, blocked: str, quiet: bool
) -> "list[Verdict]":
    from greekholdem.wallet.operators.conformance import Conformance
    from greekholdem.wallet.operators.http import Http

    verdicts = []
    async with aclosing(Http()) as http:
        async for verdict in Conformance(http, wallet, player, currency).run(blocked):
            verdicts.append(verdict)
            if not quiet:
                mark, why = ("BROKEN", f": {verdict.problem}") if verdict.problem else ("ok", "")
                typer.echo(printable(f"{mark:<8}{verdict.promise}{why}"))
    return verdicts
