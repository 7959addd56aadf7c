"""Every chart, once. Grafana's dashboards are generated from these, and the console draws them.

Queries expect each process to be scraped as job "greekholdem", with its kind in `service`.
Every settlement process measures the same outbox and books, so those gauges take `max`.
"""

from dataclasses import dataclass
from enum import StrEnum

WINDOW = "$__rate_interval"  # Grafana widens it with the period shown, and so does the console
MIN_WINDOW_S = 60


class Unit(StrEnum):
    """The values are Grafana's names."""

    COUNT = "short"
    SECONDS = "s"
    RATIO = "percentunit"
    BYTES = "bytes"


@dataclass(frozen=True)
class Query:
    legend: str  # "{{name}}" stands for the value of that label
    expr: str


@dataclass(frozen=True)
class Stat:
    """One number, as it is now."""

    title: str
    about: str
    expr: str
    unit: Unit = Unit.COUNT
    bad_from: float | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    about: str
    queries: tuple[Query, ...]
    unit: Unit = Unit.COUNT
    row: str = ""  # If set, Grafana begins a row of this name here.


@dataclass(frozen=True)
class Dashboard:
    name: str
    title: str
    stats: tuple[Stat, ...]
    charts: tuple[Chart, ...]


def _rate(series: str, by: str = "") -> str:
    return f"sum{f' by ({by}) ' if by else ''}(rate({series}[{WINDOW}]))"


def _per_minute(legend: str, series: str, by: str = "") -> Query:
    return Query(legend, f"60 * {_rate(f'greekholdem_{series}', by)}")


def _last_hour(series: str) -> str:
    return f"round(sum(increase(greekholdem_{series}[1h])))"


def _quantile(share: float, histogram: str, by: str = "le") -> str:
    return f"histogram_quantile({share}, {_rate(f'greekholdem_{histogram}_bucket', by)})"


def _spread(histogram: str) -> tuple[Query, ...]:
    return (
        Query("median", _quantile(0.5, histogram)),
        Query("99th percentile", _quantile(0.99, histogram)),
    )


PLAYERS = Stat("Seated players", "Seats taken.", "sum(greekholdem_seated_players)")
TABLES = Stat("Tables", "Open tables that a node owns.", "sum(greekholdem_tables_owned)")
HANDS = Stat("Hands, last hour", "Hands played to their end.", _last_hour("hands_total"))
STALLED = Stat(
    "Stalled tables",
    "Tables that are 10 s overdue to move, beyond any player's clock.",
    "sum(greekholdem_tables_stalled)",
    bad_from=1,
)
STUCK = Stat(
    "Stuck tournaments",
    "Those that for a minute have been unable to start, deal or end.",
    "sum(greekholdem_tournaments_stuck)",
    bad_from=1,
)
DIFFERENCE = Stat(
    "Ledger difference",
    "What the last scheduled reconciliation found, in minor units.",
    # Until there has been one, a zero would reassure without cause.
    "max(greekholdem_ledger_difference_minor_units"
    " and greekholdem_ledger_reconciled_timestamp_seconds > 0)",
    bad_from=1,
)
OLDEST = Stat(
    "Oldest settlement",
    "How long the oldest finished hand or cash-out has waited for the ledger.",
    "max(greekholdem_outbox_age_seconds)",
    Unit.SECONDS,
    bad_from=20,
)
RECONCILED = Stat(
    "Since reconciling",
    "The time since the last scheduled reconciliation ended.",
    "time() - max(greekholdem_ledger_reconciled_timestamp_seconds > 0)",
    Unit.SECONDS,
    bad_from=3600,
)

GAMES = Dashboard(
    "games",
    "The games",
    (PLAYERS, TABLES, HANDS, STALLED, STUCK),
    (
        Chart(
            "Hands a minute", "Hands played to their end.", (_per_minute("hands", "hands_total"),)
        ),
        Chart(
            "Actions a minute",
            "Betting actions, and those that the table made because time ran out.",
            (
                _per_minute("actions", "actions_total"),
                _per_minute("timed out", "action_timeouts_total"),
            ),
        ),
        Chart(
            "Players and streams",
            "One stream may carry many players.",
            (Query("seated", PLAYERS.expr), Query("streams", "sum(greekholdem_streams)")),
        ),
        Chart(
            "Action latency",
            "From an action's arrival at a node to its reply, which follows the commit.",
            _spread("action_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Stream lag",
            "How long a message waits in a node for its reader.",
            _spread("stream_lag_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Tables in trouble",
            "Overdue to move, held up by settlement, without a node, or in quarantine.",
            (
                Query("stalled", STALLED.expr),
                Query("held up", "sum(greekholdem_tables_held_up)"),
                Query("ownerless", "max(greekholdem_tables_ownerless)"),
                Query("quarantined", "max(greekholdem_tables_quarantined)"),
            ),
        ),
        Chart(
            "Tournaments",
            "Those that have not ended.",
            (Query("{{status}}", "sum by (status) (greekholdem_tournaments)"),),
            row="Tournaments",
        ),
        Chart(
            "Players in tournaments",
            "Entries that are paid for and not out.",
            (Query("entries", "sum(greekholdem_tournament_players)"),),
        ),
        Chart(
            "Tournament play a minute",
            "Entries made, players moved between tables, places decided, and tournaments ended.",
            (
                _per_minute("entries", "tournament_entries_total"),
                _per_minute("moves", "tournament_moves_total"),
                _per_minute("places", "tournament_places_total"),
                _per_minute("ended", "tournaments_ended_total"),
            ),
        ),
        Chart(
            "Tournaments in trouble",
            "Those that are stuck, and messages to or from their tables that are a minute late.",
            (
                Query("stuck", STUCK.expr),
                Query("messages", "sum(greekholdem_tournament_messages_overdue)"),
            ),
        ),
    ),
)

_USUAL = '"deposit|withdrawal|buy_in|cash_out|hand|entry|prize"'
_BY_OPERATOR = "max by (operator, what) "
MONEY = Dashboard(
    "money",
    "The money",
    (
        DIFFERENCE,
        RECONCILED,
        Stat(
            "Since a full pass",
            "All older history has been read again within this time.",
            "time() - max(greekholdem_ledger_full_pass_timestamp_seconds > 0)",
            Unit.SECONDS,
            bad_from=7 * 86400,
        ),
        OLDEST,
        Stat(
            "Refused settlements",
            "Each halts its table.",
            "max(greekholdem_outbox_refused)",
            bad_from=1,
        ),
    ),
    (
        Chart(
            "Rake a minute",
            "In minor units: what the house keeps, and what goes to the jackpot.",
            (
                _per_minute("{{currency}} rake", "rake_minor_units_total", "currency"),
                _per_minute("{{currency}} jackpot", "jackpot_drop_minor_units_total", "currency"),
            ),
        ),
        Chart(
            "Transactions a minute",
            "What the wallet posts, by kind.",
            (
                _per_minute("{{kind}}", f"wallet_transactions_total{{kind=~{_USUAL}}}", "kind"),
                _per_minute("other", f"wallet_transactions_total{{kind!~{_USUAL}}}"),
            ),
        ),
        Chart(
            "Settlement backlog",
            "Finished hands and cash-outs that the ledger has yet to post.",
            (Query("waiting", "max(greekholdem_outbox_entries)"),),
        ),
        Chart(
            "Settlement age",
            "How long the oldest of them has waited.",
            (Query("oldest", OLDEST.expr),),
            Unit.SECONDS,
        ),
        Chart(
            "Settlements a minute",
            "Celery's workers settle first. What they leave for 5 s is settled directly.",
            (_per_minute("{{path}}", "settlements_total", "path"),),
        ),
        Chart(
            "Refusals a minute",
            "Postings that the wallet turned down.",
            (
                _per_minute("lack of funds", 'wallet_refusals_total{reason="INSUFFICIENT_FUNDS"}'),
                _per_minute("other", 'wallet_refusals_total{reason!="INSUFFICIENT_FUNDS"}'),
            ),
        ),
        Chart(
            "Calls to operators a minute",
            "Tries of debits, credits, rollbacks and webhooks. An unknown outcome is tried again.",
            (_per_minute("{{operator}} {{outcome}}", "operator_tries_total", "operator, outcome"),),
            row="Operators",
        ),
        Chart(
            "Calls in progress",
            "To each operator's wallet, on average. It rises when one is slow.",
            (Query("{{operator}}", _rate("greekholdem_operator_try_seconds_sum", "operator")),),
        ),
        Chart(
            "Undelivered",
            "Credits and rollbacks, and webhooks, that an operator has yet to take.",
            (Query("{{operator}} {{what}}", f"{_BY_OPERATOR}(greekholdem_operator_waiting)"),),
        ),
        Chart(
            "Oldest undelivered",
            "How long the oldest of them has waited.",
            (
                Query(
                    "{{operator}} {{what}}", f"{_BY_OPERATOR}(greekholdem_operator_oldest_seconds)"
                ),
            ),
            Unit.SECONDS,
        ),
    ),
)

FAIRNESS = Dashboard(
    "fairness",
    "Fairness",
    (
        Stat("Seals, last hour", "Pairs of decks signed.", _last_hour("dealer_seals_total")),
        Stat(
            "Burns, last hour",
            "Seals thrown away in public, because a nonce did not come.",
            _last_hour("dealer_burns_total"),
        ),
        Stat(
            "Voids, last hour",
            "Hands that an admin stopped.",
            _last_hour("voided_hands_total"),
            bad_from=1,
        ),
        Stat(
            "Decks audited, last hour",
            "Played decks opened for an auditor.",
            _last_hour("dealer_openings_total"),
        ),
    ),
    (
        Chart(
            "Deals a minute",
            "Each seal is cut or burned, and each cut is closed once its hand is settled.",
            (
                _per_minute("sealed", "dealer_seals_total"),
                _per_minute("cut", "dealer_cuts_total"),
                _per_minute("closed", "dealer_closes_total"),
            ),
        ),
        Chart(
            "Share of seals burned",
            "A burn redeals, so a house or a player that could cause many could pick its cards.",
            (
                Query(
                    "burned",
                    f"{_rate('greekholdem_dealer_burns_total')}"
                    f" / clamp_min({_rate('greekholdem_dealer_seals_total')}, 1e-9)",
                ),
            ),
            Unit.RATIO,
        ),
        Chart(
            "Burns a minute",
            "A player is blamed for a missing nonce, unless the outage was ours.",
            (
                _per_minute("player blamed", 'dealer_burns_total{blamed="true"}'),
                _per_minute("our outage", 'dealer_burns_total{blamed="false"}'),
            ),
        ),
        Chart(
            "Voids a minute",
            "The tables and the dealer count them apart, and should agree.",
            (
                _per_minute("at the tables", "voided_hands_total"),
                _per_minute("at the dealer", 'dealer_closes_total{voided="true"}'),
            ),
        ),
    ),
)

SERVICES = Dashboard(
    "services",
    "The services",
    (
        Stat("Processes up", "Those that answer a scrape.", 'sum(up{job="greekholdem"})'),
        Stat(
            "Processes down",
            "Those that do not.",
            'sum(1 - up{job="greekholdem"})',
            bad_from=1,
        ),
        Stat(
            "Broken links",
            "From a process to a database, Redis or another service.",
            "sum(1 - greekholdem_dependency_up)",
            bad_from=1,
        ),
        Stat(
            "Failovers, last hour",
            "Tables taken over from a node whose lease lapsed.",
            _last_hour("failovers_total"),
        ),
    ),
    (
        Chart(
            "RPCs a minute",
            "Finished calls. A stream counts once, when it ends.",
            (_per_minute("{{service}}", "rpcs_total", "service"),),
        ),
        Chart(
            "RPC errors a minute",
            "Calls that failed through a fault of ours. A refusal is not one.",
            (_per_minute("{{service}}", 'rpcs_total{code=~"UNAVAILABLE|INTERNAL"}', "service"),),
        ),
        Chart(
            "RPC latency",
            "The 99th percentile of unary calls.",
            (Query("{{service}}", _quantile(0.99, "rpc_seconds", "service, le")),),
            Unit.SECONDS,
        ),
        Chart(
            "Tables in a commit",
            "A busy node makes larger batches, not more of them.",
            (
                Query(
                    "mean",
                    f"{_rate('greekholdem_commit_tables_sum')}"
                    f" / {_rate('greekholdem_commit_tables_count')}",
                ),
            ),
        ),
        Chart(
            "Commit time",
            "How long PostgreSQL takes over a table node's batch.",
            _spread("commit_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Tables by node",
            "Nodes even out their shares between hands. A sudden swap is a failover.",
            (Query("{{instance}}", "sum by (instance) (greekholdem_tables_owned)"),),
        ),
        Chart(
            "Events dropped a minute",
            "Messages that did not reach Redis. Watchers then get their events late.",
            (_per_minute("{{service}}", "bus_dropped_messages_total", "service"),),
        ),
        Chart(
            "CPU",
            "The busiest process of each service. One core is all that it can use.",
            (
                Query(
                    "{{service}}",
                    "max by (service) "
                    f'(rate(process_cpu_seconds_total{{job="greekholdem"}}[{WINDOW}]))',
                ),
            ),
            Unit.RATIO,
        ),
        Chart(
            "Memory",
            "The largest process of each service.",
            (
                Query(
                    "{{service}}",
                    'max by (service) (process_resident_memory_bytes{job="greekholdem"})',
                ),
            ),
            Unit.BYTES,
        ),
    ),
)

DASHBOARDS = {dashboard.name: dashboard for dashboard in (GAMES, MONEY, FAIRNESS, SERVICES)}
