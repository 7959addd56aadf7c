"""HMAC_DRBG with SHA-256, as in NIST SP 800-90A section 10.1.2. No instance is ever reseeded."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import chain, repeat

MAX_REQUEST_BYTES = 65_536  # the standard's limit
STREAM_REQUEST_BYTES = 64  # nearly always enough for a shuffle

_OUTPUT_BYTES = 32
_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))


class Generator:
    __slots__ = ("_inner", "_outer", "_value")

    def __init__(self, seed: bytes) -> None:
        """`seed` is the standard's entropy input, nonce and personalization string, joined."""
        self._rekey(b"\x00" * _OUTPUT_BYTES)
        self._value = b"\x01" * _OUTPUT_BYTES
        self._update(seed)

    def generate(self, count: int, additional_input: bytes = b"") -> bytes:
        if not 0 <= count <= MAX_REQUEST_BYTES:
            raise ValueError(f"one request gives at most {MAX_REQUEST_BYTES} bytes, not {count}")
        if additional_input:
            self._update(additional_input)
        blocks = []
        for _ in range(0, count, _OUTPUT_BYTES):
            self._value = self._hmac(self._value)
            blocks.append(self._value)
        self._update(additional_input)
        return b"".join(blocks)[:count]

    def stream(self) -> Iterator[int]:
        """The bytes of one request after another, each made when the last is used up."""
        return chain.from_iterable(map(self.generate, repeat(STREAM_REQUEST_BYTES)))

    def _update(self, data: bytes) -> None:
        for separator in (b"\x00", b"\x01") if data else (b"\x00",):
            self._rekey(self._hmac(self._value + separator + data))
            self._value = self._hmac(self._value)

    # HMAC is spelt out so that a key's pads are hashed once. The `hmac` module takes three times
    # as long, and this is most of what a deal costs.
    def _rekey(self, key: bytes) -> None:
        block = key.ljust(64, b"\x00")
        self._inner = sha256(block.translate(_INNER_PAD))
        self._outer = sha256(block.translate(_OUTER_PAD))

    def _hmac(self, message: bytes) -> bytes:
        inner, outer = self._inner.copy(), self._outer.copy()
        inner.update(message)
        outer.update(inner.digest())
        return outer.digest()
