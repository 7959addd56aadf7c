"""The names of the channels on the bus."""

from greekholdem.tournament import ids

DEALER_CHANNEL = "greekholdem:dealer"
WALLET_CHANNEL = "greekholdem:wallet"
PROTECTION_CHANNEL = "greekholdem:protection"
SITE_CHANNEL = "greekholdem:site"
CHAT_CHANNEL = "greekholdem:chat"  # only the id of a table whose chat has changed
MUTES_CHANNEL = "greekholdem:mutes"


def table_channel(table_id: str) -> str:
    """Whoever listens to every table hears of money alone, and never of a tournament's chips."""
    return f"greekholdem:{'table' if ids.is_cash(table_id) else 'tournament'}:{table_id}"
