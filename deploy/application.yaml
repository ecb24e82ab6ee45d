apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
spec:
  project: shop
  source:
    repoURL: https://git.example.com/shop/deploy.git
    targetRevision: main
    path: charts/shop
    # With the name, Argo CD never renders without the plugin, and reports an outage of the sidecar as such.
    plugin:
      name: temporal-gitops
      parameters:
        - name: values
          array: [values-prod.yaml]
  destination:
    server: https://kubernetes.default.svc
    namespace: shop
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    # Without `refresh`, a revert waits while Argo CD tries the failed commit five more times.
    retry:
      limit: 5
      refresh: true
      backoff:
        maxDuration: 30s
    syncOptions: [CreateNamespace=true]
