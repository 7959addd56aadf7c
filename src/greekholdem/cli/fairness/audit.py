"""`greekholdem audit`: open every finished deal, replay it, and match it to the ledger."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from greekholdem.cli.fairness.audit_state import audit_state
from greekholdem.cli.fairness.verify import read_public_keys
from greekholdem.cli.options.period import Since, TableId, Until, period_ms
from greekholdem.cli.options.target import (
    PATIENCE_S,
    BearerToken,
    Data,
    DealerAddresses,
    TableAddresses,
    Target,
    TlsCa,
    WalletAddresses,
)
from greekholdem.cli.printing.output import AsJson
from greekholdem.cli.stopping import run_or_stop

if TYPE_CHECKING:
    from greekholdem.auditor import Report, Scope
    from greekholdem.auditor.state import AuditState
    from greekholdem.fairness import PublicKeys
    from greekholdem.fairness.checkpoint import Checkpoint


class _Options(NamedTuple):
    scope: "Scope"
    reason: str
    keys: "PublicKeys | None"
    earlier: "Checkpoint | None"
    sign: bool
    accept_distrusted: bool
    incremental: bool
    recheck_s: int
    quiet: bool


def _file(text: str) -> object:
    return typer.Option(metavar="FILE", dir_okay=False, help=text)


def audit(
    data: Data = None,
    table: TableId = "",
    since: Since = None,
    until: Until = None,
    checkpoint: Annotated[Path | None, _file("Check history against this checkpoint.")] = None,
    write_checkpoint: Annotated[Path | None, _file("Save a new one, if all is well.")] = None,
    key: Annotated[Path | None, _file("Trust only these keys, not the dealer's word.")] = None,
    accept_distrusted: Annotated[
        bool,
        typer.Option(
            "--accept-distrusted", help="Only count what a key signed after it was distrusted."
        ),
    ] = False,
    incremental: Annotated[
        bool,
        typer.Option("--incremental", help="Read only what is new since the last sound audit."),
    ] = False,
    recheck: Annotated[
        int,
        typer.Option(
            metavar="SECONDS",
            min=0,
            max=10**6,
            help="With --incremental: also go on reading old history again, for this long.",
        ),
    ] = 0,
    state: Annotated[Path | None, _file("Where audits remember how far they came.")] = None,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why the decks are opened, for the dealer's log.")
    ] = "routine audit",
    as_json: AsJson = False,
    table_address: TableAddresses = None,
    wallet_address: WalletAddresses = None,
    dealer_address: DealerAddresses = None,
    token: BearerToken = None,
    tls_ca: TlsCa = None,
) -> None:
    """Rebuild every finished deal, replay it, and match it to the ledger. Exits 1 on a problem."""
    from greekholdem.auditor import Scope
    from greekholdem.cli.printing.screen import say, show_audit

    scope = Scope(table, *period_ms(since, until))
    if incremental and (scope.timed or checkpoint or write_checkpoint):
        problem = "it cannot go with --since, --until, --checkpoint or --write-checkpoint"
        raise typer.BadParameter(problem, param_hint="--incremental")
    if recheck and (table or not incremental):
        raise typer.BadParameter("it needs --incremental, and no --table", param_hint="--recheck")
    keys = read_public_keys(key) if key else None
    earlier = _read_checkpoint(checkpoint) if checkpoint else None
    if write_checkpoint and not os.access(write_checkpoint.parent, os.W_OK):
        raise typer.BadParameter("its folder cannot be written", param_hint="--write-checkpoint")
    if write_checkpoint and write_checkpoint != checkpoint and write_checkpoint.exists():
        problem = "it exists, and only the file given as --checkpoint may be replaced"
        raise typer.BadParameter(problem, param_hint="--write-checkpoint")
    target = Target.of(
        data, table_address, wallet_address, dealers=dealer_address, tls_ca=tls_ca, token=token
    )
    if not target.wallets or not target.dealers:
        raise typer.BadParameter("a remote stack needs --wallet-address and --dealer-address too")
    sign = bool(write_checkpoint)
    options = _Options(
        scope, reason, keys, earlier, sign, accept_distrusted, incremental, recheck, as_json
    )
    with audit_state(state, data, target.dealers, incremental) as remembered:
        report, signed = run_or_stop(_audit(target, options, remembered))
    if as_json:
        typer.echo(json.dumps(report.figures()))
    else:
        show_audit(report, incremental)
        if recheck:
            say(f"Hands read again by the full pass: {report.rechecked:,}.")
        if report.distrusted:
            say(f"Signed by a key after it was distrusted: {report.distrusted:,}.")
    if report.problems_found:
        if write_checkpoint:
            say("No checkpoint was written.")
        raise typer.Exit(1)
    if write_checkpoint and signed:
        _write_checkpoint(write_checkpoint, signed)
        say("The checkpoint is written. Keep it where the house cannot reach it.")


async def _audit(
    target: Target, options: _Options, state: "AuditState | None"
) -> tuple["Report", "Checkpoint | None"]:
    from greekholdem.auditor import Audit, IncrementalAudit, Sources
    from greekholdem.cli.printing.screen import hand_counter, working
    from greekholdem.runtime.auth.roles import Role
    from greekholdem.runtime.errors import Reason, Refusal
    from greekholdem.runtime.rpc.channels import open_channel

    async with (
        open_channel(target.dealers, target.tls) as dealer,
        open_channel(target.tables, target.tls) as tables,
        open_channel(target.wallets, target.tls) as wallet,
    ):
        sources = Sources(dealer, tables, wallet, target.token_for(Role.AUDITOR), PATIENCE_S)
        scope, keys, accept = options.scope, options.keys, options.accept_distrusted
        memory = state and IncrementalAudit(
            sources, state, keys, table_id=scope.table_id, accept_distrusted=accept
        )
        # Signed first and checked like the earlier one, so that it pins what was audited.
        signed = await sources.checkpoint() if options.sign else None
        pins = [each for each in (options.earlier, signed) if each]
        run: Audit | IncrementalAudit = Audit(sources, scope, keys, pins, accept_distrusted=accept)
        rechecked = 0
        if memory and options.incremental:
            run = memory
            if options.recheck_s:
                with working("Reading old history again", quiet=options.quiet):
                    rechecked = await memory.recheck(options.recheck_s, options.reason)
        elif memory:
            await memory.before(scope)
        with hand_counter(await run.survey(), options.quiet, "Auditing") as progress:
            report = await run.run(options.reason, progress)
        report.rechecked = rechecked
        if memory and isinstance(run, Audit):
            memory.after(scope, run, report, had_checkpoint=bool(options.earlier))
        if scope.table_id and not run.met_any_table and not report.problems_found:
            raise Refusal(Reason.TABLE_NOT_FOUND, "no table has that id")
        return report, signed


def _read_checkpoint(path: Path) -> "Checkpoint":
    from greekholdem.receipts.checkpoint_file import MAX_CHECKPOINT_BYTES, read_checkpoint
    from greekholdem.receipts.strict_json import Unreadable

    try:
        with path.open("rb") as file:
            return read_checkpoint(file.read(MAX_CHECKPOINT_BYTES + 1))
    except OSError as error:
        problem = error.strerror
    except Unreadable as error:
        problem = str(error)
    raise typer.BadParameter(f"cannot use {str(path)!r}: {problem}", param_hint="--checkpoint")


def _write_checkpoint(path: Path, checkpoint: "Checkpoint") -> None:
    from greekholdem.receipts.checkpoint_file import write_checkpoint
    from greekholdem.stack.files import write_private

    write_private(path, write_checkpoint(checkpoint))
