apiVersion: v1
kind: ConfigMap
metadata:
  name: render
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: temporal-gitops
        args: [fn, render]
