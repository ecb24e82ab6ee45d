apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default:
      hostPort: 127.0.0.1:7233
  defaults:
    temporalNamespace: shop
