"""Which file holds what `greekholdem audit` remembers."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from greekholdem.auditor.state import AuditState


@contextmanager
def audit_state(
    given: Path | None, data: Path | None, dealers: Sequence[str], incremental: bool
) -> Iterator["AuditState | None"]:
    """An audit that has not asked for a state does without one that cannot be opened."""
    from greekholdem.auditor.state import open_state
    from greekholdem.runtime.errors import SetupError

    with ExitStack() as exits:
        try:
            path = given or (data / "audit.sqlite" if data else _of_remote(dealers, incremental))
            state = exits.enter_context(open_state(path)) if path else None
        except SetupError as error:
            if given or incremental:
                raise typer.BadParameter(str(error), param_hint="--state") from None
            typer.echo(f"greekholdem: {error}; this audit is not remembered", err=True)
            state = None
        yield state


def _of_remote(dealers: Sequence[str], make: bool) -> Path | None:
    from greekholdem.runtime.errors import SetupError

    name = sha256(" ".join(sorted(set(dealers))).lower().encode()).hexdigest()[:16]
    try:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
        path = folder / "greekholdem" / f"audit-{name}.sqlite"
        if make:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path if make or path.exists() else None
    except (OSError, RuntimeError) as error:
        if not make:
            return None
        raise SetupError(f"there is no folder for the audit's state: {error}") from None
