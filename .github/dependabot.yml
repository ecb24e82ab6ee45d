# The README's table of libraries says why some must move together, or stay behind.
version: 2
updates:
  - package-ecosystem: npm
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 7 }
    groups:
      temporal:
        patterns: ["@temporalio/*", "@grpc/grpc-js", protobufjs]
      react:
        patterns: [react, react-dom, "@types/react"]
      others:
        patterns: ["*"]
        exclude-patterns: ["@temporalio/*", "@grpc/grpc-js", protobufjs, react, react-dom, "@types/react"]
        update-types: [minor, patch]
    ignore:
      # Both stay until Node 20 is no longer supported.
      - { dependency-name: "@kubernetes/client-node", update-types: ["version-update:semver-major"] }
      - { dependency-name: "@types/node", update-types: ["version-update:semver-major"] }

  - package-ecosystem: github-actions
    directory: /
    schedule: { interval: monthly }
    groups:
      actions: { patterns: ["*"] }

  # Only test:full runs these workers, so run it before you merge their updates.
  - package-ecosystem: gomod
    directories: [/examples/workers/go, /test/support/worker-sdks/go]
    schedule: { interval: monthly }
    groups:
      go: { patterns: ["*"] }
  - package-ecosystem: pip
    directories: [/examples/workers/python, /test/support/worker-sdks/python]
    schedule: { interval: monthly }
    groups:
      python: { patterns: ["*"] }
  - package-ecosystem: maven
    directory: /examples/workers/java
    schedule: { interval: monthly }
    groups:
      java: { patterns: ["*"] }
