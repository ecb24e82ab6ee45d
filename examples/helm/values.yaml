worker:
  image: registry.example.com/orders-worker
  tag: v1
  replicas: 1
temporal:
  address: temporal.example.com:7233
  namespace: shop
temporalGitops:
  image: registry.example.com/temporal-gitops:0.2.0
  # When old versions stop and are deleted. Empty means the defaults.
  sunset: {}
