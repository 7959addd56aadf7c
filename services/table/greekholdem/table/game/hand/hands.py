"""Playing a dealt hand: the engine judges, and its facts become the table's events."""

from collections.abc import Iterable, Sequence

from greekholdem import engine
from greekholdem.fairness import seal_hash
from greekholdem.receipts.record import HandRecord, RecordedSeat, record_hash
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game.format import Format
from greekholdem.table.game.hand import clocks
from greekholdem.table.game.state.records import Deal, Play
from greekholdem.table.game.state.table import Table
from greekholdem.v1 import dealing_pb2, game_pb2, table_pb2
from greekholdem.v1 import events_pb2 as ev
from greekholdem.wire.facts import ENGINE_MOVES, engine_cards, fact_to_message, ledger_key, level_of
from greekholdem.wire.seals import seal_from_proto

TIMEOUTS_BEFORE_SITTING_OUT = 2

_RAISES = (game_pb2.MOVE_BET, game_pb2.MOVE_RAISE)
_FACING_A_BET = {
    engine.Fault.CANNOT_CHECK: "cannot check: it is {call} to call",
    engine.Fault.RAISE_NOT_ALLOWED: "no raise is allowed: call {call} or fold",
}


def start(
    table: Table,
    deal: Deal,
    played_deck: int,
    unplayed_secret: bytes,
    hole_cards: Iterable[dealing_pb2.HoleCards],
) -> None:
    seats = [table.seats[sealed.seat] for sealed in deal.request.seats]
    started = ev.HandStarted(
        hand=deal.request.hand,
        button=deal.request.button,
        seats=[ev.StartingSeat(seat=s.number, player_id=s.player_id, stack=s.stack) for s in seats],
        played_deck=played_deck,
        unplayed_secret=unplayed_secret,
        config=table.config,
    )
    if deal.rules.rake_cap is not None:
        started.config.rake_cap = deal.rules.rake_cap
    table.emit(started)
    if deal.play:
        # The format has said who is dealt in, and on how few chips.
        posts = tuple(deal.request.posting_seats)
        _record(table, engine.opening(deal.play.hand, posts, short_antes=True))
        deal.play.hole_cards = list(hole_cards)


def offer_turn(
    table: Table,
    play: Play,
    due: engine.Turn,
    clock: game_pb2.Clock.ValueType = game_pb2.CLOCK_TURN,
) -> None:
    """Starts a clock: on a new turn, or on the one that is open."""
    seat = table.seats[due.seat]
    moves = [game_pb2.MOVE_FOLD, game_pb2.MOVE_CALL if due.call else game_pb2.MOVE_CHECK]
    if due.min_raise_to is not None:
        opened = any(play.hand.bets.values())
        moves.append(game_pb2.MOVE_RAISE if opened else game_pb2.MOVE_BET)
    turn = game_pb2.Turn(
        hand=table.hand,
        turn=play.turns if play.turn else play.turns + 1,
        seat=due.seat,
        moves=moves,
        call=due.call,
        min_raise_to=due.min_raise_to or 0,
        max_raise_to=due.max_raise_to or 0,
        deadline_ms=table.now_ms + clocks.length_ms(table.config, seat, clock),
        clock=clock,
        time_bank_ms=seat.time_bank_ms,
    )
    table.emit(turn)


def act(table: Table, player_id: str, request: table_pb2.ActRequest) -> None:
    if request.move not in ENGINE_MOVES:
        raise Refusal(Reason.INVALID_FIELD, "move must be fold, check, call, bet or raise")
    if request.raise_to < 0:
        raise Refusal(Reason.INVALID_AMOUNT, "raise_to cannot be negative")
    if request.raise_to and request.move not in _RAISES:
        raise Refusal(Reason.INVALID_FIELD, "raise_to goes only with a bet or a raise")
    seat, play = table.seat_of(player_id), table.play
    if not play or not play.turn or (request.hand, request.turn) != (table.hand, play.turn.turn):
        now = f"hand {table.hand}, turn {play.turn.turn} is" if play and play.turn else "none is"
        raise Refusal(
            Reason.STALE_TURN, f"hand {request.hand}, turn {request.turn} is not open: {now}"
        )
    if play.turn.seat != seat.number:
        raise Refusal(Reason.NOT_YOUR_TURN, f"seat {play.turn.seat} is to act")
    command = engine.Act(seat.number, ENGINE_MOVES[request.move], request.raise_to)
    try:
        facts = engine.unfold(play.hand, command)
    except engine.IllegalMove as illegal:
        raise _refusal(illegal, play.turn, request.raise_to, table.config.currency) from None
    _record(table, facts)


def _refusal(illegal: engine.IllegalMove, turn: game_pb2.Turn, to: int, currency: str) -> Refusal:
    """The engine counts chips, and knows no currency."""
    if illegal.fault is engine.Fault.WRONG_AMOUNT:
        verb = "bet" if game_pb2.MOVE_BET in turn.moves else "raise to"
        least, most = turn.min_raise_to, turn.max_raise_to
        wording = f"cannot {verb} {{asked}}: the amount must be "
        wording += "{min}" if least == most else "from {min} to {max}"
        amounts = {"asked": to, "min": least, "max": most}
        return Refusal.about_money(Reason.WRONG_AMOUNT, wording, currency, **amounts)
    if turn.call and (wording := _FACING_A_BET.get(illegal.fault, "")):
        return Refusal.about_money(Reason.ILLEGAL_MOVE, wording, currency, call=turn.call)
    return Refusal(Reason.ILLEGAL_MOVE, str(illegal))


def time_out(table: Table, play: Play, due: engine.Turn, connected: bool) -> None:
    seat = table.seats[due.seat]
    if clock := clocks.next_clock(table.config, play, seat, connected):
        offer_turn(table, play, due, clock)
        return
    move = engine.Move.FOLD if due.call else engine.Move.CHECK
    move_for(table, play, due, move, ev.CAUSE_TIMED_OUT)
    if seat.timeouts >= TIMEOUTS_BEFORE_SITTING_OUT and not seat.sitting_out:
        table.emit(ev.SittingOutChanged(seat=seat.number, sitting_out=True))


def move_for(
    table: Table, play: Play, due: engine.Turn, move: engine.Move, cause: ev.Cause.ValueType
) -> None:
    _record(table, engine.unfold(play.hand, engine.Act(due.seat, move)), cause=cause)


def deal_board(table: Table, play: Play, cards: Sequence[dealing_pb2.Card]) -> None:
    _record(table, engine.unfold(play.hand, engine.DealBoard(engine_cards(cards))), cards)


def show_down(table: Table, play: Play) -> None:
    live = [hole for hole in play.hole_cards if hole.seat in play.hand.live]
    holes = {hole.seat: engine_cards(hole.cards) for hole in live}
    facts = engine.unfold(play.hand, engine.Showdown(holes))
    _record(table, facts, [card for hole in live for card in hole.cards])


def void(table: Table, format: Format, hand: int) -> None:
    if not table.deal or not table.deal.play or table.hand != hand:
        raise Refusal(Reason.STALE_TURN, f"hand {hand} is not in play")
    end(table, format, table.deal, table.deal.play, voided=True)


def end(table: Table, format: Format, deal: Deal, play: Play, voided: bool = False) -> None:
    hand = play.hand
    ended = ev.HandEnded(hand=table.hand, voided=voided, first_seq=play.first_seq)
    for player in play.started.seats:
        stack = player.stack if voided else hand.stacks[player.seat]
        result = ended.results.add(
            seat=player.seat,
            player_id=player.player_id,
            sitting=table.seats[player.seat].sitting,
            net=stack - player.stack,
            stack=stack,
        )
        if not voided and (hole := hand.shown.get(player.seat)):
            category = engine.category_of(engine.greek_rank(hole, hand.board))
            result.category = game_pb2.Category.ValueType(category)
            result.best_five.extend(map(engine.card_text, engine.best_five(hole, hand.board)))
    format.settle_hand(table, hand, ended)
    ended.record_hash = record_hash(_public_record(table, deal, play, ended))
    if sum(result.net for result in ended.results) + ended.rake + ended.jackpot_drop:
        raise RuntimeError(f"hand {table.hand} of table {table.table_id} does not conserve chips")
    table.emit(ended)


def _public_record(table: Table, deal: Deal, play: Play, ended: ev.HandEnded) -> HandRecord:
    if deal.seal is None:
        raise RuntimeError(f"hand {table.hand} of table {table.table_id} has no seal")
    return HandRecord(
        table_id=table.table_id,
        hand=table.hand,
        seal_hash=seal_hash(seal_from_proto(deal.seal)),
        currency=table.config.currency,
        rules=deal.rules,
        button=play.started.button,
        seats=tuple(RecordedSeat(s.seat, s.player_id, s.stack) for s in play.started.seats),
        facts=tuple(play.facts),
        voided=ended.voided,
        ledger_key=ledger_key(table.table_id, table.config, ended.settlement),
        tournament=level_of(table.config),
    )


def _record(
    table: Table,
    facts: Iterable[engine.Fact],
    cards: Sequence[dealing_pb2.Card] = (),
    cause: ev.Cause.ValueType = ev.CAUSE_CHOSEN,
) -> None:
    salted = {engine.parse_card(card.text): card for card in cards} if cards else {}
    for fact in facts:
        table.emit(fact_to_message(fact, salted, cause), fact)
