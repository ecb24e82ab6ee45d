apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  annotations:
    temporal-gitops.dev/worker: orders
spec:
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      containers:
        - name: worker
          image: registry.example.com/orders:v1
