"""Each operator's Prometheus series. Every wallet measures the same backlogs."""

from collections.abc import Iterable, Mapping

from prometheus_client import Counter, Gauge, Histogram

from greekholdem.wallet.ledger.calls import CallType
from greekholdem.wallet.store.operators import Backlog

RAKEBACK_LATE = Gauge("greekholdem_rakeback_late_seconds", "How long rakeback has been due.")
FILE_WRONG = Gauge(
    "greekholdem_operators_file_invalid", "1 while the file's change cannot be used."
)

_TRIES = Counter(
    "greekholdem_operator_attempts", "Tries of calls to operators.", ["operator", "call", "outcome"]
)
_SECONDS = Histogram(
    "greekholdem_operator_attempt_seconds", "Time that a try of a wallet's call took.", ["operator"]
)
_WAITING = Gauge(
    "greekholdem_operator_undelivered", "Undelivered money or webhooks.", ["operator", "what"]
)
_AGE = Gauge("greekholdem_operator_oldest_seconds", "The oldest one's age.", ["operator", "what"])
_GIVEN_UP = Gauge("greekholdem_operator_failed_webhooks", "Webhooks given up.", ["operator"])
_HELD = Gauge("greekholdem_operator_credits_held", "1 until finance releases them.", ["operator"])


def start_series(operators: Iterable[str]) -> None:
    for operator in operators:
        _SECONDS.labels(operator)
        for call in (*CallType, "balance"):
            for outcome in ("done", "unknown"):
                _TRIES.labels(operator, call, outcome)


def count_try(operator: str, call: str, outcome: str, seconds: float) -> None:
    _TRIES.labels(operator, call, outcome).inc()
    if call != CallType.WEBHOOK:
        _SECONDS.labels(operator).observe(seconds)


def show_backlogs(backlogs: Mapping[str, Backlog]) -> None:
    for operator, backlog in backlogs.items():
        _WAITING.labels(operator, "money").set(backlog.waiting_calls)
        _WAITING.labels(operator, "webhooks").set(backlog.waiting_webhooks)
        _AGE.labels(operator, "money").set(backlog.oldest_call_age_ms / 1000)
        _AGE.labels(operator, "webhooks").set(backlog.oldest_webhook_age_ms / 1000)
        _GIVEN_UP.labels(operator).set(backlog.failed_webhooks)
        _HELD.labels(operator).set(backlog.credits_held)
