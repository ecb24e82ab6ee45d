apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  engine: plain
  connections:
    default:
      hostPort: 127.0.0.1:7233
      apiKeySecretRef: {name: temporal, key: api-key}
  defaults: {temporalNamespace: shop}
  workers:
    billing: {external: true, buildId: "1.10"}
  jobPatches:
  - {op: add, path: /spec/nodeSelector, value: {pool: system}}
