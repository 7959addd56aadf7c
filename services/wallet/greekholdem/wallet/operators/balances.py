"""Asks operators for players' balances, which are only for display."""

import json
from collections import Counter

from greekholdem.runtime.concurrency.tasks import loop_time
from greekholdem.wallet.operators import metrics
from greekholdem.wallet.operators.config import OperatorsFile
from greekholdem.wallet.operators.http import Http
from greekholdem.wallet.store.outbox import new_id

BALANCE_TIMEOUT_S = 2


class OperatorBalances:
    def __init__(self, file: OperatorsFile, http: Http) -> None:
        self._file = file
        self._http = http
        self._busy: Counter[str] = Counter()

    def keeps_money_of(self, player_id: str) -> bool:
        return self._file.operators.keep_money_of(player_id)

    async def ask(self, player_id: str, currency: str) -> int | None:
        """None if it cannot be had. No call queues, so a dead operator costs little."""
        operator, own_id = self._file.operators.split(player_id)
        endpoint, began = self._file.endpoints[operator], loop_time()
        if self._busy[operator] >= endpoint.max_calls:
            return None
        body = json.dumps({"player_id": own_id, "currency": currency})
        self._busy[operator] += 1
        try:
            answer = await self._http.send(endpoint, "balance", new_id(), body, BALANCE_TIMEOUT_S)
        finally:
            self._busy[operator] -= 1
        outcome = "unknown" if answer.balance is None else "done"
        metrics.count_try(operator, "balance", outcome, loop_time() - began)
        return answer.balance
