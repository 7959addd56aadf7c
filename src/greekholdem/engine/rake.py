"""The house's share, and who paid it."""

from collections.abc import Mapping

from greekholdem.engine.rules import WHOLE_BPS, Rules, Seat


def rake_on(rules: Rules, chips: int) -> int:
    """The rake on a hand's first pots, which together hold `chips`."""
    rake = chips * rules.rake_bps // WHOLE_BPS
    return rake if rules.rake_cap is None else min(rake, rules.rake_cap)


def attribute_rake(rake: int, contributed: Mapping[Seat, int]) -> dict[Seat, int]:
    """Each seat's part, in proportion to what it put in. The parts sum to `rake` exactly.

    Odd chips go to the largest remainders, and among equals to the earlier in `contributed`.
    """
    pot = sum(contributed.values())
    exact = {seat: divmod(rake * chips, pot or 1) for seat, chips in contributed.items()}
    parts = {seat: whole for seat, (whole, _) in exact.items()}
    for seat in sorted(exact, key=lambda seat: -exact[seat][1])[: rake - sum(parts.values())]:
        parts[seat] += 1
    return parts
