# The post-renderer reads this resource and leaves it out, so the cluster needs no CRD for it.
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }} # Helm does not tell a post-renderer the release's namespace
spec:
  engine: plain
  image: {{ quote .Values.temporalGitops.image }}
  connections:
    default:
      hostPort: {{ quote .Values.temporal.address }}
  workers:
    orders:
      temporalNamespace: {{ quote .Values.temporal.namespace }}
      sunset: {{ toJson .Values.temporalGitops.sunset }}
