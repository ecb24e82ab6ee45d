# Runs .ci/run on each push and pull request. The nightly run and a release call it for test:full.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
    inputs:
      script:
        description: The npm script that runs the tests
        type: string
        required: true

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    concurrency:
      group: test-${{ github.workflow }}-${{ github.ref }}
      cancel-in-progress: ${{ github.event_name == 'pull_request' }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # one test builds a released commit
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20 # the oldest that package.json allows
          cache: npm
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v5
        with:
          go-version-file: test/support/worker-sdks/go/go.mod
          cache-dependency-path: "**/go.sum"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      # The tests take a program from PATH if it is there, and the runner's own Helm may be Helm 3.
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      # With this, the tests install the other programs themselves.
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces in which the tests run Pods and containers
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint, type-check and test
        env:
          SCRIPT: ${{ inputs.script || 'test' }}
        run: .ci/run "$SCRIPT"
