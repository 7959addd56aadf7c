# promtool test rules deploy/prometheus/alerts_test.yml
# A case without `exp_alerts` says that the alert is quiet at that time.
rule_files: [alerts.yml]
evaluation_interval: 10s

tests:
  - name: one cent fires at once, and so does a problem that has no amount
    interval: 1m
    external_labels: {web_url: "https://poker.example.com"}
    input_series:
      - series: greekholdem_ledger_difference_minor_units
        values: 0 1 0 0
      - series: greekholdem_ledger_problems
        values: 0 0 0 2
    alert_rule_test:
      - {alertname: LedgerDifference, eval_time: 0m}
      - alertname: LedgerDifference
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The books do not balance."
              runbook: docs/runbook.md#ledgerdifference
              runbook_url: https://poker.example.com/console/runbook/LedgerDifference
      - {alertname: LedgerDifference, eval_time: 2m}
      - alertname: LedgerDifference
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "The books do not balance."
              runbook: docs/runbook.md#ledgerdifference
              runbook_url: https://poker.example.com/console/runbook/LedgerDifference

  - name: a settlement may wait for the direct path, but not for long
    interval: 10s
    input_series:
      - series: greekholdem_outbox_age_seconds
        values: 6 16 26 0
    alert_rule_test:
      - {alertname: OldSettlement, eval_time: 10s}
      - alertname: OldSettlement
        eval_time: 20s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "A settlement has waited 26 s for the ledger."
              runbook: docs/runbook.md#oldsettlement
              runbook_url: /console/runbook/OldSettlement
      - {alertname: OldSettlement, eval_time: 30s}

  - name: two settlement processes see one refusal
    interval: 1m
    input_series:
      - series: greekholdem_outbox_refused{instance="a"}
        values: 0 1
      - series: greekholdem_outbox_refused{instance="b"}
        values: 0 1
    alert_rule_test:
      - {alertname: SettlementRefused, eval_time: 0m}
      - alertname: SettlementRefused
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables halted by a refused settlement: 1."
              runbook: docs/runbook.md#settlementrefused
              runbook_url: /console/runbook/SettlementRefused

  - name: a table goes into quarantine, and is paid out
    interval: 1m
    input_series:
      - series: greekholdem_tables_quarantined{instance="a"}
        values: 0 1 0
    alert_rule_test:
      - {alertname: TableQuarantined, eval_time: 0m}
      - alertname: TableQuarantined
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables that cannot load or commit: 1."
              runbook: docs/runbook.md#tablequarantined
              runbook_url: /console/runbook/TableQuarantined
      - {alertname: TableQuarantined, eval_time: 2m}

  - name: a restart is no lapse in reconciling, but an hour and a quarter is
    interval: 1m
    input_series:
      - series: greekholdem_ledger_reconciled_timestamp_seconds
        values: 0+60x69 0x4 4500x90
    alert_rule_test:
      - {alertname: ReconciliationOverdue, eval_time: 74m}
      - {alertname: ReconciliationOverdue, eval_time: 149m}
      - alertname: ReconciliationOverdue
        eval_time: 151m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "The books have gone unchecked for too long."
              runbook: docs/runbook.md#reconciliationoverdue
              runbook_url: /console/runbook/ReconciliationOverdue

  - name: a full pass may be a week old
    interval: 1m
    input_series:
      - series: greekholdem_ledger_full_pass_timestamp_seconds
        values: -601200x90  # a week before the hour
    alert_rule_test:
      - {alertname: FullPassOverdue, eval_time: 74m}
      - alertname: FullPassOverdue
        eval_time: 76m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Old logs and ledger rows have not been read again for a week."
              runbook: docs/runbook.md#fullpassoverdue
              runbook_url: /console/runbook/FullPassOverdue

  - name: one damaged archive file is enough, and a failing run must last
    interval: 1m
    input_series:
      - series: greekholdem_archive_damage_total{instance="a"}
        values: 0x4 1x80
      - series: greekholdem_archive_failing{instance="a"}
        values: 1 0 1x80
    alert_rule_test:
      - {alertname: ArchiveDamaged, eval_time: 4m}
      - alertname: ArchiveDamaged
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: An archive file is lost or has changed.
              runbook: docs/runbook.md#archivedamaged
              runbook_url: /console/runbook/ArchiveDamaged
      - {alertname: ArchiveFailing, eval_time: 61m}
      - alertname: ArchiveFailing
        eval_time: 63m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Old hands are not being packed or archived.
              runbook: docs/runbook.md#archivefailing
              runbook_url: /console/runbook/ArchiveFailing

  - name: the search for cheats may be behind for half an hour
    interval: 1m
    input_series:
      - series: greekholdem_integrity_behind_seconds{instance="a"}
        values: 0+60x40
    alert_rule_test:
      - {alertname: IntegrityScanBehind, eval_time: 30m}
      - alertname: IntegrityScanBehind
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The search for cheats has not caught up for 30 minutes.
              runbook: docs/runbook.md#integrityscanbehind
              runbook_url: /console/runbook/IntegrityScanBehind

  - name: a stall must last
    interval: 10s
    input_series:
      - series: greekholdem_tables_stalled{instance="a"}
        values: 1 1 0 1x5
      - series: greekholdem_tables_stalled{instance="b"}
        values: 0 0 0 2x5
    alert_rule_test:
      - {alertname: StalledTable, eval_time: 10s}
      - {alertname: StalledTable, eval_time: 50s}
      - alertname: StalledTable
        eval_time: 60s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Tables that are long overdue to move: 3."
              runbook: docs/runbook.md#stalledtable
              runbook_url: /console/runbook/StalledTable

  - name: a tournament is stuck at its director, or on the way to one of its tables
    interval: 10s
    input_series:
      - series: greekholdem_tournaments_stuck{instance="a"}
        values: 0 1 0 0
      - series: greekholdem_tournament_messages_overdue{instance="b"}
        values: 0 0 0 2
    alert_rule_test:
      - {alertname: StuckTournament, eval_time: 0s}
      - alertname: StuckTournament
        eval_time: 10s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "A tournament cannot go on."
              runbook: docs/runbook.md#stucktournament
              runbook_url: /console/runbook/StuckTournament
      - {alertname: StuckTournament, eval_time: 20s}
      - alertname: StuckTournament
        eval_time: 30s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "A tournament cannot go on."
              runbook: docs/runbook.md#stucktournament
              runbook_url: /console/runbook/StuckTournament

  - name: a failover is not an ownerless table
    interval: 10s
    input_series:
      - series: greekholdem_tables_ownerless
        values: 5 0 0 2x5
    alert_rule_test:
      - {alertname: OwnerlessTable, eval_time: 0s}
      - {alertname: OwnerlessTable, eval_time: 50s}
      - alertname: OwnerlessTable
        eval_time: 60s
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: "Open tables that no node has taken: 2."
              runbook: docs/runbook.md#ownerlesstable
              runbook_url: /console/runbook/OwnerlessTable

  - name: one seal in ten is too many burns
    interval: 1m
    input_series:
      - series: greekholdem_dealer_seals_total
        values: 0+100x30
      - series: greekholdem_dealer_burns_total{blamed="true"}
        values: 0+10x30
    alert_rule_test:
      - alertname: HighBurnRate
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "10% of seals were burned in 15 minutes."
              runbook: docs/runbook.md#highburnrate
              runbook_url: /console/runbook/HighBurnRate

  - name: one seal in a hundred is not
    interval: 1m
    input_series:
      - series: greekholdem_dealer_seals_total
        values: 0+1000x30
      - series: greekholdem_dealer_burns_total{blamed="true"}
        values: 0+10x30
    alert_rule_test:
      - {alertname: HighBurnRate, eval_time: 20m}

  - name: nor are a few burns in a quiet room
    interval: 1m
    input_series:
      - series: greekholdem_dealer_seals_total
        values: 0+1x30
      - series: greekholdem_dealer_burns_total{blamed="true"}
        values: 0x9 5x20
    alert_rule_test:
      - {alertname: HighBurnRate, eval_time: 20m}

  - name: the third void in an hour fires
    interval: 1m
    input_series:
      - series: greekholdem_voided_hands_total
        values: 0x69 2x9 3x70
    alert_rule_test:
      - {alertname: HighVoidRate, eval_time: 75m}
      - alertname: HighVoidRate
        eval_time: 85m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "3 hands were voided in an hour."
              runbook: docs/runbook.md#highvoidrate
              runbook_url: /console/runbook/HighVoidRate
      - {alertname: HighVoidRate, eval_time: 135m}

  - name: our faults are errors, and a caller's are not
    interval: 1m
    input_series:
      - series: greekholdem_rpcs_total{service="wallet", code="OK"}
        values: 0+80x20
      - series: greekholdem_rpcs_total{service="wallet", code="INTERNAL"}
        values: 0+20x20
      - series: greekholdem_rpcs_total{service="table", code="UNAVAILABLE"}
        values: 0+5x20
      - series: greekholdem_rpcs_total{service="table", code="PERMISSION_DENIED"}
        values: 0+500x20
      - series: greekholdem_rpcs_total{service="dealer", code="UNAVAILABLE"}
        values: 0+1x20
    alert_rule_test:
      - {alertname: HighErrorRate, eval_time: 4m}
      - alertname: HighErrorRate
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, service: wallet}
            exp_annotations:
              summary: "20% of calls to the wallet service fail."
              runbook: docs/runbook.md#higherrorrate
              runbook_url: /console/runbook/HighErrorRate

  - name: a service is down when its last process is, or when it has none
    interval: 1m
    input_series:
      - series: up{job="greekholdem", service="table", instance="a"}
        values: 0x9
      - series: up{job="greekholdem", service="table", instance="b"}
        values: 1x9
      - series: up{job="greekholdem", service="wallet", instance="a"}
        values: 1 1 0 0 1x5
      - series: up{job="greekholdem", service="dealer", instance="a"}
        values: 1x4 stale
      - series: up{job="greekholdem", service="settlement", instance="a"}
        values: 1x9
    alert_rule_test:
      - {alertname: ServiceDown, eval_time: 1m}
      - alertname: ServiceDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: greekholdem, service: wallet}
            exp_annotations:
              summary: "No process of the wallet service answers."
              runbook: docs/runbook.md#servicedown
              runbook_url: /console/runbook/ServiceDown
      - alertname: ServiceDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: greekholdem, service: dealer}
            exp_annotations:
              summary: "No process of the dealer service answers."
              runbook: docs/runbook.md#servicedown
              runbook_url: /console/runbook/ServiceDown

  - name: one process that has lost Redis is enough
    interval: 1m
    input_series:
      - series: greekholdem_dependency_up{dependency="redis", instance="a"}
        values: 1 0 0
      - series: greekholdem_dependency_up{dependency="redis", instance="b"}
        values: 1 1 1
    alert_rule_test:
      - {alertname: DependencyDown, eval_time: 1m}
      - alertname: DependencyDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, dependency: redis}
            exp_annotations:
              summary: "A process cannot reach redis."
              runbook: docs/runbook.md#dependencydown
              runbook_url: /console/runbook/DependencyDown

  - name: events that are lost for minutes fire, and one burst does not
    interval: 1m
    input_series:
      - series: greekholdem_bus_dropped_messages_total{service="dealer"}
        values: 0 5000x20
      - series: greekholdem_bus_dropped_messages_total{service="wallet"}
        values: 0+1x10 10x10
      - series: greekholdem_bus_subscription_failures_total{service="table"}
        values: 0+240x10 2400x10
    alert_rule_test:
      - {alertname: EventsDropped, eval_time: 5m}
      - alertname: EventsDropped
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, service: wallet}
            exp_annotations:
              summary: "The wallet service keeps losing events on Redis."
              runbook: docs/runbook.md#eventsdropped
              runbook_url: /console/runbook/EventsDropped
          - exp_labels: {severity: warning, service: table}
            exp_annotations:
              summary: "The table service keeps losing events on Redis."
              runbook: docs/runbook.md#eventsdropped
              runbook_url: /console/runbook/EventsDropped
      - {alertname: EventsDropped, eval_time: 15m}

  - name: a certificate warns 14 days ahead
    interval: 1m
    input_series:
      - series: greekholdem_certificate_expiry_timestamp_seconds{use="public"}
        values: 1209720x5
    alert_rule_test:
      - {alertname: CertificateExpiring, eval_time: 1m}
      - alertname: CertificateExpiring
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, use: public}
            exp_annotations:
              summary: "The public certificate has less than 14 days left."
              runbook: docs/runbook.md#certificateexpiring
              runbook_url: /console/runbook/CertificateExpiring

  - name: OperatorFailing fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_operator_attempts_total{operator="acme", call="debit", outcome="unknown"}
        values: 0 0 0+20x10
    alert_rule_test:
      - {alertname: OperatorFailing, eval_time: 2m}
      - alertname: OperatorFailing
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, operator: acme}
            exp_annotations:
              summary: "Most debits to the wallet of acme get no usable answer."
              runbook: docs/runbook.md#operatorfailing
              runbook_url: /console/runbook/OperatorFailing

  - name: OperatorCreditsStuck fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_operator_oldest_seconds{operator="acme", what="money"}
        values: 0+60x10
    alert_rule_test:
      - {alertname: OperatorCreditsStuck, eval_time: 4m}
      - alertname: OperatorCreditsStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, operator: acme}
            exp_annotations:
              summary: "A credit or rollback has waited over 5 minutes for acme."
              runbook: docs/runbook.md#operatorcreditsstuck
              runbook_url: /console/runbook/OperatorCreditsStuck

  - name: OperatorCreditsHeld fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_operator_credits_held{operator="acme"}
        values: 0 0 0 1x10
    alert_rule_test:
      - {alertname: OperatorCreditsHeld, eval_time: 2m}
      - alertname: OperatorCreditsHeld
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, operator: acme}
            exp_annotations:
              summary: "Credits to acme are held until finance releases them."
              runbook: docs/runbook.md#operatorcreditsheld
              runbook_url: /console/runbook/OperatorCreditsHeld

  - name: OperatorWebhooksStuck fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_operator_oldest_seconds{operator="acme", what="webhooks"}
        values: 0+180x10
    alert_rule_test:
      - {alertname: OperatorWebhooksStuck, eval_time: 4m}
      - alertname: OperatorWebhooksStuck
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, operator: acme}
            exp_annotations:
              summary: "A webhook has waited over 15 minutes for acme."
              runbook: docs/runbook.md#operatorwebhooksstuck
              runbook_url: /console/runbook/OperatorWebhooksStuck

  - name: OperatorsFileWrong fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_operators_file_invalid
        values: 0 0 0 1x10
    alert_rule_test:
      - {alertname: OperatorsFileWrong, eval_time: 2m}
      - alertname: OperatorsFileWrong
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "A wallet cannot use the changed operators' file."
              runbook: docs/runbook.md#operatorsfilewrong
              runbook_url: /console/runbook/OperatorsFileWrong

  - name: RakebackLate fires once its bound is passed
    interval: 1m
    input_series:
      - series: greekholdem_rakeback_late_seconds
        values: 0+720x10
    alert_rule_test:
      - {alertname: RakebackLate, eval_time: 4m}
      - alertname: RakebackLate
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Rakeback has been due for over an hour."
              runbook: docs/runbook.md#rakebacklate
              runbook_url: /console/runbook/RakebackLate
