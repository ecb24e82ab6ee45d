# Adds the health checks and the actions to Argo CD's settings. docs/argocd.md says how they combine with your own.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: customizations.yaml
    target: { kind: ConfigMap, name: argocd-cm }
  # Argo CD lets each key `resource.customizations.*` win over `resource.customizations`, so none of those is overridden.
  # If that one key is in use too, the test stops the build, where a plain patch would replace it.
  - target: { kind: ConfigMap, name: argocd-cm }
    patch: |-
      - {op: test, path: /data/resource.customizations, value: null}
      - {op: move, from: /data/temporal-gitops, path: /data/resource.customizations}
