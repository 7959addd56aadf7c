"""Takes the rule over each finished hand once, in the feed's order.

A page's flows, its flags and the new place are stored together, and only if the place has not
moved. So any number of scans may run or die, and the flags do not depend on when they ran.
"""

from collections.abc import Mapping, Sequence

import structlog
from prometheus_client import Counter

from greekholdem.table.adapters.postgres import aliases, flags, hands
from greekholdem.table.adapters.postgres.database import Database
from greekholdem.table.adapters.postgres.flags import Flow, Pair
from greekholdem.table.integrity import dumping_rule
from greekholdem.v1.oversight_pb2 import Flag, FlaggedHand

HANDS_PER_PAGE = 250

_log = structlog.get_logger()
_RAISED = Counter("greekholdem_dumping_flags", "Suspicions of chip dumping raised.")


async def scan(db: Database) -> None:
    through = await hands.complete_through(db)
    while (after := await flags.scanned_through(db)) < through:
        outcomes, reached = await hands.outcomes(db, after, through, HANDS_PER_PAGE)
        anonymous = (outcome for outcome in outcomes if outcome.config.anonymous)
        named = {(o.table_id, r.player_id) for o in anonymous for r in o.ended.hand_ended.results}
        behind = await aliases.players(db, named)
        flows = [flow for outcome in outcomes for flow in _flows(outcome, behind)]
        runs = await flags.unflagged(db, {flow.pair for flow in flows}, dumping_rule.WINDOW)
        raised = []
        for flow in flows:
            run = runs.setdefault(flow.pair, [])
            run.append(flow)
            if count := dumping_rule.evidence(
                [each.amount for each in run[-dumping_rule.WINDOW :]]
            ):
                raised.append((flow, _flag(runs.pop(flow.pair)[-count:])))
        if not await flags.advance(db, after, reached, flows, raised):
            return
        _RAISED.inc(len(raised))
        for _, flag in raised:
            _log.warning("chips flow one way", giver=flag.giver_id, taker=flag.taker_id)


def _flows(outcome: hands.Outcome, behind: Mapping[tuple[str, str], str]) -> list[Flow]:
    ended, config = outcome.ended, outcome.config
    nets = {
        behind.get((outcome.table_id, result.player_id), result.player_id): result.net
        for result in ended.hand_ended.results
    }
    where = (outcome.position, outcome.table_id, ended.hand_ended.hand, ended.time_ms)
    return [
        Flow(Pair(first, second, config.currency), *where, amount)
        for first, second, amount in dumping_rule.flows(nets, config.big_blind)
    ]


def _flag(run: Sequence[Flow]) -> Flag:
    first, second, currency = run[0].pair
    net = sum(flow.amount for flow in run)
    giver, taker, sign = (first, second, 1) if net > 0 else (second, first, -1)
    listed = [
        FlaggedHand(
            table_id=f.table_id, hand=f.hand, ended_at_ms=f.ended_ms, amount=sign * f.amount
        )
        for f in run
    ]
    return Flag(giver_id=giver, taker_id=taker, currency=currency, amount=abs(net), hands=listed)
