"""What happened in a run: always as a hash, and in words for whoever asks."""

import hashlib

from google.protobuf.text_format import MessageToString

# These are mostly hashes and signatures.
_NAMED_ONLY = ("table_opened", "opened", "decks_sealed", "nonce_committed")
_LEFT_OUT = ("config", "seats", "reveals", "results", "cards", "deck_secrets")


class Trace:
    def __init__(self, scheduler, say=None):
        self.scheduler = scheduler
        self.is_read = say is not None
        self._say = say
        self._hash = hashlib.sha256()

    def note(self, host, text, details=""):
        """`details` may differ between machines, as a traceback does, so it is not hashed."""
        if self.scheduler.stopped:
            return
        self._hash.update(f"{host} {text}\n".encode())
        if self._say:
            self._say(f"{self.scheduler.now:8.3f}  {host:<13}{text}{details}")

    def committed(self, host, table_id, row, events):
        self._hash.update(row)
        for event in events if self._say else ():
            told = f"table {table_id}, event {event.seq}: {_in_words(event)}"
            self._say(f"{self.scheduler.now:8.3f}  {host:<13}{told}")

    def digest(self):
        return hashlib.sha256(self._hash.digest() + self.scheduler.wakings.tobytes()).hexdigest()


def one_line(message):
    """Without its bytes, which no reader can use."""
    short = type(message)()
    short.CopyFrom(message)
    for field, _ in message.ListFields():
        if field.type == field.TYPE_BYTES or field.name in _LEFT_OUT:
            short.ClearField(field.name)
    return MessageToString(short, as_one_line=True)


def _in_words(event):
    if event.HasField("tournament_event"):
        event = event.tournament_event
    kind = event.WhichOneof("fact")
    fact = getattr(event, kind)
    cards = [card.text for card in getattr(fact, "cards", ())]
    return " ".join([kind, *([] if kind in _NAMED_ONLY else [one_line(fact)]), *cards]).rstrip()
