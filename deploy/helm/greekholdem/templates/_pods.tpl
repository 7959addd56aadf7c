{{/* What every pod has: the `restricted` security level, and no way to the API server. */}}
{{- define "greekholdem.pod" -}}
automountServiceAccountToken: false
# Or a release called greekholdem would fill the environment with GREEKHOLDEM_* variables.
enableServiceLinks: false
imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Takes the root context and a service's name. */}}
{{- define "greekholdem.container" -}}
{{- $root := first . }}
{{- $image := $root.Values.image -}}
name: {{ last . }}
image: "{{ required "set image.registry" $image.registry }}/greekholdem-{{ last . }}:{{ $image.tag | default $root.Chart.AppVersion }}"
imagePullPolicy: {{ $image.pullPolicy }}
command: [greekholdem]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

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
{{- end }}
{{- if eq $service.name "dealer" }}
GREEKHOLDEM_KEYS_DIR: /run/greekholdem/keys
{{- end }}
{{- if eq $service.name "web" }}
{{- $web := $root.Values.web }}
GREEKHOLDEM_WEB_URL: {{ $web.url | quote }}
GREEKHOLDEM_ALLOWED_ORIGINS: {{ join "," $web.allowedOrigins | quote }}
GREEKHOLDEM_PROMETHEUS_URL: {{ $web.prometheusUrl | quote }}
GREEKHOLDEM_API_SERVER_NAME: {{ $web.apiServerName | quote }}
{{- range list "table" "wallet" "dealer" }}
GREEKHOLDEM_{{ upper . }}_ADDRESS: {{ $root.Release.Name }}-{{ . }}:7000
{{- end }}
{{- if $web.apiCaSecret }}
GREEKHOLDEM_API_CA_FILE: /run/greekholdem/api-ca/ca.crt
{{- end }}
{{- if $web.spectatorSecret }}
GREEKHOLDEM_SPECTATOR_TOKEN_FILE: /run/greekholdem/spectator/token
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the same. Gives the secret that is mounted on each folder of /run/greekholdem. */}}
{{- define "greekholdem.secrets" -}}
{{- $values := (first .).Values }}
{{- $service := last . }}
{{- $web := eq $service.name "web" | ternary $values.web dict }}
{{- if $service.database }}
internal-tls: {{ $values.secrets.internalTlsPrefix }}{{ $service.name }}
{{- end }}
{{- if and $service.public $values.publicTls.secret }}
public-tls: {{ $web.tlsSecret | default $values.publicTls.secret }}
{{- end }}
{{- with $web.apiCaSecret }}
api-ca: {{ . }}
{{- end }}
{{- with $web.spectatorSecret }}
spectator: {{ . }}
{{- end }}
{{- if eq $service.name "dealer" }}
keys: {{ $values.secrets.dealerKeys }}
{{- end }}
{{- end }}
