"""The rules on seats that a seed draws, and the checks that they hold."""

from collections import Counter
from random import Random

from greekholdem.v1.events_pb2 import Event
from tests.simulator.routing import UNROUTED_SEEDS

ANONYMOUS_CHANCE = 0.2  # for a table
LINK_CHANCE = 0.7
ONE_TABLE_CHANCE = 0.5


def draw_seating(seed, room, plans, db):
    """The first two players of each table are never kept from it, so that it can always play."""
    if seed in UNROUTED_SEEDS:
        return
    random = Random(f"seating {seed}")
    needed = Counter(player for plan in room.tables for player in plan.players[:2])
    tables = Counter(player for plan in room.tables for player in plan.players)
    entrants = {each.player_id for plan in plans.tournaments for each in plan.entrants}
    for plan in room.tables:
        plan.config.anonymous = random.random() < ANONYMOUS_CHANCE
        spare = [p for p in plan.players if p not in needed and p not in entrants]
        if len(spare) > 1 and random.random() < LINK_CHANCE:
            db.link_changes.append((len(db.link_changes) + 1, spare))
    if all(tables[player] == 1 for player in needed) and random.random() < ONE_TABLE_CHANCE:
        db.site.max_tables = 1


def broken_rules(db, record):
    """After a commit."""
    seated = db.tables[record.table_id].roster
    if sorted(seated) != sorted(record.sitters.values()):
        yield f"seats: its roster has {seated}, and its log {record.sitters}"
    if any(len(set(group).intersection(seated)) > 1 for _, group in db.link_changes):
        yield "seats: linked players sit together"
    everywhere = Counter(player for table in db.tables.values() for player in table.roster)
    if db.site.max_tables and max(everywhere.values(), default=0) > db.site.max_tables:
        yield "seats: a player sits at too many tables"


def unmasked(event, identities):
    """The event as it would be at a table with no aliases. Its seals stay as they are."""
    plain = Event()
    plain.CopyFrom(event)
    fact = getattr(plain, plain.WhichOneof("fact"))
    if plain.buy_in_requested.request_digest:
        fact.request_digest = identities[fact.player_id].mask(fact.request_digest, fact.buy_in)
    for part in (fact, *getattr(fact, "seats", ()), *getattr(fact, "results", ())):
        if hasattr(part, "player_id"):
            part.player_id = identities[part.player_id].player_id
    return plain
