{{- with .Values.monitoring.dashboardLabels }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboards
  labels:
    {{- include "greekholdem.release" $ | nindent 4 }}
    {{- toYaml . | nindent 4 }}
data:
  {{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
  greekholdem-{{ base $path }}: {{ $.Files.Get $path | toJson }}
  {{- end }}
{{- end }}
{{- if .Values.monitoring.operator.enabled }}
{{- $labels := merge (include "greekholdem.release" . | fromYaml) .Values.monitoring.operator.labels }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "greekholdem.release" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      interval: 5s
      scrapeTimeout: 3s
      # The dashboards and the alerts select by these two.
      relabelings:
        - {targetLabel: job, replacement: greekholdem}
        - targetLabel: service
          sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  labels: {{- toYaml $labels | nindent 4 }}
{{- $webUrl := trimSuffix "/" .Values.web.url }}
spec: {{- .Files.Get "files/alerts.yml" | replace "{{ $externalLabels.web_url }}" $webUrl | nindent 2 }}
{{- end }}
