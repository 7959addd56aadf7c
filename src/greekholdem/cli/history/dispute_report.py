"""A disputed hand, for people and for scripts."""

from collections.abc import Iterable, Iterator
from typing import Any

import typer

from greekholdem.cli.printing.output import exact_time, word
from greekholdem.cli.printing.screen import show_rows
from greekholdem.client import Dispute
from greekholdem.fairness import seal_hash
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.v1 import wallet_pb2
from greekholdem.wire.plain import plain
from greekholdem.wire.seals import seal_from_proto
from greekholdem.wire.timeline import told


def fields(dispute: Dispute) -> dict[str, Any]:
    return {
        "table_id": dispute.table_id,
        "hand": dispute.hand,
        "events": [plain(event) for event in dispute.events],
        "sightings": [plain(sighting) for sighting in dispute.sightings],
        "seal": plain(dispute.seal),
        "seal_hash": seal_hash(seal_from_proto(dispute.seal)).hex(),
        "postings": [plain(posting) for posting in dispute.postings],
        "problems": list(dispute.problems),
    }


def show(dispute: Dispute) -> None:
    seal = dispute.seal
    typer.echo(f"Table {dispute.table_id}, hand {dispute.hand}. Times are UTC.\n")
    for at_ms, line in told(dispute.events, dispute.sightings, names={}):
        typer.echo(f"{exact_time(at_ms)}  {printable(line)}")
    typer.echo(f"\nSeal {seal_hash(seal_from_proto(seal)).hex()}")
    typer.echo(f"Attempt {seal.attempt}, signed with key {printable(seal.key_id)}\n")
    if part := dispute.config.tournament.tournament_id:
        typer.echo(f"Tournament {printable(part)}, level {dispute.config.tournament.level}.")
        agreed = "The receipt verifies. Chips are not money, so the hand has no postings."
        typer.echo("\n".join(map(printable, dispute.problems or [agreed])))
        return
    if not dispute.postings:
        typer.echo("The hand is not settled yet, so it has no postings and no receipt.")
        return
    show_rows(("Transaction", "Posted", "Account", "Amount"), _legs(dispute.postings))
    agreed = "The receipt verifies, and the ledger agrees with the hand."
    typer.echo("\n" + "\n".join(map(printable, dispute.problems or [agreed])))


def _legs(postings: Iterable[wallet_pb2.Transaction]) -> Iterator[tuple[object, ...]]:
    for posted in postings:
        for leg in posted.legs:
            account = leg.account
            whose = account.player_id or account.owner or account.pool
            name = f"{word(account, 'kind')} {whose}".strip()
            amount = money(leg.amount, account.currency, signed=True)
            yield posted.transaction_id, exact_time(posted.time_ms), name, amount
