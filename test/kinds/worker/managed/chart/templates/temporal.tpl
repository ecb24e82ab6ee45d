apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
spec: {{- toYaml .Values.sync | nindent 2 }}
