# The workers' image tag. Their ConfigMap changes with it.
tag: v1
# Whether the Deployments carry the annotation.
versioned: true
# One Deployment for each.
queues: [orders]
# By queue, an image to run in place of the worker.
images: {}
# A file that makes the workers crash once it exists.
crashFile: ""
# Set `replicas` to state each Deployment's size.
# hpa, keda or none.
autoscaler: hpa
# A Service and a PodDisruptionBudget.
exposed: true
# A Deployment that is no worker, and shares their ConfigMap.
web: false
# The TemporalSync's spec.
sync: {}
