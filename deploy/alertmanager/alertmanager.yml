# Routes the alerts of deploy/prometheus/alerts.yml. Nobody is told until you fill in the receivers.
templates: [notifications.tmpl]

route:
  receiver: warnings
  group_by: [alertname]
  group_wait: 1m
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: [severity="critical"]
      receiver: on-call
      group_wait: 5s
      group_interval: 1m
      repeat_interval: 1h

inhibit_rules:
  # A service that is down cannot be reached either. One notification is enough.
  - source_matchers: [alertname="ServiceDown", service="wallet"]
    target_matchers: [alertname="DependencyDown", dependency="wallet"]
  - source_matchers: [alertname="ServiceDown", service="dealer"]
    target_matchers: [alertname="DependencyDown", dependency="dealer"]
  - source_matchers: [alertname="ServiceDown", service="table"]
    target_matchers: [alertname="DependencyDown", dependency="table"]

receivers:
  - name: on-call
    # pagerduty_configs: [{routing_key_file: /etc/alertmanager/pagerduty.secret}]
  - name: warnings
    # slack_configs: [{api_url_file: /etc/alertmanager/slack.secret, send_resolved: true}]
