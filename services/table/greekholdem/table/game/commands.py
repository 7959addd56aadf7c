"""Which rule answers which request."""

from google.protobuf.message import Message

from greekholdem.table.game import switches
from greekholdem.table.game.format import Format
from greekholdem.table.game.hand import dealing, hands, pre_actions, showing
from greekholdem.table.game.state.table import Table
from greekholdem.tournament import ids
from greekholdem.v1 import table_pb2 as pb


def carry_out(table: Table, format: Format, caller: str, request: Message, digest: bytes) -> None:
    """Raises a `Refusal` before it changes anything, or not at all."""
    match request:
        case pb.ActRequest():
            hands.act(table, caller, request)
        case pb.RevealNonceRequest():
            dealing.reveal(table, caller, request)
        case pb.CommitNonceRequest():
            dealing.commit(table, caller, request.commitment)
        case pb.PreActRequest():
            pre_actions.choose(table, caller, request)
        case pb.ShowCardsRequest():
            showing.volunteer(table, caller, request.hand)
        case pb.PauseTableRequest() if ids.is_cash(table.table_id):
            switches.pause(table)
        case pb.ResumeTableRequest() if ids.is_cash(table.table_id):
            switches.resume(table)
        case pb.VoidHandRequest():
            hands.void(table, format, request.hand)
        case _:
            format.carry_out(table, caller, request, digest)
