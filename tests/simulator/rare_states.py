"""States that are hard to reach. A long run that never reaches one has not tested it."""

from enum import StrEnum

from greekholdem.runtime.errors import Reason
from greekholdem.v1 import events_pb2 as ev
from greekholdem.v1 import game_pb2 as game


class Rare(StrEnum):
    TAKEOVER_BEFORE_PAYMENT = "takeover between a buy-in's intent and its payment"
    TAKEOVER_AFTER_PAYMENT = "takeover between a buy-in's payment and its outcome"
    TAKEOVER_WHILE_SEALING = "takeover while the dealer seals"
    TAKEOVER_DURING_REVEALS = "takeover while nonces are revealed"
    TAKEOVER_DURING_CUT = "takeover while the dealer cuts or burns"
    TAKEOVER_DURING_TURN = "takeover during a turn"
    TAKEOVER_UNDER_ALIAS = "takeover during a buy-in at an anonymous table"
    LINKED = "a linked player is refused a seat"
    TOO_MANY_TABLES = "a player is refused one table too many"
    STALE_OWNER_FENCED = "a stale owner's commit is fenced"
    UNKNOWN_TABLE_COMMIT = "a table's commit goes unanswered"
    UNKNOWN_DEALER_COMMIT = "a dealer's commit goes unanswered"
    UNKNOWN_LEDGER_COMMIT = "a wallet's commit goes unanswered"
    DEALERS_RACE = "a dealer loses a race"
    WALLETS_RACE = "a wallet loses a race"
    BUY_IN_REPEATED = "the wallet is asked again for a buy-in"
    SETTLEMENT_REPEATED = "the wallet is asked again for a settlement"
    SETTLEMENT_OVERDUE = "a settlement falls overdue"
    ANSWER_REPEATED = "a request is answered a second time"
    QUARANTINE = "a table is quarantined"
    BACKLOGGED = "a table is backlogged"
    HALTED = "a table is halted"
    BUY_IN_REFUSED = "the wallet refuses a buy-in"
    DEBIT_ROLLED_BACK = "the operator undoes a debit that it had taken"
    DEBIT_AFTER_ROLLBACK = "a debit reaches the operator after its rollback"
    DEBIT_CREDITED_BACK = "a debit can no longer buy its chips, and is credited back"
    CHIPS_RETURNED = "chips go back before their player leaves"
    BLAMED_BURN = "a seal is burned, and a player blamed"
    EXCUSED_BURN = "a seal is burned, and nobody blamed"
    TERMS_CHANGED = "a table follows its changed template"
    TIME_OUT = "a player times out"
    TIME_BANK = "a time bank runs"
    ABSENT_PLAYER = "an absent player is cashed out"
    SIDE_POT = "a side pot is awarded"
    JACKPOT = "a jackpot is paid"
    VOIDED_HAND = "a hand is voided"
    SENT_TO_OWNER = "a command follows a hint to the table's owner"
    SENT_TO_WRONG_NODE = "a command follows a wrong or stale hint"
    SILENT_HINT = "a gateway tries a hinted address that never answers"
    DIRECT_STREAM_LOST = "a stream to a hinted address fails"
    DRAINED_BETWEEN_HANDS = "a draining node hands a table over between hands"
    DRAIN_CUT_SHORT = "a drain runs out of time in mid-hand"
    NO_NODE_TO_DRAIN_TO = "every live node is draining"
    FAULT_IN_MOVE = "a fault falls in mid-move"
    FAULT_IN_ROUND = "a fault falls in hand-for-hand play"
    FAULT_IN_PAYOUT = "a fault falls in a tournament's payout"
    TAKEOVER_IN_MOVE = "takeover in mid-move"
    TAKEOVER_IN_ROUND = "takeover in hand-for-hand play"
    TAKEOVER_IN_PAYOUT = "takeover in a tournament's payout"
    DIRECTORS_SNAPSHOT = "a director stores a snapshot in play"
    LATE_ENTRY = "a player registers late"
    RE_ENTRY = "a player enters again"
    ENTRY_TOO_LATE = "an entry is paid after registration has closed"
    UNREGISTERED = "a player unregisters"
    BARRED_ENTRY_REFUNDED = "a barred player's entry is refunded"
    SHORTFALL = "the house adds to the buy-ins"
    FREEROLL = "a freeroll's prizes are fixed"
    BALANCING_MOVE = "a player moves to balance two tables"
    SHORT_ANTE = "a player cannot cover the ante"
    AWAY_BY_TIME_OUTS = "an entrant is away, after two time-outs"
    BREAK = "a tournament takes a break"
    TOURNAMENT_PAUSED = "a tournament is paused"
    CLOCK_STOPPED = "an outage stops the level clock"
    SHARED_PRIZE = "entries share a place in the money"
    NEVER_STARTED = "a tournament is cancelled before its start"
    REFUNDED_IN_PLAY = "a tournament in play is cancelled and refunded"
    PAID_OUT = "a tournament is cancelled and paid out"
    CANCEL_IN_MOVE = "a cancel comes in mid-move"
    VOIDED_BY_CANCEL = "a cancel voids a hand"
    NEXT_SIT_AND_GO = "a template opens its next sit-and-go"


UNKNOWN_OUTCOMES = {
    "write": Rare.UNKNOWN_TABLE_COMMIT,
    "append": Rare.UNKNOWN_DEALER_COMMIT,
    "write_ledger": Rare.UNKNOWN_LEDGER_COMMIT,
}
REFUSALS = {Reason.PLAYERS_LINKED: Rare.LINKED, Reason.TOO_MANY_TABLES: Rare.TOO_MANY_TABLES}
_STATUSES = {game.TABLE_STATUS_BACKLOGGED: Rare.BACKLOGGED, game.TABLE_STATUS_HALTED: Rare.HALTED}


def shown_by(event):
    """The rare state that this event shows, if any."""
    match event.WhichOneof("fact"):
        case "status_changed":
            return _STATUSES.get(event.status_changed.status)
        case "buy_in_resolved" if not event.buy_in_resolved.amount:
            return Rare.BUY_IN_REFUSED
        case "config_changed" if event.config_changed.config.template_id:
            return Rare.TERMS_CHANGED
        case "chips_returned":
            return Rare.CHIPS_RETURNED
        case "reveals_closed" if event.reveals_closed.missing_seats:
            return Rare.BLAMED_BURN if event.reveals_closed.blamed else Rare.EXCUSED_BURN
        case "player_acted" if event.player_acted.cause == ev.CAUSE_TIMED_OUT:
            return Rare.TIME_OUT
        case "turn_started" if event.turn_started.clock == game.CLOCK_TIME_BANK:
            return Rare.TIME_BANK
        case "leave_requested" if event.leave_requested.absent:
            return Rare.ABSENT_PLAYER
        case "pot_awarded" if event.pot_awarded.pot:
            return Rare.SIDE_POT
        case "hand_ended" if event.hand_ended.voided:
            return Rare.VOIDED_HAND
        case "hand_ended" if event.hand_ended.jackpot_settlement:
            return Rare.JACKPOT
    return None
