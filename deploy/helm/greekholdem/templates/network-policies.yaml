{{- if .Values.networkPolicy.enabled }}
# Closes every pod of the release, the migration's too, to all that is not named here or below.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "greekholdem.release" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "greekholdem.release" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.monitoring }}
  ingress:
    - from: {{ toJson . }}
      ports: [{port: 7003}]
  {{- end }}
  egress:
    - to:
        - podSelector:
            matchLabels: {{- include "greekholdem.release" . | nindent 14 }}
    {{- range .Values.networkPolicy.egress }}
    - {{ toJson . }}
    {{- end }}
{{- $services := include "greekholdem.services" . | fromYaml }}
{{- range $service := $services }}
{{- if $service.public }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "greekholdem.metadata" $service | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- toYaml $service.labels | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- if and (eq $service.name "web") $.Values.web.prometheusUrl }}
  egress: {{ toJson $.Values.networkPolicy.prometheus }}
  {{- end }}
  ingress:
    {{- if $service.callers }}
    - ports: [{port: 7001}]
      from:
        {{- range $service.callers }}
        - podSelector:
            matchLabels: {{- toYaml (get $services .).labels | nindent 14 }}
        {{- end }}
    {{- with $services.web }}
    - ports: [{port: 7000}]
      from:
        - podSelector:
            matchLabels: {{- toYaml .labels | nindent 14 }}
    {{- end }}
    {{- end }}
    {{- with $.Values.networkPolicy.clients }}
    - ports: [{port: 7000}]
      from: {{ toJson . }}
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
