"""The dealer's `DealStore` port, in dictionaries."""

from dataclasses import replace

from tests.support.memory.timing import round_trip


class MemoryDeals:
    def __init__(self):
        self.rows = {}  # by table and hand, and then by attempt

    async def hands(self, keys):
        await round_trip()
        return {key: list(map(replace, self.rows.get(key, {}).values())) for key in keys}

    async def append(self, new, timeout_ms):
        await round_trip()
        if (
            any(self._row(each) for each in new.sealed)
            or any(_is_decided(self._row(each)) for each in new.decided)
            or any((row := self._row(each)) and row.closing for each in new.closed)
        ):
            return False
        for each in new.sealed:
            sealed = replace(each, nonces=None, burn=None, closing=None)
            self.rows.setdefault(each.key[:2], {})[each.key.attempt] = sealed
        for each in new.decided:
            row = self._row(each)
            row.nonces, row.burn = each.nonces, each.burn
        for each in new.closed:
            self._row(each).closing = each.closing
        return True

    async def write_nothing(self):
        await round_trip()

    def _row(self, attempt):
        return self.rows.get(attempt.key[:2], {}).get(attempt.key.attempt)


def _is_decided(row):
    return row is not None and (row.nonces is not None or row.burn is not None)
