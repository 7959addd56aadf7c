# Copied by `make generate` from deploy/prometheus/alerts.yml.
# Each process must be scraped as job "greekholdem", with its kind in the label `service`.
# For the links to the runbook, give Prometheus the web service's URL as the external label `web_url`.
groups:
  # Staff who have just reconciled are watching this one.
  - name: greekholdem-books
    interval: 1s
    rules:
      - alert: LedgerDifference
        expr: >-
          max(greekholdem_ledger_difference_minor_units) > 0
          or max(greekholdem_ledger_problems) > 0
        labels: {severity: critical}
        annotations:
          summary: The books do not balance.
          runbook: docs/runbook.md#ledgerdifference
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/LedgerDifference"

  - name: greekholdem-money
    rules:
      # The age is already a duration, so there is no `for`.
      - alert: OldSettlement
        expr: max(greekholdem_outbox_age_seconds) > 20
        labels: {severity: critical}
        annotations:
          summary: A settlement has waited {{ $value | printf "%.0f" }} s for the ledger.
          runbook: docs/runbook.md#oldsettlement
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OldSettlement"

      - alert: SettlementRefused
        expr: max(greekholdem_outbox_refused) > 0
        labels: {severity: critical}
        annotations:
          summary: "Tables halted by a refused settlement: {{ $value }}."
          runbook: docs/runbook.md#settlementrefused
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/SettlementRefused"

      - alert: TableQuarantined
        expr: max(greekholdem_tables_quarantined) > 0
        labels: {severity: critical}
        annotations:
          summary: "Tables that cannot load or commit: {{ $value }}."
          runbook: docs/runbook.md#tablequarantined
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/TableQuarantined"

      # The timestamp is 0 until the room's first reconciliation ends.
      - alert: ReconciliationOverdue
        expr: time() - max(greekholdem_ledger_reconciled_timestamp_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The books have gone unchecked for too long.
          runbook: docs/runbook.md#reconciliationoverdue
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/ReconciliationOverdue"

      - alert: FullPassOverdue
        expr: time() - max(greekholdem_ledger_full_pass_timestamp_seconds) > 7 * 86400
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Old logs and ledger rows have not been read again for a week.
          runbook: docs/runbook.md#fullpassoverdue
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/FullPassOverdue"

      - alert: ArchiveDamaged
        expr: sum(increase(greekholdem_archive_damage_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: An archive file is lost or has changed.
          runbook: docs/runbook.md#archivedamaged
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/ArchiveDamaged"

      - alert: ArchiveFailing
        expr: max(greekholdem_archive_failing) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Old hands are not being packed or archived.
          runbook: docs/runbook.md#archivefailing
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/ArchiveFailing"

      - alert: IntegrityScanBehind
        expr: max(greekholdem_integrity_behind_seconds) > 1800
        labels: {severity: warning}
        annotations:
          summary: The search for cheats has not caught up for 30 minutes.
          runbook: docs/runbook.md#integrityscanbehind
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/IntegrityScanBehind"

  - name: greekholdem-games
    rules:
      - alert: StalledTable
        expr: sum(greekholdem_tables_stalled) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Tables that are long overdue to move: {{ $value }}."
          runbook: docs/runbook.md#stalledtable
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/StalledTable"

      # Each of these has lasted a minute already.
      - alert: StuckTournament
        expr: >-
          sum(greekholdem_tournaments_stuck) > 0
          or sum(greekholdem_tournament_messages_overdue) > 0
        labels: {severity: critical}
        annotations:
          summary: "A tournament cannot go on."
          runbook: docs/runbook.md#stucktournament
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/StuckTournament"

      - alert: OwnerlessTable
        expr: max(greekholdem_tables_ownerless) > 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Open tables that no node has taken: {{ $value }}."
          runbook: docs/runbook.md#ownerlesstable
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OwnerlessTable"

      # A few burns in a quiet room are one bad connection.
      - alert: HighBurnRate
        expr: >-
          sum(increase(greekholdem_dealer_burns_total[15m]))
          / sum(increase(greekholdem_dealer_seals_total[15m])) > 0.05
          and sum(increase(greekholdem_dealer_burns_total[15m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of seals were burned in 15 minutes."
          runbook: docs/runbook.md#highburnrate
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/HighBurnRate"

      - alert: HighVoidRate
        expr: sum(increase(greekholdem_voided_hands_total[1h])) > 2.5
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | printf "%.0f" }} hands were voided in an hour.'
          runbook: docs/runbook.md#highvoidrate
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/HighVoidRate"

  - name: greekholdem-services
    rules:
      - alert: HighErrorRate
        expr: >-
          sum by (service) (rate(greekholdem_rpcs_total{code=~"UNAVAILABLE|INTERNAL"}[5m]))
          / sum by (service) (rate(greekholdem_rpcs_total[5m])) > 0.05
          and sum by (service) (increase(greekholdem_rpcs_total{code=~"UNAVAILABLE|INTERNAL"}[5m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to the {{ $labels.service }} service fail."
          runbook: docs/runbook.md#higherrorrate
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/HighErrorRate"

      # A service with no pod has no `up` to be 0. A room may run without the web service.
      - alert: ServiceDown
        expr: >-
          max by (job, service) (up{job="greekholdem"}) == 0
          or absent(up{job="greekholdem", service="table"})
          or absent(up{job="greekholdem", service="wallet"})
          or absent(up{job="greekholdem", service="dealer"})
          or absent(up{job="greekholdem", service="settlement"})
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No process of the {{ $labels.service }} service answers.
          runbook: docs/runbook.md#servicedown
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/ServiceDown"

      - alert: DependencyDown
        expr: min by (dependency) (greekholdem_dependency_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A process cannot reach {{ $labels.dependency }}.
          runbook: docs/runbook.md#dependencydown
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/DependencyDown"

      # Redis's restart loses a few events, and is over before `for`.
      - alert: EventsDropped
        expr: >-
          sum by (service) (rate(greekholdem_bus_dropped_messages_total[2m])) > 0
          or sum by (service) (rate(greekholdem_bus_subscription_failures_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.service }} service keeps losing events on Redis.
          runbook: docs/runbook.md#eventsdropped
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/EventsDropped"

      - alert: CertificateExpiring
        expr: min by (use) (greekholdem_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.use }} certificate has less than 14 days left.
          runbook: docs/runbook.md#certificateexpiring
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/CertificateExpiring"

      - alert: OperatorFailing
        expr: >-
          sum by (operator) (increase(greekholdem_operator_attempts_total{call="debit", outcome="unknown"}[2m])) > 5
          unless sum by (operator) (increase(greekholdem_operator_attempts_total{call="debit", outcome="done"}[2m]))
          > sum by (operator) (increase(greekholdem_operator_attempts_total{call="debit", outcome="unknown"}[2m]))
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Most debits to the wallet of {{ $labels.operator }} get no usable answer."
          runbook: docs/runbook.md#operatorfailing
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OperatorFailing"

      - alert: OperatorCreditsStuck
        expr: max by (operator) (greekholdem_operator_oldest_seconds{what="money"}) > 300
        labels: {severity: critical}
        annotations:
          summary: "A credit or rollback has waited over 5 minutes for {{ $labels.operator }}."
          runbook: docs/runbook.md#operatorcreditsstuck
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OperatorCreditsStuck"

      - alert: OperatorCreditsHeld
        expr: max by (operator) (greekholdem_operator_credits_held) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Credits to {{ $labels.operator }} are held until finance releases them."
          runbook: docs/runbook.md#operatorcreditsheld
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OperatorCreditsHeld"

      - alert: OperatorWebhooksStuck
        expr: max by (operator) (greekholdem_operator_oldest_seconds{what="webhooks"}) > 900
        labels: {severity: warning}
        annotations:
          summary: "A webhook has waited over 15 minutes for {{ $labels.operator }}."
          runbook: docs/runbook.md#operatorwebhooksstuck
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OperatorWebhooksStuck"

      - alert: OperatorsFileWrong
        expr: max(greekholdem_operators_file_invalid) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A wallet cannot use the changed operators' file."
          runbook: docs/runbook.md#operatorsfilewrong
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/OperatorsFileWrong"

      - alert: RakebackLate
        expr: max(greekholdem_rakeback_late_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: "Rakeback has been due for over an hour."
          runbook: docs/runbook.md#rakebacklate
          runbook_url: "{{ $externalLabels.web_url }}/console/runbook/RakebackLate"

  # For two charts. Each call has its own series: too many to search a week for its worst minute.
  - name: greekholdem-charts
    interval: 5s
    rules:
      - record: service:greekholdem_rpcs_total:errors_1m
        expr: 60 * sum by (service) (rate(greekholdem_rpcs_total{code=~"UNAVAILABLE|INTERNAL"}[1m]))

      - record: service:greekholdem_rpc_seconds_bucket:p99_1m
        expr: histogram_quantile(0.99, sum by (service, le) (rate(greekholdem_rpc_seconds_bucket[1m])))
