{{- with .Values.auth.publicKey }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-issuer
  labels: {{- include "greekholdem.release" $ | nindent 4 }}
data:
  issuer.pem: {{ quote . }}
{{- end }}
