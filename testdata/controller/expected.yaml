apiVersion: temporal.io/v1alpha1
kind: Connection
metadata:
  name: temporal
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  hostPort: 127.0.0.1:7233
---
# The TemporalSync routes this one.
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata:
  name: orders
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/former-strategy: AllAtOnce
spec:
  workerOptions:
    connectionRef: {name: temporal}
    temporalNamespace: shop
  rollout:
    strategy: Manual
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
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  hostPort: 127.0.0.1:7233
---
# The older kinds. The controller routes this one, and it needs no entry.
apiVersion: temporal.io/v1alpha1
kind: TemporalWorkerDeployment
metadata:
  name: billing
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-wave: "2"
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
    temporal-gitops.dev/kept-records: ""
data:
  intent.json: "{\"connections\":[{\"hostPort\":\"127.0.0.1:7233\",\"name\":\"TemporalConnection/temporal\",\"resource\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"kind\":\"TemporalConnection\",\"name\":\"temporal\"}},{\"hostPort\":\"127.0.0.1:7233\",\"name\":\"temporal\",\"resource\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"kind\":\"Connection\",\"name\":\"temporal\"}}],\"dryRun\":false,\"format\":3,\"hookTimeout\":600000,\"identity\":\"temporal-gitops/shop/shop\",\"name\":\"shop\",\"namespace\":\"shop\",\"namespaceDeletion\":{\"maxDeletes\":1},\"namespaces\":[],\"orphans\":[{\"actAs\":[\"temporal-worker-controller*\"],\"after\":604800000,\"connection\":\"temporal\",\"match\":\"shop/*\",\"sunset\":{\"deleteDelay\":86400000,\"headroom\":5,\"inactiveDelay\":86400000,\"keep\":0,\"maxVersions\":100,\"scaledownDelay\":3600000},\"temporalNamespace\":\"shop\"}],\"policies\":[{\"actAs\":[\"temporal-worker-controller*\"],\"connection\":\"TemporalConnection/temporal\",\"deletionPolicy\":\"delete\",\"follower\":false,\"resource\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"connection\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"kind\":\"TemporalConnection\",\"name\":\"temporal\"},\"kind\":\"TemporalWorkerDeployment\"},\"takeOverFrom\":[],\"temporalNamespace\":\"shop\"},{\"actAs\":[\"temporal-worker-controller*\"],\"connection\":\"temporal\",\"deletionPolicy\":\"delete\",\"follower\":false,\"resource\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"connection\":{\"apiVersion\":\"temporal.io/v1alpha1\",\"kind\":\"Connection\",\"name\":\"temporal\"},\"kind\":\"WorkerDeployment\"},\"takeOverFrom\":[],\"temporalNamespace\":\"shop\"}],\"rollbacks\":[{\"steps\":[],\"strategy\":\"AllAtOnce\"}],\"rollouts\":[{\"attempt\":1,\"retiredQueues\":[],\"steps\":[],\"strategy\":\"AllAtOnce\"}],\"sunsets\":[{\"deleteDelay\":86400000,\"headroom\":5,\"inactiveDelay\":86400000,\"keep\":0,\"maxVersions\":100,\"scaledownDelay\":3600000},{\"deleteDelay\":86400000,\"headroom\":5,\"inactiveDelay\":86400000,\"keep\":0,\"maxVersions\":100,\"scaledownDelay\":7200000}],\"sweepInterval\":300000,\"teardown\":false,\"workers\":[{\"buildId\":\"1.10\",\"buildPrefix\":\"v2-\",\"key\":\"billing\",\"policy\":0,\"sunset\":0},{\"buildPrefix\":\"v7-\",\"key\":\"orders\",\"policy\":1,\"rollback\":0,\"rollout\":0,\"sunset\":1}]}"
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
        - d2928933b982f97340be846beb71e7dc
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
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
  name: shop-temporal-sync
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: sync
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation
    argocd.argoproj.io/sync-wave: "1"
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
        - d2928933b982f97340be846beb71e7dc
        env:
        - name: TEMPORAL_GITOPS_CREDENTIALS
          value: /var/run/temporal-gitops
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
kind: CronJob
metadata:
  name: shop-temporal-sweep
  namespace: shop
  labels:
    temporal-gitops.dev/sync: shop
  annotations:
    temporal-gitops.dev/emitted: sweep
    argocd.argoproj.io/sync-wave: "2"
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
            - d2928933b982f97340be846beb71e7dc
            - "--wait"
            - "--timeout"
            - "1h"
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
