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

{{/* Takes the root context and a service. */}}
{{- define "greekholdem.container" -}}
{{- $root := first . }}
{{- $service := last . }}
{{- $image := $root.Values.image -}}
name: {{ $service.name }}
image: "{{ required "set image.registry" $image.registry }}/greekholdem-{{ $service.name }}:{{ $service.imageTag | default $image.tag | default $root.Chart.AppVersion }}"
imagePullPolicy: {{ $image.pullPolicy }}
command: [greekholdem]
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the root context and a service. Gives the secret that is mounted on each folder of /run/greekholdem. */}}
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
{{- if and (eq $service.name "wallet") $values.secrets.operators }}
operators: {{ $values.secrets.operators }}
{{- end }}
{{- if eq $service.name "dealer" }}
keys: {{ $values.secrets.dealerKeys }}
{{- end }}
{{- end }}

{{/* These two take a service, and give its `mounts`. One pod may hold several services'. */}}
{{- define "greekholdem.volumes" -}}
{{- range $folder, $source := .mounts }}
- {{ merge (dict "name" (printf "%s-%s" $.name $folder)) $source | toJson }}
{{- end }}
{{- end }}

{{- define "greekholdem.volumeMounts" -}}
{{- range $folder, $_ := .mounts }}
- {name: {{ $.name }}-{{ $folder }}, mountPath: /run/greekholdem/mounts/{{ $folder }}, readOnly: true}
{{- end }}
{{- end }}
