"""Every chart, once. Grafana's dashboards are generated from these, and the console draws them.

Queries expect each process to be scraped as job "greekholdem", with its kind in `service`.
Every settlement process measures the same outbox and books, so those gauges take `max`.
A line that shows trouble keeps the worst of each step: see `queries.py`.
"""

from dataclasses import dataclass
from enum import StrEnum

from greekholdem.web.console.monitoring.queries import (
    STEP,
    Keeps,
    Query,
    highest,
    highest_of,
    highest_rate,
    last_hour,
    lowest,
    minute_rate,
    per_minute,
    rate,
    slowest_minute,
    spread,
    worst_minute,
)


class Unit(StrEnum):
    """The values are Grafana's names."""

    COUNT = "short"
    SECONDS = "s"
    RATIO = "percentunit"
    BYTES = "bytes"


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


PLAYERS = Stat("Seated players", "Seats taken.", "sum(greekholdem_seated_players)")
TABLES = Stat("Tables", "Open tables that a node owns.", "sum(greekholdem_tables_owned)")
HANDS = Stat("Hands, last hour", "Hands played to their end.", last_hour("hands_total"))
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
PROBLEMS = Stat(
    "Problems in the books",
    "What the last reconciliation listed. The console's Books page gives the amounts.",
    # Until there has been one, a zero would reassure without cause.
    "max(greekholdem_ledger_problems and greekholdem_ledger_reconciled_timestamp_seconds > 0)",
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
    "The time since the last reconciliation ended.",
    "time() - max(greekholdem_ledger_reconciled_timestamp_seconds > 0)",
    Unit.SECONDS,
    bad_from=3600,
)
FULL_PASS = Stat(
    "Since a full pass",
    "All older history has been read again within this time.",
    "time() - max(greekholdem_ledger_full_pass_timestamp_seconds > 0)",
    Unit.SECONDS,
    bad_from=7 * 86400,
)
REFUSED = Stat(
    "Refused settlements", "Each halts its table.", "max(greekholdem_outbox_refused)", bad_from=1
)

GAMES = Dashboard(
    "games",
    "The games",
    (PLAYERS, TABLES, HANDS, STALLED, STUCK),
    (
        Chart(
            "Hands a minute",
            "Hands played to their end.",
            (per_minute("hands", "hands_total"), slowest_minute("hands_total")),
        ),
        Chart(
            "Actions a minute",
            "Betting actions, and those that the table made because time ran out.",
            (
                per_minute("actions", "actions_total"),
                slowest_minute("actions_total"),
                worst_minute("timed out", "action_timeouts_total"),
            ),
        ),
        Chart(
            "Players and streams",
            "One stream may carry many players.",
            (
                Query("seated", PLAYERS.expr),
                lowest("fewest seated", PLAYERS.expr),
                Query("streams", "sum(greekholdem_streams)"),
            ),
        ),
        Chart(
            "Action latency",
            "From an action's arrival at a node to its reply, which follows the commit.",
            spread("action_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Stream lag",
            "How long a message waits in a node for its reader.",
            spread("stream_lag_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Tables in trouble",
            "Overdue to move, held up by settlement, without a node, or in quarantine.",
            (
                highest("stalled", STALLED.expr),
                highest("held up", "sum(greekholdem_tables_held_up)"),
                highest_of("ownerless", "greekholdem_tables_ownerless"),
                highest_of("quarantined", "greekholdem_tables_quarantined"),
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
                per_minute("entries", "tournament_entries_total"),
                per_minute("moves", "tournament_moves_total"),
                per_minute("places", "tournament_places_total"),
                per_minute("ended", "tournaments_ended_total"),
            ),
        ),
        Chart(
            "Tournaments in trouble",
            "Those that are stuck, and messages to or from their tables that are a minute late.",
            (
                highest("stuck", STUCK.expr),
                highest("messages", "sum(greekholdem_tournament_messages_overdue)"),
            ),
        ),
    ),
)

_USUAL = '"deposit|withdrawal|buy_in|cash_out|hand|entry|prize"'
MONEY = Dashboard(
    "money",
    "The money",
    (PROBLEMS, RECONCILED, FULL_PASS, OLDEST, REFUSED),
    (
        Chart(
            "Rake a minute",
            "In minor units: what the house keeps, and what goes to the jackpot.",
            (
                per_minute("{{currency}} rake", "rake_minor_units_total", "currency"),
                per_minute("{{currency}} jackpot", "jackpot_drop_minor_units_total", "currency"),
            ),
        ),
        Chart(
            "Transactions a minute",
            "What the wallet posts, by kind.",
            (
                per_minute("{{kind}}", f"wallet_transactions_total{{kind=~{_USUAL}}}", "kind"),
                per_minute("other", f"wallet_transactions_total{{kind!~{_USUAL}}}"),
            ),
        ),
        Chart(
            "Settlement backlog",
            "Finished hands and cash-outs that the ledger has yet to post.",
            (highest_of("waiting", "greekholdem_outbox_entries"),),
        ),
        Chart(
            "Settlement age",
            "How long the oldest of them has waited.",
            (highest_of("oldest", "greekholdem_outbox_age_seconds"),),
            Unit.SECONDS,
        ),
        Chart(
            "Settlements a minute",
            "Celery's workers settle first. What they leave for 5 s is settled directly.",
            (
                per_minute("celery", 'settlements_total{path="celery"}'),
                worst_minute("direct", 'settlements_total{path="direct"}'),
            ),
        ),
        Chart(
            "Refusals a minute",
            "Postings that the wallet turned down.",
            (
                worst_minute("lack of funds", 'wallet_refusals_total{reason="INSUFFICIENT_FUNDS"}'),
                worst_minute("other", 'wallet_refusals_total{reason!="INSUFFICIENT_FUNDS"}'),
            ),
        ),
        Chart(
            "Calls to operators a minute",
            "Tries of debits, credits, rollbacks and webhooks. An unknown outcome is tried again.",
            (
                per_minute(
                    "{{operator}} {{outcome}}",
                    'operator_attempts_total{outcome!="unknown"}',
                    "operator, outcome",
                ),
                worst_minute(
                    "{{operator}} unknown", 'operator_attempts_total{outcome="unknown"}', "operator"
                ),
            ),
            row="Operators",
        ),
        Chart(
            "Calls in progress",
            "To each operator's wallet, on average over a minute. It rises when one is slow.",
            (
                highest_rate(
                    "{{operator}}", minute_rate("operator_attempt_seconds_sum", "operator")
                ),
            ),
        ),
        Chart(
            "Undelivered",
            "Credits and rollbacks, and webhooks, that an operator has yet to take.",
            (
                highest_of(
                    "{{operator}} {{what}}", "greekholdem_operator_undelivered", "operator, what"
                ),
            ),
        ),
        Chart(
            "Oldest undelivered",
            "How long the oldest of them has waited.",
            (
                highest_of(
                    "{{operator}} {{what}}", "greekholdem_operator_oldest_seconds", "operator, what"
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
        Stat("Seals, last hour", "Pairs of decks signed.", last_hour("dealer_seals_total")),
        Stat(
            "Burns, last hour",
            "Seals thrown away in public, because a nonce did not come.",
            last_hour("dealer_burns_total"),
        ),
        Stat(
            "Voids, last hour",
            "Hands that an admin stopped.",
            last_hour("voided_hands_total"),
            bad_from=1,
        ),
        Stat(
            "Decks audited, last hour",
            "Played decks opened for an auditor.",
            last_hour("dealer_openings_total"),
        ),
    ),
    (
        Chart(
            "Deals a minute",
            "Each seal is cut or burned, and each cut is closed once its hand is settled.",
            (
                per_minute("sealed", "dealer_seals_total"),
                per_minute("cut", "dealer_cuts_total"),
                per_minute("closed", "dealer_closes_total"),
            ),
        ),
        Chart(
            "Share of seals burned",
            "A burn redeals, so a house or a player that could cause many could pick its cards.",
            (
                highest_rate(
                    "burned",
                    f"{minute_rate('dealer_burns_total')}"
                    f" / clamp_min({minute_rate('dealer_seals_total')}, 1e-9)",
                ),
            ),
            Unit.RATIO,
        ),
        Chart(
            "Burns a minute",
            "A player is blamed for a missing nonce, unless the outage was ours.",
            (
                worst_minute("player blamed", 'dealer_burns_total{blamed="true"}'),
                worst_minute("our outage", 'dealer_burns_total{blamed="false"}'),
            ),
        ),
        Chart(
            "Voids a minute",
            "The tables and the dealer count them apart, and should agree.",
            (
                worst_minute("at the tables", "voided_hands_total"),
                worst_minute("at the dealer", 'dealer_closes_total{voided="true"}'),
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
            last_hour("failovers_total"),
        ),
    ),
    (
        Chart(
            "Processes that did not answer",
            "Those that missed a scrape, by service.",
            (
                Query(
                    "{{service}}",
                    f'sum by (service) (1 - min_over_time(up{{job="greekholdem"}}[{STEP}]))',
                    Keeps.HIGHEST,
                ),
            ),
        ),
        Chart(
            "Links that broke",
            "Processes that could not reach each database, Redis or service.",
            (
                Query(
                    "{{dependency}}",
                    f"sum by (dependency) (1 - min_over_time(greekholdem_dependency_up[{STEP}]))",
                    Keeps.HIGHEST,
                ),
            ),
        ),
        Chart(
            "RPCs a minute",
            "Finished calls. A stream counts once, when it ends.",
            (per_minute("{{service}}", "rpcs_total", "service"),),
        ),
        Chart(
            "RPC errors a minute",
            "Calls that failed through a fault of ours. A refusal is not one.",
            (highest_of("{{service}}", "service:greekholdem_rpcs_total:errors_1m", "service"),),
        ),
        Chart(
            "RPC latency",
            "The 99th percentile of unary calls.",
            (
                highest_of(
                    "{{service}}", "service:greekholdem_rpc_seconds_bucket:p99_1m", "service"
                ),
            ),
            Unit.SECONDS,
        ),
        Chart(
            "Tables in a commit",
            "A busy node makes larger batches, not more of them.",
            (
                Query(
                    "mean",
                    f"{rate('commit_tables_sum')} / {rate('commit_tables_count')}",
                ),
            ),
        ),
        Chart(
            "Commit time",
            "How long PostgreSQL takes over a table node's batch.",
            spread("commit_seconds"),
            Unit.SECONDS,
        ),
        Chart(
            "Tables by node",
            "Nodes even out their shares between hands. A sudden swap is a failover.",
            (
                Query(
                    "{{instance}}", 'sum by (instance) (greekholdem_tables_owned{service="table"})'
                ),
            ),
        ),
        Chart(
            "Events dropped a minute",
            "Messages that did not reach Redis. Watchers then get their events late.",
            (worst_minute("{{service}}", "bus_dropped_messages_total", "service"),),
        ),
        Chart(
            "CPU",
            "The busiest process of each service. One core is all that it can use.",
            (
                highest_rate(
                    "{{service}}",
                    'max by (service) (rate(process_cpu_seconds_total{job="greekholdem"}[1m]))',
                ),
            ),
            Unit.RATIO,
        ),
        Chart(
            "Memory",
            "The largest process of each service.",
            (
                highest_of(
                    "{{service}}", 'process_resident_memory_bytes{job="greekholdem"}', "service"
                ),
            ),
            Unit.BYTES,
        ),
    ),
)

DASHBOARDS = {dashboard.name: dashboard for dashboard in (GAMES, MONEY, FAIRNESS, SERVICES)}
