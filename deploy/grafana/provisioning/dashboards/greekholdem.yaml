apiVersion: 1
providers:
  - name: greekholdem
    folder: greekholdem
    type: file
    options: {path: /etc/grafana/dashboards}
