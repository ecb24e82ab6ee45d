# What the plugin may dial to preview a plan. It dials nothing else, whatever a repository says.
connections:
  - hostPort: temporal.example.com:7233
    profile: read-only # in temporal.toml; leave it out to dial with no TLS and no credentials
    projects: [shop]
    temporalNamespaces: [shop, "pr-*"]
