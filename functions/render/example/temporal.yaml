apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: temporal-gitops
        args: [fn, render]
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default:
      hostPort: 127.0.0.1:7233
  defaults:
    temporalNamespace: shop
