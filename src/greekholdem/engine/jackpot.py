"""The bad-beat jackpot: what a hand adds to it, and who shares it when a great hand loses.

Shares are fractions and not chips. Many tables feed one jackpot, so only the ledger knows what it
holds at the moment when it pays.
"""

from greekholdem.engine.hand import Hand
from greekholdem.engine.ranking import greek_rank
from greekholdem.engine.rules import WHOLE_BPS, Seat


def jackpot_drop(hand: Hand) -> int:
    """The part of a finished hand's rake that goes to the jackpot."""
    terms = hand.rules.jackpot
    if terms is None or len(hand.seats) < terms.min_players:
        return 0
    return hand.rake * terms.drop_bps // WHOLE_BPS


def qualifies(hand: Hand, rank: int) -> bool:
    """Whether losing this hand with that rank is a bad beat."""
    terms = hand.rules.jackpot
    return terms is not None and len(hand.seats) >= terms.min_players and rank >= terms.least_rank


def jackpot_shares(hand: Hand) -> dict[Seat, int]:
    """The basis points of the jackpot that each seat wins in a finished hand. Mostly empty."""
    terms = hand.rules.jackpot
    # A hand that paid nothing in can take nothing out, or friends could check it down for free.
    if terms is None or not jackpot_drop(hand):
        return {}
    ranks = {seat: greek_rank(cards, hand.board) for seat, cards in hand.shown.items()}
    best = sorted(set(ranks.values()), reverse=True)
    if len(best) < 2 or not qualifies(hand, best[1]):
        return {}
    winners, losers = ([seat for seat in ranks if ranks[seat] == rank] for rank in best[:2])
    others = [seat for seat in hand.seats if seat not in winners and seat not in losers]
    groups = ((losers, terms.loser_bps), (winners, terms.winner_bps), (others, terms.table_bps))
    shares = {seat: bps // len(seats) for seats, bps in groups for seat in seats}
    return {seat: shares[seat] for seat in sorted(shares) if shares[seat]}
