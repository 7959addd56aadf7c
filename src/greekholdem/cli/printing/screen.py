"""How the commands on a stack look to people. Results go to stdout, progress to stderr."""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich import progress
from rich.console import Console
from rich.padding import Padding
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from greekholdem.client.bots import Highlight, Tally, TournamentTally
from greekholdem.client.bots.card_room import CURRENCY
from greekholdem.history import printable, tell
from greekholdem.money import figure, money
from greekholdem.v1.books_pb2 import ReconcileResponse
from greekholdem.v1.tournament_pb2 import Tournament
from greekholdem.wire.hands import played_hand

if TYPE_CHECKING:
    from greekholdem.auditor import Report

_CARD = re.compile(r"(?<=[\[ ])([2-9TJQKA])([cdhs])(?=[\] ])")
_PLACES_SHOWN = 10
_SUITS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}
_STORY_STYLES = {
    r"(?m)^(Pre-flop|Flop|Turn|River|Showdown|Result|Stacks)": "bold",
    r"[2-9TJQKA]([♦♥]|[dh](?=[\] ]))": "bold red",
    r"[2-9TJQKA]([♣♠]|[cs](?=[\] ]))": "bold",
    r"(?m)^.* folds$": "dim",
    r"all-in": "yellow",
    r"(?m)^.* wins .*$": "green",
}

_out = Console(markup=False, highlight=False, emoji=False)
# For a pipe or a file, where each row must stay on one line.
_unfolded = Console(markup=False, highlight=False, emoji=False, width=100_000)
_err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(message: str) -> None:
    _err.print(message, style="dim", soft_wrap=True)


@contextlib.contextmanager
def working(what: str, quiet: bool) -> Iterator[None]:
    with contextlib.nullcontext() if quiet else _err.status(what, spinner="line"):
        yield


@contextlib.contextmanager
def hand_counter(
    hands: int, quiet: bool, doing: str = "Playing"
) -> Iterator[Callable[[int], None]]:
    bar = progress.Progress(
        doing,
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "hands",
        progress.TimeElapsedColumn(),
        console=_err,
        refresh_per_second=5,
    )
    task = bar.add_task("", total=hands)
    with contextlib.nullcontext() if quiet else bar:
        yield lambda played: bar.update(task, completed=min(played, hands))


@contextlib.contextmanager
def place_counter(quiet: bool) -> Iterator[Callable[[Tournament], None]]:
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    bar = progress.Progress("{task.description}", *columns, console=_err, refresh_per_second=5)
    task = bar.add_task("Registered", total=None)

    def update(tournament: Tournament) -> None:
        now = tournament.progress
        if now.started_at_ms:
            out = now.entries - now.remaining
            bar.update(task, description="Finished", completed=out, total=now.entries)
        else:
            bar.update(task, completed=now.entries, total=tournament.config.max_entrants)

    with contextlib.nullcontext() if quiet else bar:
        yield update


@contextlib.contextmanager
def counting(doing: str, quiet: bool) -> Iterator[Callable[[int], None]]:
    """For work whose size is not known beforehand."""
    columns = progress.BarColumn(), "{task.completed:,.0f}", progress.TimeElapsedColumn()
    bar = progress.Progress(doing, *columns, console=_err, refresh_per_second=5, transient=True)
    task = bar.add_task("", total=None)
    with contextlib.nullcontext() if quiet else bar:
        yield lambda more: bar.advance(task, more)


def show_hand(highlight: Highlight) -> None:
    hand = played_hand(highlight.table_id, highlight.config, highlight.events, [])
    first_names = {seat: name.partition("-")[0].title() for seat, name in hand.names.items()}
    story = tell(dataclasses.replace(hand, names=first_names)).rstrip()
    if not _out.options.ascii_only:
        story = _CARD.sub(lambda card: card[1] + _SUITS[card[2]], story)
    text = Text(story)
    for pattern, style in _STORY_STYLES.items():
        text.highlight_regex(pattern, style)
    title = Text("One of the hands, as a spectator saw it")
    _out.print()
    _out.print(Panel.fit(text, title=title, title_align="left", border_style="dim"))


def show_tally(tally: Tally) -> None:
    play = {
        "Hands": f"{tally.hands:,}",
        "Actions": f"{tally.actions:,}",
        "Showdowns": f"{tally.showdowns:,}",
        "Side pots": f"{tally.side_pots:,}",
        "Split pots": f"{tally.split_pots:,}",
        "Rebuys": f"{tally.rebuys:,}",
        "Voided": f"{tally.voided:,}",
        "Longest stall": f"{tally.longest_stall_s:.2f} s",
    }
    currency, sums = CURRENCY, {"Deposited": tally.deposited}
    house = {"Rake": tally.rake} | ({"Jackpot": tally.jackpot} if tally.jackpot else {})
    if isinstance(tally, TournamentTally):
        _show_places(tally)
        currency, house = tally.currency, {"Fees": tally.fees}
        sums |= {"Added by the house": tally.shortfall} if tally.shortfall else {}
        play |= {"Re-entries": play.pop("Rebuys"), "Changes of table": f"{tally.moves:,}"}
    sums |= {"Back in wallets": tally.final_balances, **house, "Unaccounted for": tally.unaccounted}
    money = {name: figure(amount, currency) for name, amount in sums.items()}
    both = Table.grid(padding=(0, 6))
    both.add_row(_figures("Play", play), _figures(f"Money, {currency}", money))
    _out.print(Padding(both, (1, 2), expand=False))
    if tally.unaccounted:
        _verdict(False, "The bots' money does not add up.")
    else:
        _verdict(True, "Every cent that the bots deposited is accounted for.")
    if tally.receipts_failed:
        checked = _count(tally.receipts_failed + tally.receipts_verified, "receipt")
        _verdict(False, f"{tally.receipts_failed:,} of {checked} failed.")
        show_failed_receipts(tally)
    else:
        _verdict(True, f"The bots verified {_count(tally.receipts_verified, 'receipt')}.")


def _show_places(tally: TournamentTally) -> None:
    pool = money(tally.prize_pool, tally.currency)
    _out.print(f"Tournament {tally.tournament_id} had a prize pool of {pool}.")
    if tally.cancel_reason:
        _out.print(f"It was cancelled: {printable(tally.cancel_reason)}", soft_wrap=True)
    if first := tally.places[:_PLACES_SHOWN]:
        rows = ((e.place, e.player_id, money(e.prize, tally.currency)) for e in first)
        show_rows(("Place", "Player", "Prize"), rows)


def show_rows(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold", no_wrap=heading in ("Table", "Tournament"))
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    (_out if _out.is_terminal else _unfolded).print(table)


def show_failed_receipts(tally: Tally) -> None:
    for failure in tally.failures:
        _err.print(f"FAILED {printable(failure)}", soft_wrap=True)


def show_audit(report: "Report", incremental: bool = False) -> None:
    which = "new" if incremental else "finished"
    totals = {
        "Hands replayed": report.hands,
        "Seals burned": report.burned,
        "Hands voided": report.voided,
        "In play or settling": report.pending,
    }
    if report.tournaments:
        totals |= {"Tournaments": report.tournaments, "Seat draws checked": report.draws}
    figures = _figures("Audit", {name: f"{count:,}" for name, count in totals.items()})
    _out.print(Padding(figures, (1, 2), expand=False))
    if report.seats:
        seats = Table("Table", "Seat", "Burns", "Blamed", "Voids", box=None, pad_edge=False)
        for (table_id, seat), marks in sorted(report.seats.items()):
            seats.add_row(printable(table_id), *map(str, (seat, *dataclasses.astuple(marks))))
        _out.print(Padding(seats, (0, 2, 1, 2), expand=False))
    if report.problems_found:
        _verdict(False, f"The audit found {_count(report.problems_found, 'problem')}.")
        for problem in report.problems:
            _out.print(f"  {printable(problem)}", soft_wrap=True)
    elif report.hands or report.voided:
        _verdict(True, f"Every {which} hand matches its seal, the rules and the ledger.")
    else:
        _out.print(f"There was no {which} hand to audit.")
    if report.tournaments and not report.problems_found:
        _verdict(True, "Every tournament's chips, seats and places are in order.")


def show_books(books: ReconcileResponse, incremental: bool = False) -> None:
    settlement = "new settlement" if incremental else "settlement"
    checked = f"{_count(books.settlements, settlement)} at {_count(books.tables, 'table')}"
    if books.difference or books.problems:
        sizes = [money(size, code) for code, size in sorted(books.differences.items()) if code]
        by = f": they differ by {' and '.join(sizes)}" if sizes else ""
        _verdict(False, f"The books do not balance{by}.")
        for problem in books.problems:
            _out.print(f"  {printable(problem)}", soft_wrap=True)
    else:
        _verdict(True, f"The books balance: the ledger matches {checked}.")
    if books.unsettled:
        _out.print(f"Still on the way to the ledger: {_count(books.unsettled, 'settlement')}.")
    for way, sums in ("to", books.owed_to_operators), ("from", books.pending_operator_debits):
        if sums:
            amounts = " and ".join(money(amount, code) for code, amount in sorted(sums.items()))
            _out.print(f"Still on the way {way} operators' wallets: {amounts}.")


def _figures(title: str, figures: dict[str, str]) -> Table:
    table = Table(title, "", box=None, pad_edge=False)
    table.columns[1].justify = "right"
    for row in figures.items():
        table.add_row(*row)
    return table


def _verdict(good: bool, words: str) -> None:
    _out.print(words, style="bold green" if good else "bold red", soft_wrap=True)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
