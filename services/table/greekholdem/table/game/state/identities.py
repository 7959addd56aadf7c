"""Who is behind an alias at an anonymous table. The log is public, so it has only the alias."""

from hashlib import blake2s
from typing import NamedTuple, Self

SECRET_BYTES = 16
ALIAS_BYTES = 6


class Identity(NamedTuple):
    alias: str
    player_id: str
    secret: bytes

    @classmethod
    def of(cls, player_id: str, secret: bytes) -> Self:
        return cls(
            f"anon-{blake2s(secret, digest_size=ALIAS_BYTES).hexdigest()}", player_id, secret
        )

    def mask(self, digest: bytes, buy_in: int) -> bytes:
        """A request's digest would give its player away to anyone who guessed the request's id.

        Masking it again gives it back.
        """
        pad = blake2s(str(buy_in).encode(), key=self.secret).digest()
        return bytes(byte ^ pad[at] for at, byte in enumerate(digest))
