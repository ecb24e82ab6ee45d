apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
data:
  TASK_QUEUE: orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  annotations:
    temporal-gitops.dev/worker: orders
spec:
  replicas: {{ .Values.worker.replicas }}
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: worker
          image: {{ .Values.worker.image }}:{{ .Values.worker.tag }}
          envFrom:
            - configMapRef: {name: orders}
