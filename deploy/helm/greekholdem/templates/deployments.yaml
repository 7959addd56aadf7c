{{- $issuerKeys := include "greekholdem.issuerKeys" .Values.auth }}
{{- range $service := include "greekholdem.services" . | fromYaml }}
{{- $settings := include "greekholdem.settings" (list $ $service) | fromYaml }}
{{- $secrets := include "greekholdem.secrets" (list $ $service) | fromYaml }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "greekholdem.metadata" $service | nindent 2 }}
spec:
  {{- if not $service.autoscaling.enabled }}
  replicas: {{ $service.replicas }}
  {{- end }}
  # A new pod is in the cluster's DNS, past its caches, before an old one goes.
  minReadySeconds: 30
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {{- toYaml $service.labels | nindent 6 }}
  template:
    metadata:
      labels: {{- toYaml $service.labels | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7003"
        # A fixed key is read once, so a new one must restart the pods.
        checksum/issuer: {{ sha256sum $issuerKeys | quote }}
        {{- with $service.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "greekholdem.pod" $ | nindent 6 }}
      # The sleep before SIGTERM, a table node's wait for hands to end, and then time to stop.
      terminationGracePeriodSeconds: {{ add 30 (int $service.drainSeconds) }}
      nodeSelector: {{ toJson $service.nodeSelector }}
      tolerations: {{ toJson $service.tolerations }}
      topologySpreadConstraints:
        {{- range $service.spreadBy | default (list "kubernetes.io/hostname") }}
        - maxSkew: 1
          topologyKey: {{ . }}
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml $service.labels | nindent 14 }}
        {{- end }}
      containers:
        - {{- include "greekholdem.container" (list $ $service) | nindent 10 }}
          args: [serve, {{ $service.name }}]
          env: {{- include "greekholdem.env" (list $ $service $settings) | nindent 12 }}
          ports:
            {{- if $service.public }}
            - {name: public, containerPort: 7000}
            {{- end }}
            {{- if $service.callers }}
            - {name: internal, containerPort: 7001}
            {{- end }}
            - {name: health, containerPort: 7002}
            - {name: metrics, containerPort: 7003}
          startupProbe:
            grpc: {port: 7002, service: liveness}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 60
          readinessProbe:
            grpc: {port: 7002}
            periodSeconds: 2
            timeoutSeconds: 2
          # It asks only whether the process responds: a restart would not mend a database.
          livenessProbe:
            grpc: {port: 7002, service: liveness}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 4
          lifecycle:
            # Time for load balancers to stop sending calls, before SIGTERM drains the process.
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml $service.resources | nindent 12 }}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- range $folder, $_ := $secrets }}
            - {name: {{ $folder }}, mountPath: /run/greekholdem/{{ $folder }}, readOnly: true}
            {{- end }}
            {{- if $issuerKeys }}
            - {name: issuer, mountPath: /run/greekholdem/issuer, readOnly: true}
            {{- end }}
            {{- include "greekholdem.volumeMounts" $service | nindent 12 }}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 64Mi}
        {{- range $folder, $secret := $secrets }}
        - name: {{ $folder }}
          secret: {secretName: {{ $secret }}, defaultMode: 0440}
        {{- end }}
        {{- if $issuerKeys }}
        - name: issuer
          configMap: {name: {{ $.Release.Name }}-issuer}
        {{- end }}
        {{- include "greekholdem.volumes" $service | nindent 8 }}
{{- end }}
