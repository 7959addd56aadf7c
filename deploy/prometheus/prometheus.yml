# For deploy/compose.
global:
  scrape_interval: 5s
  evaluation_interval: 5s

# A pattern, so that Prometheus also starts without the file.
rule_files: ["alert[s].yml"]

scrape_configs:
  - job_name: table
    static_configs: [{targets: ["table-1:7003", "table-2:7003"]}]
  - job_name: wallet
    static_configs: [{targets: ["wallet:7003"]}]
  - job_name: dealer
    static_configs: [{targets: ["dealer:7003"]}]
  - job_name: settlement
    static_configs: [{targets: ["settlement:7003"]}]
