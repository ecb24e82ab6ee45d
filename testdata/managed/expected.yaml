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
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/kept-for: shop
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: temporal
  namespace: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/kept-for: shop
    argocd.argoproj.io/sync-wave: "-2"
spec:
  secretName: temporal-client
  issuerRef: {kind: ClusterIssuer, name: internal}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: common
  namespace: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/kept-for: shop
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
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-1-10-751ea9fae0-03a64a47
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders
data:
  ACCOUNT: "0123"
  smoke.json: "{\"orders\": 3}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: common-1-10-751ea9fae0-475a9f34
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: common
data:
  REGION: north
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-1-10-751ea9fae0-03a64a47
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders
spec:
  selector:
    matchLabels:
      temporal.io/deployment-name: orders
      temporal.io/build-id: "1.10-751ea9fae0"
      temporal-gitops.dev/version: "330b9efaf615941f"
      temporal-gitops.dev/source: orders
  template:
    metadata:
      labels:
        app: orders
        temporal.io/deployment-name: orders
        temporal.io/build-id: "1.10-751ea9fae0"
        temporal-gitops.dev/version: "330b9efaf615941f"
        temporal-gitops.dev/source: orders
    spec:
      serviceAccountName: orders
      containers:
      - name: worker
        image: registry.example.com/orders:1.10
        envFrom:
        - configMapRef:
            name: orders-1-10-751ea9fae0-03a64a47
        - configMapRef:
            name: common-1-10-751ea9fae0-475a9f34
        env:
        - name: TEMPORAL_ADDRESS
          value: "127.0.0.1:7233"
        - name: TEMPORAL_NAMESPACE
          value: shop
        - name: TEMPORAL_DEPLOYMENT_NAME
          value: shop/orders
        - name: TEMPORAL_WORKER_BUILD_ID
          value: "1.10-751ea9fae0"
        - name: TEMPORAL_TLS
          value: "true"
        - name: TEMPORAL_TLS_CLIENT_CERT_PATH
          value: /etc/temporal/tls/tls.crt
        - name: TEMPORAL_TLS_CLIENT_KEY_PATH
          value: /etc/temporal/tls/tls.key
        volumeMounts:
        - name: temporal-tls
          mountPath: /etc/temporal/tls
          readOnly: true
      volumes:
      - name: temporal-tls
        secret:
          secretName: temporal-client
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: orders-1-10-751ea9fae0-03a64a47
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders
    temporal-gitops.dev/scales: orders
    argocd.argoproj.io/sync-wave: "4"
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: orders-1-10-751ea9fae0-03a64a47
  maxReplicas: 5
  minReplicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-activities-1-10-751ea9fae0-18977278
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-wave: "3"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders-activities
spec:
  selector:
    matchLabels:
      temporal.io/deployment-name: orders
      temporal.io/build-id: "1.10-751ea9fae0"
      temporal-gitops.dev/version: "330b9efaf615941f"
      temporal-gitops.dev/source: orders-activities
  template:
    metadata:
      labels:
        app: orders
        role: activities
        temporal.io/deployment-name: orders
        temporal.io/build-id: "1.10-751ea9fae0"
        temporal-gitops.dev/version: "330b9efaf615941f"
        temporal-gitops.dev/source: orders-activities
    spec:
      containers:
      - name: worker
        image: registry.example.com/orders:1.10
        env:
        - name: TASK_QUEUE
          value: activities
        - name: TEMPORAL_ADDRESS
          value: "127.0.0.1:7233"
        - name: TEMPORAL_NAMESPACE
          value: shop
        - name: TEMPORAL_DEPLOYMENT_NAME
          value: shop/orders
        - name: TEMPORAL_WORKER_BUILD_ID
          value: "1.10-751ea9fae0"
        - name: TEMPORAL_TLS
          value: "true"
        - name: TEMPORAL_TLS_CLIENT_CERT_PATH
          value: /etc/temporal/tls/tls.crt
        - name: TEMPORAL_TLS_CLIENT_KEY_PATH
          value: /etc/temporal/tls/tls.key
        volumeMounts:
        - name: temporal-tls
          mountPath: /etc/temporal/tls
          readOnly: true
      volumes:
      - name: temporal-tls
        secret:
          secretName: temporal-client
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orders-activities-1-10-751ea9fae0-18977278
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders-activities
    temporal-gitops.dev/scales: orders-activities
    temporal-gitops.dev/scales-to-zero: "true"
    argocd.argoproj.io/sync-wave: "4"
spec:
  scaleTargetRef:
    name: orders-activities-1-10-751ea9fae0-18977278
  minReplicaCount: 0
  idleReplicaCount: 0
  triggers:
  - type: temporal
    metadata:
      endpoint: "127.0.0.1:7233"
      taskQueue: activities
      namespace: shop
      workerDeploymentName: shop/orders
      workerDeploymentBuildId: "1.10-751ea9fae0"
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders-1-10-751ea9fae0-03a64a47
  namespace: shop
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/version: "330b9efaf615941f"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: "1.10-751ea9fae0"
    temporal-gitops.dev/source: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: orders
      temporal.io/deployment-name: orders
      temporal.io/build-id: "1.10-751ea9fae0"
      temporal-gitops.dev/version: "330b9efaf615941f"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-temporal-jobs
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: jobs
    argocd.argoproj.io/sync-wave: "-2"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-temporal-jobs
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: jobs
    argocd.argoproj.io/sync-wave: "-2"
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - list
  - create
  - update
  - patch
  - delete
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  - create
  - update
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - list
  - delete
- apiGroups:
  - apps
  resources:
  - deployments/scale
  verbs:
  - get
  - patch
- apiGroups:
  - autoscaling
  resources:
  - horizontalpodautoscalers
  verbs:
  - list
  - delete
- apiGroups:
  - keda.sh
  resources:
  - scaledobjects
  verbs:
  - list
  - delete
- apiGroups:
  - policy
  resources:
  - poddisruptionbudgets
  verbs:
  - list
  - delete
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - list
  - delete
- apiGroups:
  - temporal.io
  resources:
  - workerdeployments
  - temporalworkerdeployments
  verbs:
  - get
  - list
  - patch
  - delete
- apiGroups:
  - temporal.io
  resources:
  - connections
  - temporalconnections
  verbs:
  - get
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-temporal-jobs
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: jobs
    argocd.argoproj.io/sync-wave: "-2"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-temporal-jobs
subjects:
- kind: ServiceAccount
  name: shop-temporal-jobs
  namespace: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-temporal-jobs-keda
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: jobs
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups:
  - keda.sh
  resources:
  - scaledobjects
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-temporal-jobs-keda
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: jobs
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-temporal-jobs-keda
subjects:
- kind: ServiceAccount
  name: shop-temporal-jobs
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-temporal-cleanup-2212b13e
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/compare-options: IgnoreExtraneous
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-temporal-cleanup-2212b13e
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/kept-objects: "{\"cert-manager.io/v1 Certificate\":[\"temporal\"]}"
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - delete
  resourceNames:
  - shop-temporal-cleanup-2212b13e
- apiGroups:
  - cert-manager.io
  resources:
  - certificates
  verbs:
  - get
  - delete
  resourceNames:
  - temporal
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-temporal-cleanup-2212b13e
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-wave: "-2"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-temporal-cleanup-2212b13e
subjects:
- kind: ServiceAccount
  name: shop-temporal-cleanup
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-temporal-cleanup-f3cfba8b
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/compare-options: IgnoreExtraneous
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-temporal-cleanup-f3cfba8b
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/kept-objects: "{\"v1 ConfigMap\":[\"common\"],\"v1 ServiceAccount\":[\"orders\"]}"
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - delete
  resourceNames:
  - shop-temporal-cleanup-f3cfba8b
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  - delete
  resourceNames:
  - common
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - get
  - delete
  resourceNames:
  - orders
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-temporal-cleanup-f3cfba8b
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-temporal-cleanup-f3cfba8b
subjects:
- kind: ServiceAccount
  name: shop-temporal-cleanup
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-temporal-intent
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: intent
    argocd.argoproj.io/sync-wave: "-2"
    temporal-gitops.dev/kept-records: shop-temporal-cleanup-2212b13e,shop-temporal-cleanup-f3cfba8b
data:
  intent.json: "{\"connections\":[{\"hostPort\":\"127.0.0.1:7233\",\"mutualTLSSecretRef\":{\"name\":\"temporal-client\"},\"name\":\"default\"}],\"dryRun\":false,\"format\":3,\"hookTimeout\":600000,\"identity\":\"temporal-gitops/shop/shop\",\"name\":\"shop\",\"namespace\":\"shop\",\"namespaceDeletion\":{\"maxDeletes\":1},\"namespaces\":[{\"backend\":\"self-hosted\",\"connection\":\"default\",\"deleteRunningWorkflows\":false,\"manager\":\"temporal-gitops\",\"name\":\"shop\",\"spec\":{\"retention\":259200000}}],\"orphans\":[],\"policies\":[{\"actAs\":[],\"connection\":\"default\",\"deletionPolicy\":\"delete\",\"follower\":false,\"migrate\":false,\"takeOverFrom\":[],\"temporalNamespace\":\"shop\"}],\"rollbacks\":[{\"steps\":[],\"strategy\":\"AllAtOnce\"}],\"rollouts\":[{\"attempt\":1,\"gate\":{\"input\":{\"orders\":3},\"workflowType\":\"Smoke\"},\"retiredQueues\":[],\"steps\":[{\"pauseDuration\":300000,\"rampPercentage\":10}],\"strategy\":\"Progressive\"}],\"sunsets\":[{\"deleteDelay\":86400000,\"headroom\":5,\"inactiveDelay\":86400000,\"keep\":1,\"maxVersions\":100,\"scaledownDelay\":3600000}],\"sweepInterval\":300000,\"teardown\":true,\"workers\":[{\"attached\":[\"HorizontalPodAutoscaler/orders\",\"PodDisruptionBudget/orders\",\"ScaledObject/orders-activities\"],\"buildId\":\"1.10-751ea9fae0\",\"images\":[\"registry.example.com/orders:1.10\"],\"key\":\"orders\",\"pods\":[{\"maxReplicas\":5},{\"maxReplicas\":100,\"source\":\"orders-activities\"}],\"policy\":0,\"rollback\":0,\"rollout\":0,\"sunset\":0}]}"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop-temporal-prepare
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: prepare
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "-1"
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 720
  template:
    metadata:
      labels:
        app.kubernetes.io/name: temporal-gitops
        app.kubernetes.io/component: prepare
        temporal-gitops.dev/sync: shop
    spec:
      serviceAccountName: shop-temporal-jobs
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: temporal-gitops
        image: registry.example.com/temporal-gitops:0.2.0
        args:
        - apply
        - "--intent"
        - shop/shop
        - "--phase"
        - prepare
        - "--digest"
        - d998227997504a9f6261e5402ad65689
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
        volumeMounts:
        - name: secret-b73328ee36
          mountPath: /var/run/temporal-gitops/temporal-client
          readOnly: true
        resources:
          requests:
            cpu: "50m"
            memory: "128Mi"
          limits:
            memory: "512Mi"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: secret-b73328ee36
        secret:
          secretName: temporal-client
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-temporal-watcher
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: watcher
    argocd.argoproj.io/sync-wave: "4"
    argocd.argoproj.io/ignore-healthcheck: "true"
spec:
  minReadySeconds: 3
  revisionHistoryLimit: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: temporal-gitops
      app.kubernetes.io/component: watcher
      temporal-gitops.dev/sync: shop
  template:
    metadata:
      labels:
        app.kubernetes.io/name: temporal-gitops
        app.kubernetes.io/component: watcher
        temporal-gitops.dev/sync: shop
    spec:
      serviceAccountName: shop-temporal-jobs
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: temporal-gitops
        image: registry.example.com/temporal-gitops:0.2.0
        args:
        - apply
        - "--intent"
        - shop/shop
        - "--watch"
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
        volumeMounts:
        - name: secret-b73328ee36
          mountPath: /var/run/temporal-gitops/temporal-client
          readOnly: true
        resources:
          requests:
            cpu: "50m"
            memory: "128Mi"
          limits:
            memory: "512Mi"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: secret-b73328ee36
        secret:
          secretName: temporal-client
      tolerations:
      - key: node.kubernetes.io/not-ready
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 0
      - key: node.kubernetes.io/unreachable
        operator: Exists
        effect: NoExecute
        tolerationSeconds: 0
      terminationGracePeriodSeconds: 3600
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop-temporal-sync
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: sync
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "4"
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 720
  template:
    metadata:
      labels:
        app.kubernetes.io/name: temporal-gitops
        app.kubernetes.io/component: sync
        temporal-gitops.dev/sync: shop
    spec:
      serviceAccountName: shop-temporal-jobs
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: temporal-gitops
        image: registry.example.com/temporal-gitops:0.2.0
        args:
        - apply
        - "--intent"
        - shop/shop
        - "--phase"
        - sync
        - "--digest"
        - d998227997504a9f6261e5402ad65689
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
        volumeMounts:
        - name: secret-b73328ee36
          mountPath: /var/run/temporal-gitops/temporal-client
          readOnly: true
        resources:
          requests:
            cpu: "50m"
            memory: "128Mi"
          limits:
            memory: "512Mi"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: secret-b73328ee36
        secret:
          secretName: temporal-client
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-temporal-sweep
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: sweep
    argocd.argoproj.io/sync-wave: "8"
    argocd.argoproj.io/ignore-healthcheck: "true"
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        temporal-gitops.dev/sync: shop
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 3720
      template:
        metadata:
          labels:
            app.kubernetes.io/name: temporal-gitops
            app.kubernetes.io/component: sweep
            temporal-gitops.dev/sync: shop
        spec:
          serviceAccountName: shop-temporal-jobs
          restartPolicy: Never
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
          - name: temporal-gitops
            image: registry.example.com/temporal-gitops:0.2.0
            args:
            - apply
            - "--intent"
            - shop/shop
            - "--phase"
            - sweep
            - "--digest"
            - d998227997504a9f6261e5402ad65689
            - "--wait"
            - "--timeout"
            - "1h"
            env:
            - name: TEMPORAL_GITOPS_CREDENTIALS
              value: /var/run/temporal-gitops
            - name: TEMPORAL_GITOPS_REPORT_FAILURE_ONLY
              value: "true"
            volumeMounts:
            - name: secret-b73328ee36
              mountPath: /var/run/temporal-gitops/temporal-client
              readOnly: true
            resources:
              requests:
                cpu: "50m"
                memory: "128Mi"
              limits:
                memory: "512Mi"
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            terminationMessagePolicy: FallbackToLogsOnError
          volumes:
          - name: secret-b73328ee36
            secret:
              secretName: temporal-client
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-temporal-cleanup
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: shop-temporal-cleanup
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
  resourceNames:
  - shop-temporal-intent
  - shop-temporal-ledger
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
  resourceNames:
  - shop-temporal-sweep
- apiGroups:
  - ""
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  verbs:
  - list
  - delete
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - delete
- apiGroups:
  - batch
  resources:
  - cronjobs
  verbs:
  - get
  - delete
  resourceNames:
  - shop-temporal-cleanup
- apiGroups:
  - ""
  resources:
  - serviceaccounts
  verbs:
  - patch
  - delete
  resourceNames:
  - shop-temporal-cleanup
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - roles
  - rolebindings
  verbs:
  - patch
  resourceNames:
  - shop-temporal-cleanup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: shop-temporal-cleanup
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-temporal-cleanup
subjects:
- kind: ServiceAccount
  name: shop-temporal-cleanup
  namespace: shop
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: shop-temporal-cleanup
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: cleanup
    argocd.argoproj.io/sync-wave: "8"
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    metadata:
      labels:
        temporal-gitops.dev/sync: shop
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 720
      template:
        metadata:
          labels:
            app.kubernetes.io/name: temporal-gitops
            app.kubernetes.io/component: cleanup
            temporal-gitops.dev/sync: shop
        spec:
          serviceAccountName: shop-temporal-cleanup
          restartPolicy: Never
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
          - name: temporal-gitops
            image: registry.example.com/temporal-gitops:0.2.0
            args:
            - apply
            - "--intent"
            - shop/shop
            - "--clean-up"
            env:
            - name: TEMPORAL_GITOPS_CREDENTIALS
              value: /var/run/temporal-gitops
            - name: TEMPORAL_GITOPS_REPORT_FAILURE_ONLY
              value: "true"
            resources:
              requests:
                cpu: "50m"
                memory: "128Mi"
              limits:
                memory: "512Mi"
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities:
                drop:
                - ALL
            terminationMessagePolicy: FallbackToLogsOnError
---
apiVersion: batch/v1
kind: Job
metadata:
  name: shop-temporal-teardown
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: teardown
    argocd.argoproj.io/hook: PreDelete
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded
spec:
  backoffLimit: 5
  activeDeadlineSeconds: 4320
  template:
    metadata:
      labels:
        app.kubernetes.io/name: temporal-gitops
        app.kubernetes.io/component: teardown
        temporal-gitops.dev/sync: shop
    spec:
      serviceAccountName: shop-temporal-jobs
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: temporal-gitops
        image: registry.example.com/temporal-gitops:0.2.0
        args:
        - apply
        - "--intent"
        - shop/shop
        - "--phase"
        - teardown
        - "--digest"
        - d998227997504a9f6261e5402ad65689
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
        volumeMounts:
        - name: secret-b73328ee36
          mountPath: /var/run/temporal-gitops/temporal-client
          readOnly: true
        resources:
          requests:
            cpu: "50m"
            memory: "128Mi"
          limits:
            memory: "512Mi"
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        terminationMessagePolicy: FallbackToLogsOnError
      volumes:
      - name: secret-b73328ee36
        secret:
          secretName: temporal-client
  podFailurePolicy:
    rules:
    - action: FailJob
      onExitCodes:
        operator: In
        values:
        - 1
