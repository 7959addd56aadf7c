"""`greekholdem verify`: check receipts offline."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from greekholdem.cli.options.period import period_ms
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
    held_since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="When you got these files. A key that is distrusted only from later still counts.",
        ),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="One line of JSON for each receipt.")
    ] = False,
) -> None:
    """Check hand receipts, with no server. Exits 1 if any fails."""
    keys = read_public_keys(key)
    try:
        held_since_ms = period_ms(held_since, None)[0] or None
    except typer.BadParameter as error:
        raise typer.BadParameter(error.message, param_hint="--held-since") from None
    failed = False
    for path in _files(receipts):
        result = _judge(Path(path), keys, held_since_ms)
        failed |= not result["ok"]
        typer.echo(json.dumps({"file": path, **result}) if as_json else _in_words(path, result))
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
        # A folder with no receipt stands for itself and fails: an empty run must not pass.
        yield from sorted(map(str, Path(path).glob("*.json"))) or [path]


def _judge(path: Path, keys: "PublicKeys", held_since_ms: int | None) -> dict[str, Any]:
    from greekholdem.receipts import verifier
    from greekholdem.receipts.checks import CheckFailed
    from greekholdem.receipts.distrust import KeyDistrusted
    from greekholdem.receipts.reader import MAX_RECEIPT_BYTES, read_receipt
    from greekholdem.receipts.strict_json import Unreadable

    try:
        receipt = read_receipt(_start_of(path, MAX_RECEIPT_BYTES))
        verdict = verifier.verify(receipt, keys, held_since_ms)
    except IsADirectoryError:
        return _failure("unreadable", "it is a folder with no *.json file")
    except OSError as error:
        return _failure("unreadable", error.strerror)
    except Unreadable as error:
        return _failure("unreadable", str(error))
    except KeyDistrusted as failure:
        return _failure("distrusted", failure.message)
    except CheckFailed as failure:
        return _failure("rejected", failure.message) | {"check": failure.check}
    return {
        "ok": True,
        "verdict": verdict,
        "table_id": receipt.record.table_id,
        "hand": receipt.record.hand,
        "burned": len(receipt.proof.burned),
        "voided": receipt.record.voided,
        **(asdict(receipt.record.tournament) if receipt.record.tournament else {}),
    }


def _failure(verdict: str, error: str | None) -> dict[str, Any]:
    return {"ok": False, "verdict": verdict, "error": error}


def _in_words(path: str, result: dict[str, Any]) -> str:
    verdict = result["verdict"]
    if not result["ok"]:
        kind = f"{result['check']} check" if "check" in result else verdict
        return f"FAILED {printable(path)} {kind}: {result['error']}"
    notes = [f"{verdict}: {_MEANINGS[verdict]}"]
    if "tournament_id" in result:
        tournament = printable(result["tournament_id"])
        notes.append(f"tournament {tournament}, level {result['level']}, in chips")
    if burns := result["burned"]:
        notes.append(f"{burns} earlier {'seal was' if burns == 1 else 'seals were'} burned")
    if result["voided"]:
        notes.append("the hand was voided")
    return f"ok {printable(path)} {'; '.join(notes)}"


def _start_of(path: Path, max_bytes: int) -> bytes:
    """One byte more than is allowed, so that a huge file is known as such but never read."""
    with path.open("rb") as file:
        return file.read(max_bytes + 1)
