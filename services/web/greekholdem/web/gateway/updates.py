"""A `WatchUpdate` as JSON. Its public events are written once, for all sockets that get them."""

from functools import lru_cache

from greekholdem.v1 import table_pb2 as pb
from greekholdem.web.gateway.json_form import as_text

BATCHES_REMEMBERED = 512
MAX_REMEMBERED_BYTES = 8192  # A larger batch is from a replay, which nobody else is sent.


def opening(watch_id: int) -> str:
    return f'{{"watch_id":"{watch_id}","owner_address":""'


def remainder(watched: pb.WatchUpdate) -> str:
    """What follows the `opening`."""
    text = f',"update":{_update(watched.update)}' if watched.HasField("update") else ""
    return f'{text},"ended":{as_text(watched.ended)}}}' if watched.HasField("ended") else text + "}"


def _update(update: pb.TableUpdate) -> str:
    if update.HasField("state"):
        return as_text(update)
    cards = ",".join(map(as_text, update.hole_cards[:]))
    public = (pb.TableUpdate(events=update.events[:]) if cards else update).SerializeToString()
    events = _remembered_events(public) if len(public) <= MAX_REMEMBERED_BYTES else _events(public)
    return f'{{"events":[{events}],"hole_cards":[{cards}]}}'


def _events(update: bytes) -> str:
    return ",".join(map(as_text, pb.TableUpdate.FromString(update).events[:]))


_remembered_events = lru_cache(BATCHES_REMEMBERED)(_events)
