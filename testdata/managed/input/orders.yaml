# Two Deployments that make one version.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  namespace: shop
  annotations:
    temporal-gitops.dev/worker: orders
spec:
  replicas: 2 # the autoscaler wins
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      serviceAccountName: orders
      containers:
      - name: worker
        image: registry.example.com/orders:1.10
        envFrom:
        - configMapRef: {name: orders}
        - configMapRef: {name: common}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-activities
  namespace: shop
  annotations:
    temporal-gitops.dev/worker: orders
    argocd.argoproj.io/sync-wave: "3"
spec:
  selector:
    matchLabels: {app: orders, role: activities}
  template:
    metadata:
      labels: {app: orders, role: activities}
    spec:
      containers:
      - name: worker
        image: registry.example.com/orders:1.10
        env:
        - {name: TASK_QUEUE, value: activities}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: orders
  namespace: shop
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: orders}
  maxReplicas: 5
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orders-activities
  namespace: shop
spec:
  scaleTargetRef: {name: orders-activities}
  minReplicaCount: 0
  idleReplicaCount: 0
  triggers:
  - type: temporal
    metadata: {endpoint: "127.0.0.1:7233", taskQueue: activities}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
  namespace: shop
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: orders}
---
apiVersion: v1
kind: Service
metadata:
  name: orders
  namespace: shop
spec:
  selector: {app: orders}
  ports: [{port: 9090}]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orders
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
  namespace: shop
data:
  ACCOUNT: "0123"
  smoke.json: '{"orders": 3}'
