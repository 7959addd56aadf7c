"""A table as the lobby lists it, and which tables a template wants."""

from collections.abc import Sequence

from greekholdem.table.game.state.table import Table
from greekholdem.v1.game_pb2 import TABLE_STATUS_OPEN, TABLE_STATUS_STOPPED
from greekholdem.v1.lobby_pb2 import TableSummary, Template

HOUR_MS = 3_600_000


def summary(table: Table) -> TableSummary:
    listed = TableSummary(
        table_id=table.table_id,
        config=table.config,
        status=table.status,
        players=len(table.seats),
        free_seats=0 if table.closing else len(table.free_seats()),
        waiting=len(table.waiting_list),
    )
    if hands := table.recent_hands:
        listed.average_pot = sum(pot for pot, _ in hands) // len(hands)
        taken_ms = sum(duration_ms + table.config.hand_pause_ms for _, duration_ms in hands)
        if sum(map(table.is_ready, table.seats.values())) > 1:
            listed.hands_per_hour = HOUR_MS * len(hands) // max(taken_ms, 1)
    return listed


def has_room(table: TableSummary) -> bool:
    """A stopped site's tables count, or its templates would open more without end."""
    return table.status in (TABLE_STATUS_OPEN, TABLE_STATUS_STOPPED) and table.free_seats > 0


def follows(table: TableSummary, template: Template) -> bool:
    """One that does not keeps its terms."""
    return table.config.template_version >= template.followed_from_version


def needs_a_table(template: Template, tables: Sequence[TableSummary]) -> bool:
    return not template.retired and not any(map(has_room, tables))


def spare_tables(template: Template, tables: Sequence[TableSummary]) -> list[TableSummary]:
    """The empty ones, but for the oldest if nobody could sit down without it."""
    empty = [table for table in tables if not table.players and has_room(table)]
    needed = needs_a_table(template, [table for table in tables if table.players])
    return empty[1:] if needed else empty
