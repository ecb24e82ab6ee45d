# Adds the plugin to argocd-repo-server as a sidecar.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    metadata:
      annotations:
        # The sidecar's image again, for it to read. kustomize's `images` changes both: see own-image.yaml.
        temporal-gitops.dev/image: registry.example.com/temporal-gitops:0.2.0
    spec:
      containers:
        - name: temporal-gitops
          image: registry.example.com/temporal-gitops:0.2.0
          command: [/var/run/argocd/argocd-cmp-server]
          env:
            # The Jobs run this image, unless their TemporalSync names another.
            - name: TEMPORAL_GITOPS_IMAGE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['temporal-gitops.dev/image']
            - name: TEMPORAL_GITOPS_PLUGIN_CONFIG
              value: /home/argocd/cmp-server/config/allow.yaml
            - name: TEMPORAL_CONFIG_FILE
              value: /var/run/temporal-gitops/temporal.toml
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: var-files
              mountPath: /var/run/argocd
            - name: plugins
              mountPath: /home/argocd/cmp-server/plugins
            - name: temporal-gitops-config
              mountPath: /home/argocd/cmp-server/config
              readOnly: true
            - name: temporal-gitops-profiles
              mountPath: /var/run/temporal-gitops
              readOnly: true
            # Never the repo server's own /tmp, which holds every repository.
            - name: temporal-gitops-tmp
              mountPath: /tmp
      volumes:
        - name: temporal-gitops-config
          configMap:
            name: temporal-gitops-plugin
        - name: temporal-gitops-profiles
          secret:
            secretName: temporal-gitops-profiles
            optional: true
        - name: temporal-gitops-tmp
          emptyDir: {}
