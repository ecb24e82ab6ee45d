# One Temporal worker, deployed by Helm with temporal-gitops as its post-renderer. See docs/helm.md.
apiVersion: v2
name: shop
version: 0.1.0
