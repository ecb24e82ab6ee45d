apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  teardown: true
  connections:
    default:
      hostPort: 127.0.0.1:7233
      mutualTLSSecretRef: {name: temporal-client}
  workers:
    orders:
      rollout:
        strategy: Progressive
        steps: [{rampPercentage: 10, pauseDuration: 5m}]
        gate:
          workflowType: Smoke
          inputFrom:
            configMapKeyRef: {name: orders, key: smoke.json}
---
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalNamespace
metadata:
  name: shop
spec:
  retention: 72h
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: temporal
  namespace: shop
spec:
  secretName: temporal-client
  issuerRef: {kind: ClusterIssuer, name: internal}
