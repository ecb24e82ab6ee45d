{{- range $queue := .Values.queues }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $queue }}
  {{- if $.Values.versioned }}
  annotations:
    temporal-gitops.dev/worker: orders
  {{- end }}
spec:
  {{- if hasKey $.Values "replicas" }}
  replicas: {{ $.Values.replicas }}
  {{- end }}
  selector:
    matchLabels: {app: orders, queue: {{ $queue }}}
  template:
    metadata:
      labels: {app: orders, queue: {{ $queue }}}
    spec:
      containers:
        - name: worker
          image: example.com/{{ get $.Values.images $queue | default "worker" }}:{{ $.Values.tag }}
          env:
            - {name: TEMPORAL_ADDRESS, value: {{ quote $.Values.sync.connections.default.hostPort }}}
            - {name: TEMPORAL_NAMESPACE, value: {{ $.Values.sync.defaults.temporalNamespace }}}
            - {name: TASK_QUEUE, value: {{ $queue }}}
            {{- with $.Values.crashFile }}
            - {name: CRASH_FILE, value: {{ quote . }}}
            {{- end }}
          envFrom:
            - configMapRef: {name: settings}
{{- if eq $.Values.autoscaler "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $queue }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $queue }}}
  minReplicas: 1
  maxReplicas: 5
{{- else if eq $.Values.autoscaler "keda" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: {{ $queue }}
spec:
  scaleTargetRef: {name: {{ $queue }}}
  triggers:
    - type: temporal
      metadata: {taskQueue: {{ $queue }}}
{{- end }}
{{- end }}
