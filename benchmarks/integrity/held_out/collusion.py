"""Pairs who share their winnings, and play together against the rest of a table."""

from dataclasses import replace
from typing import ClassVar

from benchmarks.integrity.held_out.shared import LIMIT, NO_LIMIT, POT_LIMIT, Cheat, blinds_to_call
from benchmarks.integrity.players import Player, Spot
from benchmarks.integrity.rings import Game, Kind, Ring, Sitting, Strength
from greekholdem.engine import Act, Move
from greekholdem.table.integrity.strength import SUITS


class Pair(Cheat):
    """In a share of their hands, `collude` makes the moves while both hold cards."""

    games: ClassVar[tuple[Game, ...]] = (*[NO_LIMIT] * 6, POT_LIMIT, LIMIT)
    shares: ClassVar[tuple[float, float, float]]  # careful, middling, blatant

    colluding = False

    def sittings(self) -> list[Sitting]:
        together = self.count((12, 18), (12, 20), (14, 20))
        return self.pair_sittings(together, self.rng.choice(self.games))

    def begin_hand(self, seats: dict[int, Player]) -> None:
        self.colluding = self.rng.random() < self.shares[self.strength]

    def act(self, player: Player, spot: Spot) -> Act:
        if self.colluding and (partners := self.partners(spot)):
            return self.collude(player, spot, partners[0])
        return player.act(spot, self.rng)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        raise NotImplementedError


class CheckingDown(Pair):
    """Left alone in a pot, they check it down: always (blatant), mostly (middling), or after one
    small bet for show, and not in every hand (careful)."""

    kind = Kind.SOFT_PLAY
    shares = (0.75, 0.88, 1.0)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        act, hand = player.act(spot, self.rng), spot.hand
        if len(hand.live) > 2 or act.move is not Move.RAISE:
            return act
        first_bet = not spot.raises and len(hand.board) <= 3
        if first_bet and self.rng.random() < self.by_strength(0.7, 0.2, 0):
            return spot.raise_by(self.rng.uniform(0.3, 0.5)) if hand.board else act
        return spot.call() if spot.strength > 0.4 or not spot.raises else spot.fold()


class GivingWay(Pair):
    """They do not raise or bluff each other, and fold to each other's bets: all but the best hands
    (blatant), all but good ones (middling), or the marginal ones, in most hands (careful)."""

    kind = Kind.SOFT_PLAY
    shares = (0.75, 0.9, 1.0)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        act = player.act(spot, self.rng)
        if spot.bettor == partner:
            needed = self.by_strength(0.72, 0.85, 0.94) + 0.04 * (blinds_to_call(spot) > 8)
            return spot.fold() if act.move is Move.FOLD or spot.strength < needed else spot.call()
        if act.move is Move.RAISE and len(spot.hand.live) == 2:
            # A bet is always honest, and tells the partner to fold.
            honest = spot.strength > self.by_strength(0.65, 0.8, 0.9)
            return act if honest else spot.call()
        return act


class Whipsaw(Pair):
    """They raise and reraise until the others fold, and then stop betting: whenever one has a fair
    hand (blatant), less often (middling), or with one reraise and both playable (careful)."""

    kind = Kind.SQUEEZING
    shares = (0.6, 0.8, 1.0)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        hand, rng = spot.hand, self.rng
        own, other = spot.strength, spot.strengths[partner]
        if len(hand.live) == 2:
            if own < other:
                return spot.fold() if spot.raises else spot.call()
            if not hand.board:
                return player.act(spot, rng) if spot.raises < 2 else spot.call()
            for_show = not spot.raises and rng.random() < self.by_strength(0.7, 0.4, 0)
            return spot.raise_by(rng.uniform(0.35, 0.7)) if for_show else spot.call()
        # Somebody who has paid much already is not going to fold.
        paid = max(hand.contributed[s] for s in hand.live if s not in (partner, spot.turn.seat))
        if paid > 9 * hand.rules.big_blind and max(own, other) < 0.93:
            return spot.fold() if own < other else player.act(spot, rng)
        needed = self.by_strength(0.78, 0.72, 0.65)
        if not hand.board:
            needed = self.by_strength(0.85, 0.84, 0.82)
        fit = max(own, other) >= needed and own >= self.by_strength(0.3, 0.1, 0)
        if not fit or blinds_to_call(spot) > 20:
            return player.act(spot, rng)
        if spot.bettor == partner:
            between = any(
                hand.bets[seat] == hand.round.bet or (hand.board and seat in hand.round.to_act)
                for seat in hand.live
                if seat not in (partner, spot.turn.seat)
            )
            if between and spot.raises < self.by_strength(2, 3, 3):
                return spot.raise_by(rng.uniform(0.35, 0.65))
            if not hand.board and spot.raises == 1 and own >= self.by_strength(0.5, 0.4, 0.25):
                return spot.call()
            if own < other and spot.raises > 1:
                return spot.fold()
        elif not spot.raises and partner in hand.round.to_act:
            return spot.raise_by(rng.uniform(0.35, 0.6) if hand.board else rng.uniform(0.6, 1))
        elif not spot.raises and not hand.board:
            return spot.call()
        return player.act(spot, rng)


class PotBuilding(Pair):
    """When one signals a strong hand, the other raises to make a third player pay more, and folds
    later: with any cards up to the cap (blatant), less often (middling), once a round (careful)."""

    kind = Kind.SQUEEZING
    games = (*[NO_LIMIT] * 5, POT_LIMIT, LIMIT, LIMIT)
    shares = (0.65, 0.85, 1.0)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        hand, rng = spot.hand, self.rng
        own, other = spot.strength, spot.strengths[partner]
        if max(own, other) < self.by_strength(0.88, 0.85, 0.8):
            return player.act(spot, rng)
        if len(hand.live) == 2:
            if own < other:
                return spot.fold()
            return spot.call() if spot.raises else spot.raise_by(rng.uniform(0.35, 0.7))
        more = spot.raises < self.by_strength(2, 3, 4) and blinds_to_call(spot) < 15
        if own >= other:
            if more and spot.bettor in (0, partner):
                return spot.raise_by(rng.uniform(0.4, 0.7))
            return spot.call() if spot.bettor == partner else player.act(spot, rng)
        if own < self.by_strength(0.3, 0.1, 0) or (spot.raises > 1 and spot.bettor != partner):
            return player.act(spot, rng)
        if more and (hand.board or hand.pot > 4 * hand.rules.big_blind):
            return spot.raise_by(rng.uniform(0.2, 0.45))  # Small, to keep the third player in.
        return spot.call() if blinds_to_call(spot) < 6 else spot.fold()


class BestHand(Pair):
    """Only the better of their two hands plays on: from the deal (blatant); unless the two are
    close and it is cheap (middling); only once a call would be costly (careful)."""

    kind = Kind.SHARED_CARDS
    shares = (0.85, 0.95, 1.0)

    def collude(self, player: Player, spot: Spot, partner: int) -> Act:
        act, lead = player.act(spot, self.rng), spot.strength - spot.strengths[partner]
        if lead >= 0:
            if act.move is Move.FOLD and spot.bettor == partner:
                return spot.call()
            return act
        cheap = blinds_to_call(spot) <= self.by_strength(3.5, 3, 0)
        if cheap and lead > self.by_strength(-1, -0.1, 0):
            return spot.call() if act.move is Move.RAISE and spot.hand.board else act
        return spot.fold()


class DeadCards(Pair):
    """Each allows for the other's cards, even folded ones, and never misjudges a pot against the
    other: fully (blatant), paying small bets for show (middling), or larger ones (careful)."""

    kind = Kind.SHARED_CARDS
    shares = (0.8, 0.95, 1.0)

    _seats: tuple[int, ...] = ()

    def begin_hand(self, seats: dict[int, Player]) -> None:
        super().begin_hand(seats)
        self._seats = tuple([seat for seat, player in seats.items() if player in self.members])

    def act(self, player: Player, spot: Spot) -> Act:
        if not self.colluding or len(self._seats) < 2:
            return player.act(spot, self.rng)
        seat = spot.turn.seat
        partner = sum(self._seats) - seat
        felt = min(1, max(0, spot.strength + self._allowance(spot, partner)))
        informed = replace(spot, strengths={seat: felt})
        act = player.act(informed, self.rng)
        if partner not in spot.hand.live or not (spot.hand.board or spot.raises > 1):
            return act
        if spot.strength < spot.strengths[partner]:
            if blinds_to_call(spot) > self.by_strength(8, 3, 0):
                return spot.fold()
            # A bet from the worse hand is of use only while there is somebody else to call it.
            idle = act.move is Move.RAISE and (spot.raises or len(spot.hand.live) == 2)
            return spot.call() if idle else act
        return spot.call() if act.move is Move.FOLD and spot.bettor == partner else act

    def _allowance(self, spot: Spot, partner: int) -> float:
        """A card of one's own rank is an out lost. One that pairs the board is lost to the rest."""
        first, second = spot.holes[spot.turn.seat]
        own = first // SUITS, second // SUITS
        board = [card // SUITS for card in spot.hand.board]
        behind, allowance = 1 - spot.strength, 0.0
        for card in spot.holes[partner]:
            rank = card // SUITS
            if rank in board:
                allowance += 0.2 * behind
            elif rank in own:
                allowance -= (0.12, 0.04, 0.02, 0)[max(0, len(board) - 2)]
            elif not board and rank > max(*own, 10):  # A king or an ace that nobody else can hold.
                allowance += 0.1 * behind
        return allowance

    def think(self, player: Player, spot: Spot, act: Act) -> int | None:
        """The blatant wait for the other's message before their first move."""
        taken = player.think(spot, act, self.rng)
        waits = self.strength is Strength.BLATANT and len(self._seats) == 2
        if waits and not spot.hand.board and spot.turn.seat not in spot.hand.round.acted_at:
            return (taken or 500) + self.rng.randint(0, 2500)
        return taken


CHEATS: tuple[type[Ring], ...] = (
    CheckingDown,
    GivingWay,
    Whipsaw,
    PotBuilding,
    BestHand,
    DeadCards,
)
