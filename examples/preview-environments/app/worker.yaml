apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  annotations:
    temporal-gitops.dev/worker: orders
spec:
  replicas: 1
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: worker
          image: registry.example.com/shop/orders-worker:main
          env:
            - {name: TASK_QUEUE, value: orders}
