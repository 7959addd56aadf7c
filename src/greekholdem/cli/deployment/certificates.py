"""`greekholdem certificates`: what the services prove themselves to each other with."""

import re
from pathlib import Path
from typing import Annotated

import typer

from greekholdem.history import printable
from greekholdem.runtime.errors import SetupError

SERVICES = ("dealer", "settlement", "table", "wallet")
MAX_DAYS = 825

_HOST = re.compile(r"(\*\.)?[A-Za-z0-9.:-]{1,253}")


def certificates(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where they are kept.")],
    public: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HOST", help="Also make one for the public ports, with this name. Repeatable."
        ),
    ] = None,
    days: Annotated[
        int, typer.Option(metavar="N", min=1, max=MAX_DAYS, help="How long they last.")
    ] = 365,
    issuer_key: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also make this key for `token`, unless it exists. FILE.pub is its public key.",
        ),
    ] = None,
) -> None:
    """Make or renew the services' TLS certificates. The first run makes their authority too."""
    from greekholdem.runtime.auth.roles import Role
    from greekholdem.runtime.auth.tokens import Issuer
    from greekholdem.runtime.tls.authority import Pair, issue, new_authority
    from greekholdem.runtime.tls.certificates import (
        CA_FILE,
        CERT_FILE,
        INTERNAL_DOMAIN,
        KEY_FILE,
        internal_name,
    )
    from greekholdem.stack.files import write_private

    for host in public or ():
        if not _HOST.fullmatch(host) or host.lower().endswith(INTERNAL_DOMAIN):
            raise typer.BadParameter(f"{host!r} is not a public host name", param_hint="--public")

    def save(name: str, pair: Pair, authority: Pair) -> None:
        (folder / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(folder / name / KEY_FILE, pair.key_pem)
        write_private(folder / name / CERT_FILE, pair.certificate_pem)
        write_private(folder / name / CA_FILE, authority.certificate_pem)
        until = pair.certificate.not_valid_after_utc
        typer.echo(f"{printable(str(folder / name))} is good until {until:%Y-%m-%d}")

    home = folder / "authority"
    # Under a new authority, renewed services would not know those that are not yet renewed.
    if any((folder / name / CERT_FILE).exists() for name in ("authority", *SERVICES)):
        if not (home / KEY_FILE).exists():
            raise SetupError(f"renewing needs the authority: put it back in {home}")
        authority = Pair.load((home / CERT_FILE).read_bytes(), (home / KEY_FILE).read_bytes())
    else:
        authority = new_authority()
        save(home.name, authority, authority)
    for service in SERVICES:
        names = [service, Role.SCANNER] if service == Role.SETTLEMENT else [service]
        save(
            service, issue(authority, [*map(internal_name, names)], days, may_call=True), authority
        )
    if public:
        save("public", issue(authority, public, days, may_call=False), authority)
    if issuer_key:
        if not issuer_key.exists():
            write_private(issuer_key, Issuer.new_key())
        write_private(Path(f"{issuer_key}.pub"), Issuer(issuer_key.read_bytes()).public_key_pem)
