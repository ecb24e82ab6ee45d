# Read by argocd-cmp-server in the sidecar; it is not applied to the cluster.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: temporal-gitops
spec:
  generate:
    command: [temporal-gitops, argocd, generate]
  discover:
    find:
      command: [temporal-gitops, argocd, discover]
  parameters:
    dynamic:
      command: [temporal-gitops, argocd, parameters]
