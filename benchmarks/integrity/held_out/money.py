"""Accounts that are used to move money, and play only so that it looks like winnings."""

from benchmarks.integrity.held_out.shared import (
    LIMIT,
    NO_LIMIT,
    Cheat,
    alone,
    usual_hour,
)
from benchmarks.integrity.rings import HOURS, Kind, Payment, Ring, Sitting

EURO = 100  # cents


class PassThrough(Cheat):
    """The owner risks as little as the table allows."""

    kind = Kind.PASS_THROUGH
    size = 1

    hours: list[int]  # of play, ascending

    def prepare(self) -> None:
        self.player = player = self.members[0]
        self.game = self.rng.choice((NO_LIMIT, NO_LIMIT, LIMIT))
        player.looseness = min(player.looseness, self.by_strength(0.3, 0.15, 0.04))
        player.bluffing = min(player.bluffing, self.by_strength(0.15, 0.05, 0))
        player.buy_in_blinds = self.by_strength(player.buy_in_blinds, 40, 40)

    def sittings(self) -> list[Sitting]:
        return alone(self.player, self.hours, self.game)

    def payments(self) -> list[Payment]:
        deposits = self.deposits()
        share = self.rng.uniform(*self.by_strength((0.75, 0.9), (0.9, 0.97), (0.98, 0.995)))
        euros = share * sum(paid.amount for paid in deposits) / EURO
        weights = [self.rng.uniform(1, 1.6) for _ in range(self.count((2, 3), (1, 1), (1, 1)))]
        hour, withdrawals = self.hours[-1], []
        for weight in weights:
            hour = min(HOURS - 1, hour + self.count((5, 18), (8, 28), (0, 1)))
            amount = EURO * int(euros * weight / sum(weights))
            withdrawals.append(Payment(hour, self.player, -amount))
        return deposits + withdrawals

    def deposits(self) -> list[Payment]:
        raise NotImplementedError


class OneDeposit(PassThrough):
    """One deposit, taken out again: after an hour's folding (blatant), after a few hours and a
    day's wait (middling), or in parts after several evenings, with some left behind (careful)."""

    def prepare(self) -> None:
        super().prepare()
        start = 24 * self.rng.randrange(self.by_strength(2, 4, 6)) + self.rng.randint(9, 21)
        self.hours = [
            start + 24 * day + hour
            for day in range(self.count((3, 4), (1, 2), (1, 1)))
            for hour in range(self.count((1, 3), (1, 2), (1, 1)))
        ]

    def deposits(self) -> list[Payment]:
        amount = 100 * EURO * self.count((15, 40), (25, 80), (50, 200))
        return [Payment(self.hours[0], self.player, amount)]


class Instalments(PassThrough):
    """Several deposits of under a round sum: in a few hours and straight out again (blatant), over
    days with one withdrawal (middling), or smaller, each with play, and out in parts (careful)."""

    def prepare(self) -> None:
        super().prepare()
        rng, number = self.rng, self.count((4, 6), (3, 5), (3, 6))
        start = 24 * rng.randrange(self.by_strength(1, 2, 5)) + round(usual_hour(rng)) % 24
        gaps = self.by_strength((16, 24), (12, 26), (1, 2))
        self.paid_at = [start]
        for _ in range(number - 1):
            self.paid_at.append(self.paid_at[-1] + rng.randint(*gaps))
        played = self.paid_at[-self.by_strength(number, rng.randint(2, 3), 1) :]
        self.hours = [
            hour + more for hour in played for more in range(self.count((1, 2), (1, 1), (1, 1)))
        ]

    def deposits(self) -> list[Payment]:
        return [
            Payment(hour, self.player, 10 * EURO * self.count((35, 75), (80, 99), (180, 199)))
            for hour in self.paid_at
        ]


CHEATS: tuple[type[Ring], ...] = (OneDeposit, Instalments)
