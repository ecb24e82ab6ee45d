# Read by argocd-cmp-server in the sidecar; it is not applied to the cluster.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: temporal-gitops
spec:
  generate:
    command: [temporal-gitops, argocd, generate]
  # Do not rely on discovery: when the sidecar is down, Argo CD silently renders without the plugin. Name the plugin in
  # each Application instead. Delete this block only once they all do, or the others would lose the plugin for good.
  discover:
    find:
      command: [temporal-gitops, argocd, discover]
  parameters:
    dynamic:
      command: [temporal-gitops, argocd, parameters]
