# List this directory under `components` in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  # Its name carries a hash, so a change restarts the sidecar.
  - name: temporal-gitops-plugin
    files: [plugin.yaml, allow.yaml]
configurations: [own-image.yaml]
patches:
  - path: repo-server-patch.yaml
  # With a target, an installation that has no web UI is no error.
  - path: server-patch.yaml
    target: { kind: Deployment, name: argocd-server }
# Remove this if your argocd-cm has the key `resource.customizations`, and see docs/argocd.md.
components: [argocd-cm]
