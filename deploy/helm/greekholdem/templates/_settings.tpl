{{/* Takes the root context and a service. Gives its variables, but for those from secrets. */}}
{{- define "greekholdem.settings" -}}
{{- $root := first . }}
{{- $service := last . }}
{{- $auth := $root.Values.auth }}
{{- $public := $root.Values.publicTls }}
{{- if eq (empty $auth.jwksUrl) (empty $auth.publicKey) }}
{{- fail "set either auth.jwksUrl or auth.publicKey" }}
{{- end }}
{{- if eq (empty $public.secret) (empty $public.byMesh) }}
{{- fail "set either publicTls.secret or publicTls.byMesh" }}
{{- end }}
{{- if not $auth.roles }}
{{- fail "set auth.roles, to say which claims grant which roles" }}
{{- end -}}
GREEKHOLDEM_HEALTH_LISTEN: 0.0.0.0:7002
GREEKHOLDEM_METRICS_LISTEN: 0.0.0.0:7003
{{- if $service.database }}
GREEKHOLDEM_INTERNAL_TLS_DIR: /run/greekholdem/internal-tls
{{- end }}
GREEKHOLDEM_JWT_ISSUER: {{ required "set auth.issuer" $auth.issuer | quote }}
GREEKHOLDEM_JWT_AUDIENCE: {{ $auth.audience | quote }}
GREEKHOLDEM_JWT_ROLES: {{ toJson $auth.roles | quote }}
{{- with $auth.audienceClaim }}
GREEKHOLDEM_JWT_AUDIENCE_CLAIM: {{ quote . }}
{{- end }}
{{- with $auth.idClaim }}
GREEKHOLDEM_JWT_ID_CLAIM: {{ quote . }}
{{- end }}
{{- if $auth.extraIssuers }}
GREEKHOLDEM_JWT_EXTRA_ISSUERS: {{ include "greekholdem.extraIssuers" $auth | quote }}
{{- end }}
{{- if $auth.jwksUrl }}
GREEKHOLDEM_JWKS_URL: {{ $auth.jwksUrl | quote }}
{{- else }}
GREEKHOLDEM_JWT_PUBLIC_KEY_FILE: /run/greekholdem/issuer/issuer.pem
{{- end }}
{{- if $service.callers }}
GREEKHOLDEM_INTERNAL_LISTEN: 0.0.0.0:7001
{{- end }}
{{- if $service.public }}
GREEKHOLDEM_LISTEN: 0.0.0.0:7000
{{- if $public.byMesh }}
GREEKHOLDEM_TLS_BY_MESH: "true"
{{- else }}
GREEKHOLDEM_TLS_CERT_FILE: /run/greekholdem/public-tls/tls.crt
GREEKHOLDEM_TLS_KEY_FILE: /run/greekholdem/public-tls/tls.key
{{- end }}
{{- else }}
GREEKHOLDEM_LISTEN: 127.0.0.1:7000
{{- end }}
{{- if eq $service.database "table" }}
GREEKHOLDEM_DEALER_ADDRESS: {{ $root.Release.Name }}-dealer-internal:7001
GREEKHOLDEM_WALLET_ADDRESS: {{ $root.Release.Name }}-wallet-internal:7001
{{- end }}
{{- if eq $service.name "table" }}
GREEKHOLDEM_ADVERTISE: $(POD_IP):7001
{{- with $service.advertisePublic }}
GREEKHOLDEM_ADVERTISE_PUBLIC: {{ quote . }}
{{- end }}
{{- with $service.drainSeconds }}
GREEKHOLDEM_DRAIN_S: {{ int . | quote }}
{{- end }}
{{- end }}
{{- $tracing := $root.Values.tracing | default dict }}
{{- if and $service.database $tracing.endpoint }}
{{- $ratio := $tracing.sampleRatio }}
{{- $ratio = kindIs "string" $ratio | ternary $ratio (toJson $ratio) }}
{{- if not (regexMatch `^(0(\.[0-9]+)?|1(\.0+)?)$` $ratio) }}
{{- fail "set tracing.sampleRatio to a number from 0 to 1" }}
{{- end }}
OTEL_TRACES_EXPORTER: otlp
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote $tracing.endpoint }}
OTEL_EXPORTER_OTLP_PROTOCOL: {{ $tracing.protocol | default "" | quote }}
OTEL_TRACES_SAMPLER: traceidratio
OTEL_TRACES_SAMPLER_ARG: {{ quote $ratio }}
{{- end }}
{{- if and (eq $service.name "wallet") $root.Values.secrets.operators }}
GREEKHOLDEM_OPERATORS_FILE: /run/greekholdem/operators/operators.toml
{{- end }}
{{- if eq $service.name "dealer" }}
GREEKHOLDEM_KEYS_DIR: /run/greekholdem/keys
{{- end }}
{{- if eq $service.name "web" }}
{{- $web := $root.Values.web }}
GREEKHOLDEM_WEB_URL: {{ $web.url | quote }}
GREEKHOLDEM_ALLOWED_ORIGINS: {{ join "," $web.allowedOrigins | quote }}
GREEKHOLDEM_PROMETHEUS_URL: {{ $web.prometheusUrl | quote }}
{{- $name := $web.apiServerName }}
{{- $suffix := "-internal" }}
{{- if not (or $name $public.byMesh) }}
{{- if pick ($service.env | default dict) "GREEKHOLDEM_TABLE_ADDRESS" "GREEKHOLDEM_WALLET_ADDRESS" "GREEKHOLDEM_DEALER_ADDRESS" }}
{{- /* With addresses of the operator's, each host must be the name on its certificate. */}}
{{- $suffix = "" }}
{{- else }}
{{- /* All three serve one certificate, which need not have their headless names. */}}
{{- $name = printf "%s-table" $root.Release.Name }}
{{- end }}
{{- end }}
GREEKHOLDEM_API_SERVER_NAME: {{ quote $name }}
{{- range list "table" "wallet" "dealer" }}
GREEKHOLDEM_{{ upper . }}_ADDRESS: {{ $root.Release.Name }}-{{ . }}{{ $suffix }}:7000
{{- end }}
{{- if $web.apiCaSecret }}
GREEKHOLDEM_API_CA_FILE: /run/greekholdem/api-ca/ca.crt
{{- end }}
{{- if $web.spectatorSecret }}
GREEKHOLDEM_SPECTATOR_TOKEN_FILE: /run/greekholdem/spectator/token
{{- end }}
{{- end }}
{{- end }}

{{/* Takes `auth`. Gives its other issuers as the services read them. */}}
{{- define "greekholdem.extraIssuers" -}}
{{- $all := list }}
{{- range $number, $given := .extraIssuers }}
{{- $issuer := dict }}
{{- range $name, $value := omit $given "publicKey" }}
{{- $_ := set $issuer (snakecase $name) $value }}
{{- end }}
{{- if $given.publicKey }}
{{- $_ := set $issuer "public_key_file" (printf "/run/greekholdem/issuer/extra-%d.pem" $number) }}
{{- end }}
{{- $all = append $all $issuer }}
{{- end }}
{{- toJson $all }}
{{- end }}

{{/* Takes `auth`. Gives the issuers' fixed keys, by the name of their file. */}}
{{- define "greekholdem.issuerKeys" -}}
{{- with .publicKey }}
issuer.pem: {{ quote . }}
{{- end }}
{{- range $number, $issuer := .extraIssuers }}
{{- with $issuer.publicKey }}
extra-{{ $number }}.pem: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{/*
Takes the root context, a service, and the variables that the chart sets. Gives a container's
`env`, in which the operator's own take the place of any of the same name.
*/}}
{{- define "greekholdem.env" -}}
{{- $urls := (first .).Values.secrets.urls }}
{{- $service := index . 1 }}
{{- $all := dict }}
{{- if $service.database }}
{{- $_ := set $all "GREEKHOLDEM_DATABASE_URL" (dict "valueFrom" (dict "secretKeyRef" (dict "name" $urls "key" $service.database))) }}
{{- $_ := set $all "GREEKHOLDEM_REDIS_URL" (dict "valueFrom" (dict "secretKeyRef" (dict "name" $urls "key" "redis"))) }}
{{- end }}
{{- if has $service.name (list "table" "wallet") }}
{{- $_ := set $all "GREEKHOLDEM_REPLICA_URL" (dict "valueFrom" (dict "secretKeyRef" (dict "name" $urls "key" (printf "%s-replica" $service.name) "optional" true))) }}
{{- end }}
{{- range list (last .) $service.env }}
{{- range $name, $value := . }}
{{- /* Helm reads every number as a float, and would print a million as 1e+06. */}}
{{- $_ := set $all $name (dict "value" (kindIs "string" $value | ternary $value (toJson $value))) }}
{{- end }}
{{- end }}
{{- range $name, $source := $service.secretEnv }}
{{- $_ := set $all $name (dict "valueFrom" (dict "secretKeyRef" $source)) }}
{{- end }}
{{- range $name := $service.requiredEnv }}
{{- $given := get $all $name | default dict }}
{{- if and (not $given.valueFrom) (has ($given.value | default "") (list "" "null")) }}
{{- fail (printf "set defaults.env.%s, which the %s service requires" $name $service.name) }}
{{- end }}
{{- end -}}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
{{- /* Secrets come first, so that a value can name one as $(NAME). */}}
{{- range $kind := list "valueFrom" "value" }}
{{- range $name, $source := $all }}
{{- if hasKey $source $kind }}
- {{ merge (dict "name" $name) $source | toJson }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
