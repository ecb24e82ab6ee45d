# Teaches kustomize about TemporalSync. Copy it beside a kustomization and list it under `configurations`.
# kustomize has no wildcard for keys: repeat the paths for connections other than `default`.
images:
  - group: temporal-gitops.dev
    kind: TemporalSync
    path: spec/image
nameReference:
  - version: v1
    kind: Secret
    fieldSpecs:
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/connections/default/apiKeySecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/connections/default/mutualTLSSecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/connections/default/oauth2/clientSecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/connections/default/tls/caSecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/cloud/apiKeySecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/defaults/rollout/gate/inputFrom/secretKeyRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/defaults/rollout/check/inputFrom/secretKeyRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/defaults/rollout/analysis/metrics/tokenSecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/notifications/urlSecretRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/jobs/imagePullSecrets/name
  - version: v1
    kind: ConfigMap
    fieldSpecs:
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/defaults/rollout/gate/inputFrom/configMapKeyRef/name
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/defaults/rollout/check/inputFrom/configMapKeyRef/name
  - version: v1
    kind: ServiceAccount
    fieldSpecs:
      - group: temporal-gitops.dev
        kind: TemporalSync
        path: spec/jobs/serviceAccountName
