apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  CONFIG_VALUE: settings of {{ .Values.tag }}
{{- if .Values.exposed }}
---
apiVersion: v1
kind: Service
metadata:
  name: orders
spec:
  selector: {app: orders}
  ports:
    - {name: metrics, port: 9090}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: orders}
{{- end }}
{{- if .Values.web }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: pause
          envFrom:
            - configMapRef: {name: settings}
{{- end }}
