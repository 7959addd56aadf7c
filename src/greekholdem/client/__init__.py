"""The Python SDK. Start from `Client`. Only the names in `__all__` are public."""

from greekholdem.client.back_office.archive import Archive
from greekholdem.client.back_office.dispute import Dispute
from greekholdem.client.back_office.integrity import Integrity
from greekholdem.client.back_office.names import Names
from greekholdem.client.back_office.oversight import Oversight
from greekholdem.client.back_office.player_data import PlayerData
from greekholdem.client.back_office.site import Site
from greekholdem.client.client import Client
from greekholdem.client.connection.credentials import Token
from greekholdem.client.history import History
from greekholdem.client.messages import (
    BlindLevel,
    HandFilter,
    Jackpot,
    RakeCap,
    TableConfig,
    TableFilter,
    TournamentConfig,
    TournamentSchedule,
)
from greekholdem.client.money.accounting import Accounting
from greekholdem.client.money.cashier import Cashier
from greekholdem.client.money.operators import Operators
from greekholdem.client.money.protection import Protections
from greekholdem.client.money.rewards import Rewards
from greekholdem.client.money.spreadsheet import day_csv
from greekholdem.client.money.wallet import Wallet
from greekholdem.client.play.chat import Chat
from greekholdem.client.play.cut import Notice, Trouble, Witness
from greekholdem.client.play.lobby import Lobby
from greekholdem.client.play.player import Player
from greekholdem.client.play.private_tables import PrivateTables
from greekholdem.client.play.seat import Seat
from greekholdem.client.play.seen import FalseReceipt, Seen
from greekholdem.client.play.turn import Turn
from greekholdem.client.play.view import SeatView, TableView
from greekholdem.client.play.watch import Watch
from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.client.tournaments.draws import verify_draws
from greekholdem.client.tournaments.session import TournamentSession
from greekholdem.fairness import PublicKeys
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.receipt import Receipt
from greekholdem.receipts.verifier import Verdict
from greekholdem.receipts.writer import write_receipt
from greekholdem.runtime.auth.roles import Role
from greekholdem.runtime.errors import Reason, Refusal, SetupError

__all__ = [
    "Accounting",
    "Archive",
    "BlindLevel",
    "Cashier",
    "Chat",
    "Check",
    "CheckFailed",
    "Client",
    "Dispute",
    "FalseReceipt",
    "HandFilter",
    "History",
    "Integrity",
    "Jackpot",
    "Lobby",
    "Names",
    "Notice",
    "Operators",
    "Oversight",
    "Player",
    "PlayerData",
    "PrivateTables",
    "Protections",
    "PublicKeys",
    "RakeCap",
    "Reason",
    "Receipt",
    "Refusal",
    "Rewards",
    "Role",
    "Seat",
    "SeatView",
    "Seen",
    "SetupError",
    "Site",
    "TableConfig",
    "TableFilter",
    "TableView",
    "Token",
    "TournamentConfig",
    "TournamentSchedule",
    "TournamentSession",
    "Tournaments",
    "Trouble",
    "Turn",
    "Verdict",
    "Wallet",
    "Watch",
    "Witness",
    "day_csv",
    "verify_draws",
    "write_receipt",
]
