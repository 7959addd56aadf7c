"""The Python SDK. Start from `Client`."""

from greekholdem.client.client import Client
from greekholdem.client.credentials import Token
from greekholdem.client.cut import Notice, Trouble, Witness
from greekholdem.client.player import Player
from greekholdem.client.seat import Seat
from greekholdem.client.turn import Turn
from greekholdem.client.view import SeatView, TableView
from greekholdem.client.wallet import Wallet
from greekholdem.client.watch import Watch
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.v1.game_pb2 import TableConfig

__all__ = [
    "Client",
    "Notice",
    "Player",
    "Reason",
    "Refusal",
    "Seat",
    "SeatView",
    "TableConfig",
    "TableView",
    "Token",
    "Trouble",
    "Turn",
    "Wallet",
    "Watch",
    "Witness",
]
