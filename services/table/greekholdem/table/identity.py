"""How this service presents itself to the others."""

import time

import grpc

from greekholdem.runtime.channels import bearer, open_channel
from greekholdem.table.settings import CallerSettings

TOKEN_REREAD_S = 5


class Identity:
    def __init__(self, settings: CallerSettings) -> None:
        self._token_file = settings.service_token_file
        self._token = ""
        self._reread_at_s = 0.0
        self._credentials = None
        if settings.tls_cert_file or settings.tls_ca_file:
            files = (settings.tls_ca_file, settings.tls_key_file, settings.tls_cert_file)
            self._credentials = grpc.ssl_channel_credentials(
                *(file.read_bytes() if file else None for file in files)
            )

    def connect(self, addresses: str) -> grpc.aio.Channel:
        return open_channel(addresses.replace(",", " ").split(), self._credentials)

    @property
    def metadata(self) -> tuple[tuple[str, str]]:
        if time.monotonic() >= self._reread_at_s:
            self._token = self._token_file.read_text("utf-8-sig").strip()
            self._reread_at_s = time.monotonic() + TOKEN_REREAD_S
        return bearer(self._token)
