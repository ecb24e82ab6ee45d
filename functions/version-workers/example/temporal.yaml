apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  connections:
    default:
      hostPort: 127.0.0.1:7233
  defaults:
    temporalNamespace: shop
