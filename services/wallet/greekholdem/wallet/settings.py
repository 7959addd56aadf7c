"""The wallet's settings."""

from pydantic import Field, FilePath

from greekholdem.runtime.config.currencies import AmountsByCurrency, Currencies
from greekholdem.runtime.config.settings import Settings
from greekholdem.wallet.ledger.policy import Policy


class WalletSettings(Settings):
    replica_url: str | None = Field(None, repr=False)
    currencies: Currencies | None = None
    max_deposit: AmountsByCurrency | None = None
    registered_players_only: bool = False
    operators_file: FilePath | None = None
    hold_credits: bool = False

    @property
    def policy(self) -> Policy:
        return Policy(self.currencies, self.max_deposit or {}, self.registered_players_only)
