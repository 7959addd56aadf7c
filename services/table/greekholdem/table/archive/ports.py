"""What packing and archiving need of the dealer, whose deals move with their hands."""

from collections.abc import Mapping
from typing import Protocol


class PastDeals(Protocol):
    """Each call takes the last settled hand of each table, and may be repeated."""

    async def pack(self, last_hands: Mapping[str, int]) -> None: ...

    async def archive(self, location: str, last_hands: Mapping[str, int]) -> None: ...
