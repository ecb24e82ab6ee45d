apiVersion: v1
kind: ConfigMap
metadata:
  name: common
  namespace: shop
data:
  REGION: north
---
# Not a worker, but it uses a worker's ConfigMap.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations:
    argocd.argoproj.io/sync-wave: "7"
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: registry.example.com/web:3
        envFrom:
        - configMapRef: {name: common}
