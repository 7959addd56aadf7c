"""What each entry is due, worked out from the rules as they are written. `prizes` is by place."""

from fractions import Fraction

from greekholdem.tournament.prizes import prizes_of


def prizes_by_place(pool, entries, payouts_bps):
    """The rules leave the built-in table open, so that one is the product's own."""
    if not (shares := payouts_bps[:entries]):
        return prizes_of(pool, entries)
    prizes = [pool * share // sum(shares) for share in shares]
    return [prize + (at < pool - sum(prizes)) for at, prize in enumerate(prizes)]


def of_knockouts(knockouts, entries, prizes):
    """Each entry's place and prize."""
    due = {}
    for stacks in knockouts:
        entries -= len(stacks)
        for entry, stack in stacks.items():
            above = entries + sum(other > stack for other in stacks.values())
            tied = sorted(other for other in stacks if stacks[other] == stack)
            each, odd = divmod(sum(prizes[above : above + len(tied)]), len(tied))
            due[entry] = above + 1, each + (tied.index(entry) < odd)
    return due


def of_the_rest(stacks, prizes):
    """Likewise for a winner, or for all who remain when it is paid out."""
    least = prizes[len(stacks) - 1] if len(stacks) <= len(prizes) else 0
    rest = sum(prizes[: len(stacks)]) - least * len(stacks)
    exact = {entry: Fraction(rest * chips, sum(stacks.values())) for entry, chips in stacks.items()}
    by_remainder = sorted(exact, key=lambda entry: (-(exact[entry] % 1), entry))
    rounded_up = by_remainder[: rest - sum(map(int, exact.values()))]
    return {
        entry: (
            1 + sum(other > chips for other in stacks.values()),
            least + int(exact[entry]) + (entry in rounded_up),
        )
        for entry, chips in stacks.items()
    }
