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
# Remove this if your argocd-cm has the key `resource.customizations`, and see docs/argocd.md.
components: [argocd-cm]
