"""Which tables a caller wants."""

from typing import NamedTuple, Self

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.runtime.fields import check_amount, check_currency, check_text
from greekholdem.table.game.config import MAX_NAME_CHARS
from greekholdem.table.lobby.names import folded
from greekholdem.table.lobby.read_model import Listed
from greekholdem.v1.game_pb2 import Structure
from greekholdem.v1.lobby_pb2 import ANONYMITY_ANONYMOUS, ANONYMITY_ANY, Anonymity, TableFilter


class Filter(NamedTuple):
    """A checked `TableFilter`. Watchers whose filters are equal share their messages."""

    structure: int
    currency: str
    min_small_blind: int
    max_small_blind: int
    min_free_seats: int
    words: tuple[str, ...]
    anonymous: bool | None  # None for either
    with_private: bool

    @classmethod
    def of(cls, wanted: TableFilter, for_staff: bool = False) -> Self:
        if (anonymity := wanted.anonymity) not in Anonymity.values():
            raise Refusal(Reason.INVALID_FIELD, "anonymity must be named, anonymous or any")
        if wanted.structure not in Structure.values():
            problem = f"structure {wanted.structure} is not one that we play"
            raise Refusal(Reason.INVALID_FIELD, problem)
        if wanted.currency:
            check_currency(wanted.currency)
        least, most = wanted.min_small_blind, wanted.max_small_blind
        check_amount("min_small_blind", least, least=0)
        if most:
            check_amount("max_small_blind", most, least=least)
        words = sorted(set(folded(check_text("name", wanted.name, MAX_NAME_CHARS)).split()))
        either = anonymity == ANONYMITY_ANY or (for_staff and not anonymity)
        terms = wanted.structure, wanted.currency, least, most, wanted.min_free_seats
        anonymous = None if either else anonymity == ANONYMITY_ANONYMOUS
        return cls(*terms, tuple(words), anonymous, with_private=for_staff)

    def fits(self, table: Listed) -> bool:
        structure, currency, least, most, free_seats, words, anonymous, with_private = self
        return (
            (not structure or structure == table.structure)
            and (not currency or currency == table.currency)
            and least <= table.small_blind <= (most or table.small_blind)
            and anonymous in (None, table.anonymous)
            and (with_private or not table.private)
            and free_seats <= table.free_seats
            and (not words or all(map(table.name.__contains__, words)))
        )
