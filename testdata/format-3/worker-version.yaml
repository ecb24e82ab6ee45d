# An old version, kept in Git for the workflows that are pinned to it. To hotfix it, edit its objects, but not their names.
# Remove this file once the version has drained.
apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalWorkerVersion
metadata:
  name: orders-v2-0d29581ab4
  annotations:
    temporal-gitops.dev/restored-as: "1db8b6d2b8"
spec:
  worker: orders
  buildId: v2-0d29581ab4
  manifests: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: orders-v2-0d29581ab4-312c4ff3
      labels:
        temporal.io/deployment-name: orders
        temporal.io/build-id: v2-0d29581ab4
        temporal-gitops.dev/version: fb7d68c4c4d034a1
      annotations:
        temporal-gitops.dev/server: "127.0.0.1:7233"
        temporal-gitops.dev/temporal-namespace: shop
        temporal-gitops.dev/deployment-name: shop/orders
        temporal-gitops.dev/build-id: v2-0d29581ab4
        temporal-gitops.dev/source: orders
    spec:
      selector:
        matchLabels:
          temporal.io/deployment-name: orders
          temporal.io/build-id: v2-0d29581ab4
          temporal-gitops.dev/version: fb7d68c4c4d034a1
          temporal-gitops.dev/source: orders
      template:
        metadata:
          labels:
            app: orders
            temporal.io/deployment-name: orders
            temporal.io/build-id: v2-0d29581ab4
            temporal-gitops.dev/version: fb7d68c4c4d034a1
            temporal-gitops.dev/source: orders
        spec:
          containers:
          - name: worker
            image: orders:v2
            env:
            - name: TEMPORAL_ADDRESS
              value: "127.0.0.1:7233"
            - name: TEMPORAL_NAMESPACE
              value: shop
            - name: TEMPORAL_DEPLOYMENT_NAME
              value: shop/orders
            - name: TEMPORAL_WORKER_BUILD_ID
              value: v2-0d29581ab4
    ---
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata:
      name: orders-v2-0d29581ab4-312c4ff3
      labels:
        temporal.io/deployment-name: orders
        temporal.io/build-id: v2-0d29581ab4
        temporal-gitops.dev/version: fb7d68c4c4d034a1
      annotations:
        temporal-gitops.dev/server: "127.0.0.1:7233"
        temporal-gitops.dev/temporal-namespace: shop
        temporal-gitops.dev/deployment-name: shop/orders
        temporal-gitops.dev/build-id: v2-0d29581ab4
        temporal-gitops.dev/source: orders
    spec:
      scaleTargetRef:
        kind: Deployment
        name: orders-v2-0d29581ab4-312c4ff3
      maxReplicas: 5
      minReplicas: 1
