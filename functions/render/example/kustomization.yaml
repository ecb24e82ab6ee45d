namespace: shop
resources:
  - orders.yaml
transformers:
  - temporal.yaml
