"""`greekholdem keys`: make, rotate and publish the dealer's keys."""

from pathlib import Path
from typing import Annotated

import typer

from greekholdem.history import printable

MAX_DELAY_S = 30 * 24 * 3600

app = typer.Typer(help="Make, rotate and publish the dealer's keys.")

Data = Annotated[Path | None, typer.Option(metavar="DIR", help="A local stack's folder.")]
KeysDir = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The dealer's key folder. GREEKHOLDEM_KEYS_DIR if neither is given."
    ),
]


@app.command()
def init(data: Data = None, keys_dir: KeysDir = None) -> None:
    """Make the first keys, unless there are some. Prints the public key file's path."""
    from greekholdem.dealer.keys import ensure_keys

    typer.echo(printable(str(ensure_keys(_folder(data, keys_dir), local=bool(data)))))


@app.command()
def rotate(
    data: Data = None,
    keys_dir: KeysDir = None,
    after: Annotated[
        int,
        typer.Option(
            metavar="SECONDS",
            min=0,
            max=MAX_DELAY_S,
            help="Wait this long before using them, so that every dealer and player has a copy.",
        ),
    ] = 0,
) -> None:
    """Add new signing and encryption keys. Play goes on, and old receipts still verify."""
    from greekholdem.dealer.keys import PUBLIC_FILE, rotate_keys

    folder = _folder(data, keys_dir)
    name = rotate_keys(folder, after).name
    typer.echo(f"Dealers use key {name} {f'in {after} s' if after else 'from now on'}.")
    typer.echo(f"Back up the folder, and publish {printable(str(folder / PUBLIC_FILE))} again.")


@app.command()
def public(data: Data = None, keys_dir: KeysDir = None) -> None:
    """Print every public key, old and new: the file that `verify --key` reads."""
    from greekholdem.dealer.keys import public_keys, read_generations

    typer.echo(public_keys(read_generations(_folder(data, keys_dir))).to_pem(), nl=False)


def _folder(data: Path | None, keys_dir: Path | None) -> Path:
    from greekholdem.runtime.environment import variable
    from greekholdem.stack.folder import DataFolder

    if data and not keys_dir:
        return DataFolder(data).dealer_keys
    folder = keys_dir or variable("GREEKHOLDEM_KEYS_DIR")
    if data or not folder:
        raise typer.BadParameter("give either --data DIR or --keys-dir DIR")
    return Path(folder).expanduser()
