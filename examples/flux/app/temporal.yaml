apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  engine: plain
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default: {hostPort: "temporal.example.com:7233"}
  workers:
    orders: {temporalNamespace: shop}
