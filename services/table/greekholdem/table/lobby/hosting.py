"""The terms of a table that a player hosts, and its closing once nobody uses it."""

from collections.abc import Mapping

from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.table.game import inputs
from greekholdem.table.lobby.listing import HOUR_MS
from greekholdem.table.owner.owner import Owner
from greekholdem.tournament import ids
from greekholdem.v1.game_pb2 import TableConfig

EMPTY_BEFORE_CLOSING_MS = 24 * HOUR_MS


def terms_like(public: TableConfig, host_id: str) -> TableConfig:
    """A host sets no term, so the house's stakes, rake and clocks hold.

    There is no jackpot, since friends could play their hands so as to win it.
    """
    if public.anonymous or public.quick_seat_only:
        problem = "the house lets nobody choose their opponents in that game"
        raise Refusal(Reason.SWITCHED_OFF, problem)
    terms = TableConfig()
    terms.CopyFrom(public)
    for field in ("name", "jackpot", "template_id", "template_version"):
        terms.ClearField(field)
    terms.private, terms.host_id = True, host_id
    return terms


async def close_deserted(owners: Mapping[str, Owner]) -> None:
    for table_id in [table_id for table_id in owners if ids.is_private(table_id)]:
        if (owner := owners.get(table_id)) and owner.table.config.host_id:
            owner.decide(inputs.NotNeeded(EMPTY_BEFORE_CLOSING_MS))
