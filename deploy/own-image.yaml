# Has `images`, in any kustomization above this component, also change the annotation that tells the sidecar its image.
images:
  - kind: Deployment
    path: spec/template/metadata/annotations/temporal-gitops.dev\/image
