apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop-previews
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - pullRequest:
        github:
          owner: example
          repo: shop
          labels: [preview]
          tokenRef: {secretName: github-token, key: token}
        requeueAfterSeconds: 300
  template:
    metadata:
      name: "shop-pr-{{.number}}"
      finalizers: [resources-finalizer.argocd.argoproj.io]
    spec:
      project: previews
      source:
        repoURL: https://github.com/example/shop.git
        targetRevision: "{{.head_sha}}"
        path: app
        plugin:
          name: temporal-gitops
          parameters:
            - name: name-suffix
              string: "-pr-{{.number}}"
            - name: image
              array: ["registry.example.com/shop/orders-worker:{{.head_short_sha}}"]
      destination:
        server: https://kubernetes.default.svc
        namespace: "shop-pr-{{.number}}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
