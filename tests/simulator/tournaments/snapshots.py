"""A director that is restored from a snapshot must equal one that is replayed from its log."""

from dataclasses import fields

from greekholdem.internal.v1.table_storage_pb2 import Snapshot
from greekholdem.table.game.state.snapshot import restore, take_snapshot
from greekholdem.table.game.state.table import Table


class Replay:
    def __init__(self, table_id, config):
        self._table = Table(table_id, config)

    def check(self, events, stored):
        """Takes one commit: its `stored` snapshot if it has one, and one of the state it leaves."""
        for event in events:
            self._table.apply(event)
            if stored and stored.seq == event.seq:
                yield from self._differences(stored)
        yield from self._differences(take_snapshot(self._table))

    def _differences(self, snapshot):
        restored = restore(self._table.table_id, Snapshot.FromString(snapshot.SerializeToString()))
        ours, theirs = _parts(self._table), _parts(restored)
        if names := [name for name in ours if ours[name] != theirs[name]]:
            yield f"snapshots: that of event {snapshot.seq} restores other {', '.join(names)}"


def _parts(table):
    """The order of its queues is free. So is who has entered, once nobody else may."""
    tournament = table.tournament
    parts = {
        each.name: getattr(whole, each.name)
        for whole in (table, tournament)
        for each in fields(whole)
        if each.compare and each.name != "tournament"
    }
    seated = [number for number, known in tournament.tables.items() if known.seats]
    return parts | {
        "table status": table.status,
        "latest": tournament.registration_open and tournament.latest,
        "idle": set(tournament.idle),
        "to_instruct": set(tournament.to_instruct),
        "sizes": (len(tournament.sizes), {n: tournament.sizes.size_of(n) for n in seated}),
    }
