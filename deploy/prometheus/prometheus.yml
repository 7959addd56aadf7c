# For deploy/compose.
global:
  scrape_interval: 5s
  scrape_timeout: 3s  # With the interval, how long the console takes to tell of a frozen process.
  evaluation_interval: 5s
  external_labels:
    web_url: ${WEB_URL}

rule_files: [alerts.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: greekholdem
    static_configs:
      - {targets: ["table-1:7003", "table-2:7003"], labels: {service: table}}
      - {targets: ["wallet:7003"], labels: {service: wallet}}
      - {targets: ["dealer:7003"], labels: {service: dealer}}
      - {targets: ["settlement:7003"], labels: {service: settlement}}
      - {targets: ["web:7003"], labels: {service: web}}
