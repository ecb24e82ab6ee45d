apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
  namespace: shop
spec:
  image: registry.example.com/temporal-gitops:0.2.0
  connections:
    default:
      hostPort: 127.0.0.1:7233 # `temporal server start-dev`; TEMPORAL_ADDRESS redirects it
  workers:
    orders:
      external: true # its pods run elsewhere; the Worker Deployment is shop/orders
      temporalNamespace: shop
      # No delays, so that the example shows something at once. Keep the defaults in production.
      sunset: {scaledownDelay: 0s, deleteDelay: 0s, inactiveDelay: 0s, keep: 0}
