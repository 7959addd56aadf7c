"""What a table does by itself, and what it then waits for.

    players -> pause -> SEAL -> reveals -> CUT -> action, BOARD, action ... -> hand ends
                          ^         |
                          +-- BURN -+          (capitals are steps of the dealer's)

What a table waits for follows from its state alone, so a recovered table picks up where it was.
"""

from greekholdem import engine
from greekholdem.internal.v1 import dealer_pb2
from greekholdem.receipts.record import rules_hash
from greekholdem.table.game.format import Draw, Format
from greekholdem.table.game.hand import dealing, hands, pre_actions, showing
from greekholdem.table.game.state.records import Deal, Play
from greekholdem.table.game.state.table import Table
from greekholdem.table.game.waits import Need, Wait
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2


def advance(table: Table, format: Format) -> Wait | None:
    """Moves the table on as far as it can go alone. None means that it is between hands.

    The caller may take a snapshot or hand the table over at that point, or else `deal_next`.
    """
    deal, wait = table.deal, None
    if deal and deal.play:
        wait = _advance_play(table, format, deal, deal.play)
    elif deal:
        wait = _advance_deal(table, deal)
    format.arrange_seats(table)
    return wait


def deal_next(table: Table, format: Format, draw: Draw) -> Wait:
    """Between hands. Sealing starts halfway through the pause, so the cut costs no extra time."""
    pause_ms = max(format.prepare_hand(table), table.config.hand_pause_ms // 2)
    if table.status == game_pb2.TABLE_STATUS_OPEN:
        if pause_ms and table.now_ms < table.hand_ended_ms + pause_ms:
            return Wait(Need.PAUSE, table.deal_seq, table.hand_ended_ms + pause_ms)
        if lineup := format.lineup(table, draw):
            dealing.request_seal(table, lineup)
    return Wait(Need.DEALER if table.deal else Need.PLAYERS, table.deal_seq)


def _advance_deal(table: Table, deal: Deal) -> Wait:
    if deal.seal and not deal.closed:
        if dealing.missing_nonces(deal):
            return Wait(Need.REVEALS, table.deal_seq, clock_ms=table.config.reveal_timeout_ms)
        dealing.close_reveals(table, deal)
    deal_at_ms = table.hand_ended_ms + table.config.hand_pause_ms
    cut_is_next = deal.closed and not deal.closed.missing_seats
    if cut_is_next and table.config.hand_pause_ms and table.now_ms < deal_at_ms:
        return Wait(Need.PAUSE, table.deal_seq, deal_at_ms)
    return Wait(Need.DEALER, table.deal_seq)


def _advance_play(table: Table, format: Format, deal: Deal, play: Play) -> Wait | None:
    if table.status == game_pb2.TABLE_STATUS_RETIRING and play.hand.due:
        hands.end(table, format, deal, play, voided=True)
        return None
    while True:
        match due := play.hand.due:
            case engine.Turn():
                if format.folds_at_once(table.seats[due.seat]):
                    hands.move_for(table, play, due, engine.Move.FOLD, ev.CAUSE_LEAVING)
                elif table.pre_actions and (move := pre_actions.chosen_move(table, play, due)):
                    hands.move_for(table, play, due, move, ev.CAUSE_CHOSEN)
                else:
                    if not play.turn:
                        hands.offer_turn(table, play, due)
                    return Wait(Need.ACTION, table.deal_seq, clock_ms=play.clock_ms)
            case engine.ShowdownDue() if play.hole_cards:
                hands.show_down(table, play)
            case engine.ShowdownDue():
                return Wait(Need.DEALER, table.deal_seq)
            case engine.BoardDue():
                showing.show_odds(table, play)
                return Wait(Need.DEALER, table.deal_seq)
            case None:
                hands.end(table, format, deal, play)
                return None


def run_out_of_time(table: Table, connected: bool = True) -> None:
    """`connected` says whether the player to act has a stream on this table."""
    deal, play = table.deal, table.play
    if play and isinstance(due := play.hand.due, engine.Turn):
        hands.time_out(table, play, due, connected)
    elif deal and deal.seal and not deal.closed:
        dealing.close_reveals(table, deal)


def restart_clock(table: Table) -> None:
    """After an outage of ours, whoever we are waiting for gets their full time again."""
    deal, play = table.deal, table.play
    if play and play.turn and isinstance(due := play.hand.due, engine.Turn):
        hands.offer_turn(table, play, due)
    elif deal and deal.seal and not deal.closed:
        deal.interrupted = True
        dealing.ask_for_nonces(table, deal.seal)


def dealer_step(table: Table, deal: Deal) -> dealer_pb2.Step:
    """Every argument comes from the log, so a stale owner can only repeat what was decided."""
    request = deal.request
    step = dealer_pb2.Step(table_id=table.table_id, hand=request.hand, attempt=request.attempt)
    if deal.play and isinstance(deal.play.hand.due, engine.BoardDue):
        step.board.dealt = len(deal.play.board)
    elif deal.play:
        step.hole_cards.SetInParent()
    elif deal.closed is None:
        step.seal.seats.extend(request.seats)
        step.seal.button = request.button
        step.seal.rules_hash = rules_hash(deal.rules, table.config.currency)
    elif deal.closed.missing_seats:
        step.burn.missing_seats.extend(deal.closed.missing_seats)
        step.burn.blamed = deal.closed.blamed
    else:
        step.cut.SetInParent()
        step.cut.nonces.extend(reveal.nonce for reveal in deal.closed.reveals)
    return step


def dealer_answered(table: Table, deal: Deal, result: dealer_pb2.StepResult) -> None:
    """Takes the result of `dealer_step`."""
    if deal.play and result.board:
        hands.deal_board(table, deal.play, result.board)
    elif deal.play:
        deal.play.hole_cards = list(result.hole_cards)
    elif deal.closed is None:
        dealing.ask_for_nonces(table, result.seal)
    elif deal.closed.missing_seats:
        table.emit(ev.SealBurned(deck_secrets=result.secrets))
    else:
        hands.start(table, deal, result.played_deck, result.secrets[0], result.hole_cards)
