apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: shop # Flux has no default namespace, so every resource names its own
  annotations:
    temporal-gitops.dev/worker: orders
spec:
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: worker
          image: registry.example.com/orders-worker:v1
          env:
            - {name: TASK_QUEUE, value: orders}
