"""`greekholdem protection changes` and `replay`: keeping protections through a restore."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greekholdem.cli.options.wallet_calls import Why, at_wallet
from greekholdem.cli.printing.output import AsJson, iso_time, until, word
from greekholdem.history import printable
from greekholdem.money import money
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal, SetupError

if TYPE_CHECKING:
    from greekholdem.cli.money.protection_file import Line
    from greekholdem.client import Wallet
    from greekholdem.v1.protection_pb2 import ProtectionChange, ReplayResult

_OUTCOMES = {
    "present": "Already there",
    "missing": "Missing",
    "applied": "Replayed",
    "kept_stricter": "Left stricter",
    "failed": "Failed",
}


@at_wallet(Role.AUDITOR)
async def changes(
    wallet: "Wallet",
    after: Annotated[
        int,
        typer.Option(metavar="POSITION", min=0, max=2**63 - 1, help="The last position you have."),
    ] = 0,
    follow: Annotated[bool, typer.Option("--follow", help="Wait for new ones.")] = False,
    append_to: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Add them to this file, from where it ends."),
    ] = None,
) -> None:
    """Print every change to a player's protection once and in order, as a line of JSON."""
    from greekholdem.cli.money import protection_file

    if append_to is None:
        async with aclosing(wallet.protection.changes(after, follow=follow)) as feed:
            async for change in feed:
                typer.echo(protection_file.as_line(change))
        return
    append_to.touch(0o600)  # It names players who have excluded themselves.
    with append_to.open("a+b") as file:
        after = protection_file.resume(file) or after
        async with aclosing(wallet.protection.changes(after, follow=follow)) as feed:
            async for change in feed:
                protection_file.append(file, change)


@at_wallet(Role.ADMIN)
async def replay(
    wallet: "Wallet",
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="From `protection changes`, the oldest first."),
    ],
    reason: Why = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list the changes that the wallet lacks.")
    ] = False,
    tighten_only: Annotated[
        bool,
        typer.Option(
            "--tighten-only", help="Use what is sound of a damaged copy, and loosen nothing."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make again the changes that a restored wallet has lost, with their own end times."""
    from greekholdem.cli.printing.screen import working

    if not (reason.strip() or dry_run):
        raise typer.BadParameter("give --reason, for the staff log")
    with working("Checking the changes", as_json):
        lines, problems = await _read(wallet, files)
        if problems and not (tighten_only and lines):
            raise _unusable(problems, can_tighten=bool(lines))
        kept = [line.change for line in lines]
        results = await wallet.protection.replay(
            kept, reason, dry_run=True, tighten_only=tighten_only
        )
    if refused := _errors(lines, results):
        raise _unusable(refused, can_tighten=True)
    if not dry_run:
        missing = [at for at, result in enumerate(results) if _outcome(result) == "missing"]
        with working(f"Replaying {len(missing):,} changes", as_json):
            lost = [kept[at] for at in missing]
            made = await wallet.protection.replay(lost, reason, tighten_only=tighten_only)
        for at, result in zip(missing, made, strict=True):
            results[at] = result
    failed = _errors(lines, results)
    _show(lines, results, problems + failed, as_json)
    if failed:
        raise typer.Exit(1)


async def _read(wallet: "Wallet", files: Sequence[Path]) -> tuple[list["Line"], list[str]]:
    """A change that the files lack is no loss if the wallet has it."""
    from greekholdem.cli.money import protection_file

    lines, problems = [], []
    for file in files:
        sound, wrong = protection_file.read(file)
        lines += sound
        problems += wrong
    for gap in protection_file.gaps(lines):
        if not await _has(wallet, gap.position):
            problems.append(gap.problem)
    return lines, problems


async def _has(wallet: "Wallet", position: int) -> bool:
    try:
        async with aclosing(wallet.protection.changes(position - 1)) as feed:
            with suppress(StopAsyncIteration):
                return (await anext(feed)).position == position
    except Refusal as refusal:
        if refusal.reason is not Reason.INVALID_FIELD:  # Its feed ends before there.
            raise
    return False


def _unusable(problems: Sequence[str], can_tighten: bool) -> SetupError:
    more = f" (the first of {len(problems):,} problems)" if len(problems) > 1 else ""
    advice = " Give a whole copy, or use --tighten-only." if can_tighten else ""
    return SetupError(f"{problems[0]}{more}. Nothing was replayed.{advice}")


def _outcome(result: "ReplayResult") -> str:
    return "failed" if result.HasField("error") else word(result, "outcome")


def _errors(lines: Sequence["Line"], results: Sequence["ReplayResult"]) -> list[str]:
    both = zip(lines, results, strict=True)
    return [f"{line.where}: {r.error.message}" for line, r in both if r.HasField("error")]


def _show(
    lines: Sequence["Line"], results: Sequence["ReplayResult"], problems: list[str], as_json: bool
) -> None:
    from greekholdem.cli.printing.screen import show_rows
    from greekholdem.wire.plain import plain

    outcomes = [_outcome(result) for result in results]
    counts = dict.fromkeys(_OUTCOMES, 0) | Counter(outcomes)
    lost = [(line.change, o) for line, o in zip(lines, outcomes, strict=True) if o != "present"]
    newest_ms = max(line.change.time_ms for line in lines)
    if as_json:
        listed = [plain(change) | {"outcome": outcome} for change, outcome in lost]
        report = {"newest_ms": newest_ms, "changes": listed, "problems": problems}
        typer.echo(json.dumps(counts | report))
        return
    for problem in problems:
        typer.echo(f"Warning: {printable(problem)}", err=True)
    if lost:
        rows = (
            (iso_time(c.time_ms), c.player_id, in_words(c), _OUTCOMES.get(outcome, outcome))
            for c, outcome in lost
        )
        show_rows(("Time", "Player", "Change", "Outcome"), rows)
    typer.echo(" ".join(f"{_OUTCOMES.get(o, o)}: {n:,}." for o, n in counts.items() if n))
    typer.echo(f"The copy's newest change is from {iso_time(newest_ms)}.")


def in_words(change: "ProtectionChange") -> str:
    match change.WhichOneof("change"):
        case "time_out_until_ms":
            return f"time-out {until(change.time_out_until_ms)}"
        case "excluded_until_ms":
            return f"excluded {until(change.excluded_until_ms)}"
        case "suspended":
            return "suspended" if change.suspended else "suspension lifted"
        case "frozen":
            return "frozen" if change.frozen else "unfrozen"
        case "reality_check_ms" if change.reality_check_ms:
            return f"reality check every {change.reality_check_ms / 60_000:g} min"
        case "reality_check_ms":
            return "no reality check"
    limit = change.limit
    amount = (
        money(limit.amount, limit.currency)
        if limit.HasField("amount")
        else f"none in {limit.currency}"
    )
    return f"{word(limit, 'kind')} limit a {word(limit, 'period')}: {amount}"
