{{- range $service := include "greekholdem.services" . | fromYaml }}
{{- if $service.autoscaling.enabled }}
{{- $seats := $service.autoscaling.bySeats | default dict }}
{{- $offered := or ($.Capabilities.APIVersions.Has "custom.metrics.k8s.io/v1beta1") ($.Capabilities.APIVersions.Has "custom.metrics.k8s.io/v1beta2") }}
{{- $bySeats := and $seats (kindIs "bool" $seats.enabled | ternary $seats.enabled $offered) }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "greekholdem.metadata" $service | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $service.fullName }}}
  minReplicas: {{ $service.autoscaling.minReplicas }}
  maxReplicas: {{ $service.autoscaling.maxReplicas }}
  metrics:
    {{- if $bySeats }}
    - type: Pods
      pods:
        metric: {name: greekholdem_seated_players}
        target: {type: AverageValue, averageValue: {{ required "set autoscaling.bySeats.seatsPerPod" $seats.seatsPerPod | int | quote }}}
    {{- end }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ and $bySeats $seats.cpuPercent | default $service.autoscaling.cpuPercent }}}
  behavior:
    # Each pod that goes makes its clients reconnect.
    scaleDown:
      policies:
        - {type: Pods, value: 1, periodSeconds: {{ add 120 (int $service.drainSeconds) }}}
{{- end }}
{{- end }}
