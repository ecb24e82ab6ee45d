# Add this to the repository that Flux already syncs. It applies what publish-oci.yaml pushes. See docs/flux.md.
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: shop
  namespace: flux-system
spec:
  interval: 1m
  url: oci://ghcr.io/example/shop-manifests
  ref:
    tag: main
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: shop
  namespace: flux-system
spec:
  sourceRef: {kind: OCIRepository, name: shop}
  path: ./
  interval: 10m
  prune: true # old versions are marked so that Flux leaves them to the Jobs
  # Flux applies no new commit while it waits for health, so a long timeout would hold up a revert.
  timeout: 1m
  retryInterval: 15s
  healthChecks:
    - {apiVersion: v1, kind: ConfigMap, name: shop-temporal-status, namespace: shop}
    - {apiVersion: batch/v1, kind: CronJob, name: shop-temporal-sweep, namespace: shop}
  healthCheckExprs:
    - apiVersion: v1
      kind: ConfigMap
      # Until the two digests agree, the health is that of an earlier commit.
      inProgress: >-
        !('temporal-gitops.dev/health-digest' in metadata.annotations) ||
        metadata.annotations['temporal-gitops.dev/health-digest'] != metadata.annotations['temporal-gitops.dev/digest']
      failed: metadata.annotations['temporal-gitops.dev/health'] == 'Degraded'
      current: metadata.annotations['temporal-gitops.dev/health'] == 'Healthy'
    - apiVersion: batch/v1
      kind: CronJob
      # Only the sweeps keep that health up to date. 15m is three sweeps, so change it with spec.schedule.
      failed: >-
        spec.suspend || has(status.lastScheduleTime) &&
        timestamp(status.lastScheduleTime) - duration('15m') >
        timestamp(has(status.lastSuccessfulTime) ? status.lastSuccessfulTime : metadata.creationTimestamp)
      current: 'true'
