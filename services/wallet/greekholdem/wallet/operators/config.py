"""The operators' file: where each one's wallet and webhooks are, and the secrets that sign for it.

It is read again whenever it changes, so a secret rotates with no restart. No message quotes it.
"""

import base64
import secrets
import ssl
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    TypeAdapter,
    ValidationError,
)

from greekholdem.runtime.config import web_urls
from greekholdem.runtime.errors import SetupError
from greekholdem.runtime.room_ids import HOUSE
from greekholdem.text import text_of
from greekholdem.wallet.ledger.operators import Operators

SETTING = "GREEKHOLDEM_OPERATORS_FILE"
SECRET_PREFIX = "whsec_"
SECRET_BYTES = range(24, 65)  # as Standard Webhooks has it
DEFAULT_MAX_CALLS = 32


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def check_secret(secret: str) -> str:
    secret = secret.strip()
    with suppress(ValueError):
        key = base64.b64decode(secret.removeprefix(SECRET_PREFIX), validate=True)
        if secret.startswith(SECRET_PREFIX) and len(key) in SECRET_BYTES:
            return secret
    raise ValueError(f"must be {SECRET_PREFIX} and then 24 to 64 bytes in base64")


def check_wallet_url(url: str) -> str:
    if "?" in url or "#" in url:
        raise ValueError("must have no query or fragment, since each call's name is added to it")
    return web_urls.check(url).rstrip("/")


def _check_authority(file: Path) -> Path:
    try:
        ssl.create_default_context(cafile=file)
    except OSError:
        raise ValueError("holds no PEM certificate") from None
    return file


class Endpoint(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    wallet_url: Annotated[str, AfterValidator(check_wallet_url)] | None = None
    webhook_url: Annotated[str, AfterValidator(web_urls.check)] | None = None
    secrets: Annotated[
        tuple[Annotated[str, AfterValidator(check_secret)], ...],
        Field(min_length=1, max_length=3, repr=False),
    ]
    ca_file: Annotated[FilePath, AfterValidator(_check_authority)] | None = None
    max_calls: Annotated[int, Field(ge=1, le=256)] = DEFAULT_MAX_CALLS
    wallet_dropped: bool = False


class OperatorsFile:
    def __init__(self, file: Path | None, names: frozenset[str]) -> None:
        """`names` are those that the token issuers give."""
        self._file = file
        self._saved: bytes | None = None
        self.endpoints: Mapping[str, Endpoint] = {}
        self.operators = Operators(names)
        self.reload()

    def reload(self) -> bool:
        """Whether it has changed. If it is now wrong, this raises and the last good one stays."""
        if self._file is None:
            return False
        try:
            saved = self._file.read_bytes()
        except OSError as error:
            raise SetupError(f"cannot read {SETTING}: {error.strerror}") from None
        if saved == self._saved:
            return False
        endpoints, names = _parse(saved), self.operators.names
        for name in endpoints.keys() - names - {HOUSE}:
            raise SetupError(
                f"{SETTING} has [{name}], which is neither [{HOUSE}] nor an operator"
                " in GREEKHOLDEM_JWT_EXTRA_ISSUERS"
            )
        if self._saved is not None:  # An editor may have written only a part of the file so far.
            for name in self.operators.with_wallet - _having(endpoints, "wallet_url"):
                raise SetupError(f"{SETTING} has lost the wallet_url of {name}; restart to drop it")
        self._saved, self.endpoints = saved, endpoints
        self.operators = Operators(
            names, _having(endpoints, "wallet_url"), _having(endpoints, "webhook_url")
        )
        return True

    def check_wallets_kept(self, earlier: Iterable[str]) -> None:
        """Or a file that was lost would move an operator's players to our wallet."""
        accounted = self.operators.with_wallet | _having(self.endpoints, "wallet_dropped")
        for name in sorted(set(earlier) - accounted):
            raise SetupError(
                f"the operator {name} has had its own wallet, so {SETTING} needs its wallet_url,"
                " or wallet_dropped = true"
            )


def _having(endpoints: Mapping[str, Endpoint], key: str) -> frozenset[str]:
    return frozenset(name for name, endpoint in endpoints.items() if getattr(endpoint, key))


def _parse(saved: bytes) -> dict[str, Endpoint]:
    try:
        return TypeAdapter(dict[str, Endpoint]).validate_python(tomllib.loads(text_of(saved)))
    except ValidationError as error:
        fault = error.errors()[0]
        problem = f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".replace("Value error, ", "")
    except UnicodeDecodeError:
        problem = "save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        problem = str(error)
    raise SetupError(f"{SETTING}: {problem}")
