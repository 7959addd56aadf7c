"""The house as an operator with a wallet or webhooks of its own."""

import json
from dataclasses import dataclass
from urllib.parse import urlsplit

from greekholdem.runtime.config import web_urls
from greekholdem.runtime.room_ids import HOUSE
from greekholdem.stack.errors import StackError
from greekholdem.stack.files import write_private
from greekholdem.stack.folder import DataFolder
from greekholdem.stack.saved_state import SavedState
from greekholdem.wallet.operators.config import check_wallet_url, new_secret


@dataclass(frozen=True)
class HouseOperator:
    wallet_url: str | None = None
    webhook_url: str | None = None

    def __post_init__(self) -> None:
        for what, url, check in (
            ("wallet", self.wallet_url, check_wallet_url),
            ("webhook", self.webhook_url, web_urls.check),
        ):
            try:
                if url is not None:
                    check(url)
            except ValueError as error:
                raise StackError(f"the operator's {what} URL {error}") from None

    @property
    def origin(self) -> str | None:
        """Its pages may sign players in."""
        parts = urlsplit(self.wallet_url or "")
        return f"{parts.scheme}://{parts.netloc}" if self.wallet_url else None

    def prepare(self, folder: DataFolder, saved: SavedState) -> str | None:
        """Writes the wallet's file, and gives the secret, which the folder keeps for good."""
        urls = {name: url for name, url in vars(self).items() if url}
        if not urls and "operator" not in saved.passwords:
            return None
        secret = saved.passwords.setdefault("operator", new_secret())
        saved.save(folder)
        fields = {**urls, "secrets": [secret], "wallet_dropped": not self.wallet_url}
        lines = [f"{name} = {json.dumps(value)}\n" for name, value in fields.items()]
        write_private(folder.operators_file, "".join([f"[{HOUSE}]\n", *lines]).encode())
        return secret
