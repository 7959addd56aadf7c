"""`greekholdem verify`: check receipts offline."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.history import printable

if TYPE_CHECKING:
    from greekholdem.fairness import PublicKeys

MAX_KEY_FILE_BYTES = 1 << 20

_MEANINGS = {
    "fair": "the witnessed nonce took part in the cut",
    "consistent": "no witness shows that the seal came before the nonces",
}


def verify(
    receipts: Annotated[
        list[str],
        typer.Argument(metavar="RECEIPT...", help="Receipt files, or folders of *.json."),
    ],
    key: Annotated[Path, typer.Option(metavar="FILE", help="The dealer's public keys.")],
) -> None:
    """Check hand receipts, with no server. Exits 1 if any fails."""
    keys = read_public_keys(key)
    failed = False
    for path in _files(receipts):
        passed, words = _judge(Path(path), keys)
        failed |= not passed
        typer.echo(f"{'ok' if passed else 'FAILED'} {printable(path)} {words}")
    if failed:
        raise typer.Exit(1)


def read_public_keys(path: Path) -> "PublicKeys":
    from greekholdem.fairness import PublicKeys
    from greekholdem.receipts.strict_json import decode

    try:
        data = _start_of(path, MAX_KEY_FILE_BYTES)
        if len(data) > MAX_KEY_FILE_BYTES:
            raise ValueError("it is too large to be a key file")
        return PublicKeys.from_pem(decode(data))
    except OSError as error:
        problem = error.strerror
    except ValueError as error:
        problem = str(error)
    raise typer.BadParameter(f"cannot use {printable(str(path))}: {problem}", param_hint="--key")


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        # A folder with no receipt stands for itself and fails, lest an empty run look like a pass.
        yield from sorted(map(str, Path(path).glob("*.json"))) or [path]


def _judge(path: Path, keys: "PublicKeys") -> tuple[bool, str]:
    from greekholdem.receipts import verifier
    from greekholdem.receipts.checks import CheckFailed
    from greekholdem.receipts.reader import MAX_RECEIPT_BYTES, read_receipt
    from greekholdem.receipts.strict_json import Unreadable

    try:
        receipt = read_receipt(_start_of(path, MAX_RECEIPT_BYTES))
        verdict = verifier.verify(receipt, keys)
    except IsADirectoryError:
        return False, "unreadable: it is a folder with no *.json file"
    except OSError as error:
        return False, f"unreadable: {error.strerror}"
    except Unreadable as error:
        return False, f"unreadable: {error}"
    except CheckFailed as failure:
        return False, str(failure)

    notes = [f"{verdict}: {_MEANINGS[verdict]}"]
    if burns := len(receipt.proof.burned):
        notes.append(f"{burns} earlier {'seal was' if burns == 1 else 'seals were'} burned")
    if receipt.record.voided:
        notes.append("the hand was voided")
    return True, "; ".join(notes)


def _start_of(path: Path, max_bytes: int) -> bytes:
    """One byte more than is allowed, so that a huge file is known as such but never read."""
    with path.open("rb") as file:
        return file.read(max_bytes + 1)
