apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSchedule
metadata:
  name: restock # the suffix makes it restock-pr-12
spec:
  temporalNamespace: shop # follows the namespace to shop-pr-12
  intervals: [{every: 15m}]
  workflow: {type: restock, taskQueue: orders}
---
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalNexusEndpoint
metadata:
  name: orders # unique on the whole server, so the suffix makes it orders-pr-12
spec:
  target: {temporalNamespace: shop, taskQueue: orders}
