{{/*
What each service is. `public` ones serve clients. `callers` may reach a service's internal port.
*/}}
{{- define "greekholdem.roster" -}}
table: {database: table, public: true, callers: [table]}
wallet: {database: wallet, public: true, callers: [table, settlement]}
dealer: {database: dealer, public: true, callers: [table, settlement]}
settlement: {database: table}
{{- if .Values.web.url }}
web: {public: true}
{{- end }}
{{- end }}

{{/* Each service's facts and values together, by name, with its resources' name and labels. */}}
{{- define "greekholdem.services" -}}
{{- $all := dict }}
{{- range $name, $facts := include "greekholdem.roster" . | fromYaml }}
{{- $labels := dict "app.kubernetes.io/name" "greekholdem" "app.kubernetes.io/instance" $.Release.Name "app.kubernetes.io/component" $name }}
{{- $own := dict "name" $name "fullName" (printf "%s-%s" $.Release.Name $name) "labels" $labels }}
{{- $given := get $.Values.services $name | default dict }}
{{- $_ := set $all $name (mergeOverwrite (deepCopy $.Values.defaults) $given $facts $own) }}
{{- end }}
{{- toYaml $all }}
{{- end }}

{{- define "greekholdem.metadata" -}}
name: {{ .fullName }}
labels: {{- toYaml .labels | nindent 2 }}
{{- end }}

{{- define "greekholdem.release" -}}
app.kubernetes.io/name: greekholdem
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}
