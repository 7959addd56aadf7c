"""The house's share."""

from greekholdem.engine.rules import WHOLE_BPS, Rules


def rake_on(rules: Rules, chips: int) -> int:
    """The rake on a hand's first pots, which together hold `chips`."""
    rake = chips * rules.rake_bps // WHOLE_BPS
    return rake if rules.rake_cap is None else min(rake, rules.rake_cap)
