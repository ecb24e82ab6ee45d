apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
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
        image: registry.example.com/orders:v1
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: orders}
    matchExpressions:
    - key: temporal.io/build-id
      operator: DoesNotExist
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-v1-d97f615cba-d2f6ddd5
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: v1-d97f615cba
    temporal-gitops.dev/version: "2ec2d4ea174a73cd"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: v1-d97f615cba
    temporal-gitops.dev/source: orders
spec:
  selector:
    matchLabels:
      temporal.io/deployment-name: orders
      temporal.io/build-id: v1-d97f615cba
      temporal-gitops.dev/version: "2ec2d4ea174a73cd"
      temporal-gitops.dev/source: orders
  template:
    metadata:
      labels:
        app: orders
        temporal.io/deployment-name: orders
        temporal.io/build-id: v1-d97f615cba
        temporal-gitops.dev/version: "2ec2d4ea174a73cd"
        temporal-gitops.dev/source: orders
    spec:
      containers:
      - name: worker
        image: registry.example.com/orders:v1
        env:
        - name: TEMPORAL_ADDRESS
          value: "127.0.0.1:7233"
        - name: TEMPORAL_NAMESPACE
          value: shop
        - name: TEMPORAL_DEPLOYMENT_NAME
          value: shop/orders
        - name: TEMPORAL_WORKER_BUILD_ID
          value: v1-d97f615cba
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: orders-v1-d97f615cba-d2f6ddd5
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: v1-d97f615cba
    temporal-gitops.dev/version: "2ec2d4ea174a73cd"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: v1-d97f615cba
    temporal-gitops.dev/source: orders
    temporal-gitops.dev/scales: orders
    argocd.argoproj.io/sync-wave: "1"
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: orders-v1-d97f615cba-d2f6ddd5
  minReplicas: 2
  maxReplicas: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders-v1-d97f615cba-d2f6ddd5
  labels:
    temporal.io/deployment-name: orders
    temporal.io/build-id: v1-d97f615cba
    temporal-gitops.dev/version: "2ec2d4ea174a73cd"
    temporal-gitops.dev/sync: shop
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    cli-utils.sigs.k8s.io/on-remove: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    temporal-gitops.dev/server: "127.0.0.1:7233"
    temporal-gitops.dev/temporal-namespace: shop
    temporal-gitops.dev/deployment-name: shop/orders
    temporal-gitops.dev/build-id: v1-d97f615cba
    temporal-gitops.dev/source: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: orders
      temporal.io/deployment-name: orders
      temporal.io/build-id: v1-d97f615cba
      temporal-gitops.dev/version: "2ec2d4ea174a73cd"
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
  intent.json: "{\"connections\":[{\"hostPort\":\"127.0.0.1:7233\",\"name\":\"default\"}],\"dryRun\":false,\"format\":3,\"hookTimeout\":600000,\"identity\":\"temporal-gitops/shop/shop\",\"name\":\"shop\",\"namespace\":\"shop\",\"namespaceDeletion\":{\"maxDeletes\":1},\"namespaces\":[],\"orphans\":[],\"policies\":[{\"actAs\":[],\"connection\":\"default\",\"deletionPolicy\":\"delete\",\"follower\":false,\"migrate\":true,\"takeOverFrom\":[],\"temporalNamespace\":\"shop\"}],\"rollbacks\":[{\"steps\":[],\"strategy\":\"AllAtOnce\"}],\"rollouts\":[{\"attempt\":1,\"retiredQueues\":[],\"steps\":[],\"strategy\":\"AllAtOnce\"}],\"sunsets\":[{\"deleteDelay\":86400000,\"headroom\":5,\"inactiveDelay\":86400000,\"keep\":1,\"maxVersions\":100,\"scaledownDelay\":3600000}],\"sweepInterval\":300000,\"teardown\":false,\"workers\":[{\"attached\":[\"HorizontalPodAutoscaler/orders\",\"PodDisruptionBudget/orders\"],\"buildId\":\"v1-d97f615cba\",\"images\":[\"registry.example.com/orders:v1\"],\"key\":\"orders\",\"pods\":[{\"maxReplicas\":5}],\"policy\":0,\"rollback\":0,\"rollout\":0,\"sunset\":0}]}"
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
        - "1f865122262c3dc610f8dd6d56605fce"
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
        - "1f865122262c3dc610f8dd6d56605fce"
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
            - "1f865122262c3dc610f8dd6d56605fce"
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
