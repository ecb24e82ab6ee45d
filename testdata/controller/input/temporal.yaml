apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  workers:
    orders:
      rollout: {strategy: AllAtOnce}
  orphans:
  - {connection: temporal, temporalNamespace: shop, match: "shop/*"}
