# Read by argocd-cmp-server in the sidecar; it is not applied to the cluster.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: temporal-gitops
spec:
  generate:
    command: [temporal-gitops, argocd, generate]
  # With discovery alone, Argo CD renders without the plugin while the sidecar is down, and those syncs fail on the
  # TemporalSync. Name the plugin in each Application. Delete this block only once they all do.
  discover:
    find:
      command: [temporal-gitops, argocd, discover]
  parameters:
    dynamic:
      command: [temporal-gitops, argocd, parameters]
