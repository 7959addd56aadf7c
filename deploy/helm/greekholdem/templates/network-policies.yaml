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
    {{- if (.Values.tracing | default dict).endpoint }}
    {{- range .Values.networkPolicy.tracing }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
{{- $mesh := .Values.networkPolicy.mesh | default dict }}
{{- if kindIs "bool" $mesh.enabled | ternary $mesh.enabled .Values.publicTls.byMesh }}
{{- $own := dict "podSelector" (dict "matchLabels" (include "greekholdem.release" . | fromYaml)) }}
{{- $monitoring := .Values.networkPolicy.monitoring | default list }}
---
# What a mesh's proxy needs, which shares its pod's address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}-mesh
  labels: {{- include "greekholdem.release" . | nindent 4 }}
spec:
  podSelector: {{ toJson $own.podSelector }}
  policyTypes: [Ingress, Egress]
  egress: {{ toJson $mesh.controlPlanes }}
  ingress:
    {{- if and $monitoring $mesh.metricsPorts }}
    - {from: {{ toJson $monitoring }}, ports: {{ toJson $mesh.metricsPorts }}}
    {{- end }}
    {{- with $mesh.probes }}
    - {from: {{ toJson . }}, ports: [{port: 7002}]}
    {{- end }}
    {{- with $mesh.tunnelPorts }}
    - from: {{ concat (list $own) ($.Values.networkPolicy.clients | default list) $monitoring | toJson }}
      ports: {{ toJson . }}
    {{- end }}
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
