"""The start, and the level clock. It counts only time in which the director was deciding."""

from greekholdem.table.game.state.table import Table
from greekholdem.table.game.state.tournament import Tournament
from greekholdem.table.game.state.tournament_view import level_at
from greekholdem.v1.tournament_log_pb2 import CancelBegan
from greekholdem.v1.tournament_terms_pb2 import CANCEL_PAYMENT_REFUND, LevelClock

MAX_SILENCE_MS = 3000  # A director decides twice a second, so a longer gap is an outage.
NOTE_EVERY_MS = 10_000  # A new owner goes on from the last event, and so gives back at most this.


def start_when_due(table: Table, tournament: Tournament) -> None:
    config, entries = tournament.config, len(tournament.entries)
    due = (
        table.now_ms >= config.starts_at_ms
        if config.starts_at_ms
        else entries == config.max_entrants
    )
    if not due or tournament.paused or table.site.stopped:
        return
    if entries < config.min_entrants:
        reason = f"it had {entries} of the {config.min_entrants} entries that it needed"
        table.emit_for_tournament(CancelBegan(payment=CANCEL_PAYMENT_REFUND, reason=reason))
    else:
        left_ms = tournament.levels[0].duration_ms
        clock = LevelClock(level=1, left_ms=left_ms, at_ms=table.now_ms, running=True)
        table.emit_for_tournament(clock)


def run(table: Table, tournament: Tournament, lost_since_ms: int | None, outage: bool) -> None:
    """`lost_since_ms` is set if the time since then must not count."""
    clock, now_ms = tournament.clock, table.now_ms
    stopped = outage or tournament.paused or table.site.stopped or tournament.remaining < 2
    running = tournament.running and not stopped
    if not clock.running and not running:
        return
    until_ms = now_ms if lost_since_ms is None else lost_since_ms
    left_ms = clock.left_ms - (max(0, until_ms - clock.at_ms) if clock.running else 0)
    unchanged = left_ms > 0 and running == clock.running and lost_since_ms is None
    if unchanged and now_ms - tournament.last_ms < NOTE_EVERY_MS:
        return
    number, on_break = clock.level, clock.on_break
    while left_ms <= 0:
        break_ms = 0 if on_break else level_at(tournament, number).break_ms
        number, on_break = (number, True) if break_ms else (number + 1, False)
        left_ms += break_ms or level_at(tournament, number).duration_ms
    table.emit_for_tournament(
        LevelClock(level=number, on_break=on_break, left_ms=left_ms, at_ms=now_ms, running=running)
    )
