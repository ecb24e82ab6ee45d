namespace: shop
resources:
  - orders.yaml
  - temporal.yaml # if the function is skipped, this stays in the output, and no cluster takes it
transformers:
  - render.yaml
