# Helm 4 takes a post-renderer only as a plugin. This one runs the temporal-gitops on your PATH:
#   helm plugin install deploy/helm-plugin
apiVersion: v1
type: postrenderer/v1
name: temporal-gitops
version: 0.2.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    # Helm 4 discards a post-renderer's standard error, so its messages go straight to the terminal.
    - command: temporal-gitops
      args: [post-render, --log=/dev/tty]
