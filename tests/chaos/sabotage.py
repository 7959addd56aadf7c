"""Serves a table node with one safeguard taken out, to show that the checker notices."""

import re
import sys

from greekholdem.table import main
from greekholdem.table.adapters.postgres import commits
from greekholdem.table.adapters.postgres.log import PostgresLog
from greekholdem.table.ports import Answers


def _without_fencing() -> None:
    """The primary keys of what a commit inserts are a second fence, so they give way too."""
    fence = "AND leases.epoch = asked.epoch AND leases.seq = asked.after_seq"
    if fence not in commits._WRITE:
        raise SystemExit(f"the commit no longer says {fence!r}")
    insert_ends = r"(> after_seq|FROM passed\))(?=\n\))"
    unfenced = commits._WRITE.replace(fence, "")
    commits._WRITE = re.sub(insert_ends, r"\1 ON CONFLICT DO NOTHING", unfenced)


def _without_idempotency() -> None:
    async def find_nothing(_: object, wanted: list[object]) -> list[Answers]:
        return [Answers({}, set()) for _ in wanted]

    PostgresLog.answers = find_nothing


if __name__ == "__main__":
    {"fencing": _without_fencing, "idempotency": _without_idempotency}[sys.argv[1]]()
    main.serve()
