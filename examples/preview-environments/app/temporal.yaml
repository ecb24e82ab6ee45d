apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata:
  name: shop
spec:
  teardown: true # closing the pull request deletes the Application, and that deletes the namespace
  connections:
    default: {hostPort: "temporal.example.com:7233"}
  defaults:
    sunset: {scaledownDelay: 0s, deleteDelay: 0s, keep: 0}
---
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalNamespace
metadata:
  name: shop # the suffix makes it shop-pr-12
  annotations:
    temporal-gitops.dev/deletion-policy: delete
    temporal-gitops.dev/delete-running-workflows: "true" # a preview's workflows are not worth waiting for
spec:
  retention: 24h
  searchAttributes: {OrderId: Keyword}
