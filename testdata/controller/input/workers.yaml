apiVersion: temporal.io/v1alpha1
kind: Connection
metadata:
  name: temporal
  namespace: shop
spec:
  hostPort: 127.0.0.1:7233
---
# The TemporalSync routes this one.
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: orders
  namespace: shop
spec:
  workerOptions:
    connectionRef: {name: temporal}
    temporalNamespace: shop
  rollout:
    strategy: AllAtOnce
  sunset: {scaledownDelay: 2h}
  template:
    spec:
      containers:
      - {name: worker, image: "registry.example.com/orders:v7"}
---
apiVersion: temporal.io/v1alpha1
kind: TemporalConnection
metadata:
  name: temporal
  namespace: shop
spec:
  hostPort: 127.0.0.1:7233
---
# The older kinds. The controller routes this one, and it needs no entry.
apiVersion: temporal.io/v1alpha1
kind: TemporalWorkerDeployment
metadata:
  name: billing
  namespace: shop
spec:
  workerOptions:
    connectionRef: {name: temporal}
    temporalNamespace: shop
    unsafeCustomBuildID: "1.10"
  rollout:
    strategy: AllAtOnce
  sunset: {}
  template:
    spec:
      containers:
      - {name: worker, image: "registry.example.com/billing:v2"}
