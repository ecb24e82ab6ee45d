# Gives argocd-server the extension for its web UI. It serves the extension*.js files that it finds under /tmp/extensions.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-server
spec:
  template:
    spec:
      initContainers:
        - name: temporal-gitops
          image: registry.example.com/temporal-gitops:0.2.0
          command: [cp, /opt/temporal-gitops/extension-temporal-gitops.js, /extension/]
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: temporal-gitops-extension
              mountPath: /extension
      containers:
        - name: argocd-server
          volumeMounts:
            - name: temporal-gitops-extension
              mountPath: /tmp/extensions/temporal-gitops
              readOnly: true
      volumes:
        - name: temporal-gitops-extension
          emptyDir: {}
