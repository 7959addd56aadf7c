"""The one way in which the protocol hashes: SHA-256 over a tag and length-prefixed fields."""

import struct
from functools import cache
from hashlib import sha256
from typing import TypeAlias

Field: TypeAlias = bytes | str | int

VERSION = 1
HASH_BYTES = 32

_length = struct.Struct(">I").pack
_number = struct.Struct(">IQ").pack


def encode(*fields: Field) -> bytes:
    """Each field after its length in 4 bytes. Text is UTF-8, a number 8 bytes, all big-endian."""
    parts: list[bytes] = []
    for field in fields:
        if isinstance(field, bytes):
            parts += _length(len(field)), field
        elif isinstance(field, str):
            parts += _length(len(text := field.encode())), text
        else:
            parts.append(_number(8, field))
    return b"".join(parts)


def preimage(tag: str, *fields: Field) -> bytes:
    return _encoded_tag(tag) + encode(*fields)


def digest(tag: str, *fields: Field) -> bytes:
    return sha256(preimage(tag, *fields)).digest()


def numbers(*values: int) -> bytes:
    """Several numbers as one field."""
    return struct.pack(f">{len(values)}Q", *values)


@cache
def _encoded_tag(tag: str) -> bytes:
    return encode(f"greekholdem/{VERSION}/{tag}")
