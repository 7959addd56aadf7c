"""A player's own check of a tournament that is over."""

from typing import NamedTuple

from greekholdem.client.tournaments.calls import Tournaments
from greekholdem.fairness import PublicKeys
from greekholdem.receipts.checks import Check, CheckFailed
from greekholdem.receipts.distrust import check_trust
from greekholdem.runtime.errors import Reason, Refusal
from greekholdem.wire.tournament_checks import LogCheck, check_seed


class VerifiedDraws(NamedTuple):
    draws: int
    entries: int
    commitment: bytes
    swaps: int = 0  # of drawn seats, which the house makes to keep linked players apart


async def verify_draws(
    tournaments: Tournaments,
    tournament_id: str,
    keys: PublicKeys,
    *,
    commitment: bytes | None = None,
    held_since_ms: int | None = None,
) -> VerifiedDraws:
    """Makes every seat draw again, and follows the chips and places. Raises `CheckFailed`.

    `commitment` is the one that you saw before the start: without it, the dealer could have signed
    another since. A distrusted key passes only if you saw it, at `held_since_ms`, before the mark.
    """
    tournament = (await tournaments.get(tournament_id)).tournament
    if not tournament.progress.ended_at_ms:
        raise Refusal(Reason.TOURNAMENT_CONFLICT, "its seed is revealed only when it is over")
    seed = tournament.seat_seed
    if commitment not in (None, seed.commitment):
        raise CheckFailed(Check.DRAW, "the commitment is not the one that you saw")
    check_seed(tournament_id, seed, keys, revealed=True)
    check = LogCheck(tournament.config, seed.seed)
    async for event in tournaments.log(tournament_id):
        check.add(event)
    if not check.ended:
        raise CheckFailed(Check.CHAIN, f"its log stops at event {check.seq}, before the end")
    check_trust([seed.key_id], keys, held_since_ms if commitment else None)
    return VerifiedDraws(check.seats.draws, len(check.entries), seed.commitment, check.seats.swaps)
