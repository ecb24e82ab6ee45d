# What the plugin may dial to preview a plan. It dials no other Temporal server, whatever a repository says.
connections:
  - hostPort: temporal.example.com:7233
    profile: read-only # in temporal.toml; leave it out to dial with no TLS and no credentials
    projects: [shop]
    temporalNamespaces: [shop, "pr-*"]
# Where it may fetch chart dependencies and remote bases from. Without an entry, it fetches nothing.
# sources:
#   - url: oci://registry.example.com/charts
#     projects: [shop]
