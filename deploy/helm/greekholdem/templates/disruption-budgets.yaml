{{- range $service := include "greekholdem.services" . | fromYaml }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "greekholdem.metadata" $service | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- toYaml $service.labels | nindent 6 }}
{{- end }}
