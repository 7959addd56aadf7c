# For deploy/compose.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: greekholdem
    static_configs:
      - {targets: ["table-1:7003", "table-2:7003"], labels: {service: table}}
      - {targets: ["wallet:7003"], labels: {service: wallet}}
      - {targets: ["dealer:7003"], labels: {service: dealer}}
      - {targets: ["settlement:7003"], labels: {service: settlement}}
      - {targets: ["web:7003"], labels: {service: web}}
