# Save as .github/workflows/publish.yaml. It renders each commit on main, and pushes it as an OCI artifact for Flux.
name: Publish manifests

on:
  push:
    branches: [main]

permissions:
  contents: read
  packages: write

concurrency: publish-manifests # one at a time, so that an older commit does not overwrite a newer one

env:
  PACKAGE: deploy/shop # the directory with your TemporalSync
  ARTIFACT: oci://ghcr.io/example/shop-manifests

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: fluxcd/flux2/action@v2.8.8
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        env:
          FROM: ${{ vars.TEMPORAL_GITOPS_PACKAGE }} # a Git URL with a tag, or a tarball from `npm pack`
        run: |
          npm install --prefix "$RUNNER_TEMP/tool" "$FROM"
          echo "$RUNNER_TEMP/tool/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Render
        run: |
          mkdir "$RUNNER_TEMP/rendered"
          temporal-gitops render "$PACKAGE" --flux --offline > "$RUNNER_TEMP/rendered/manifests.yaml"

      - name: Publish
        run: |
          flux push artifact "$ARTIFACT:$GITHUB_SHA" --path "$RUNNER_TEMP/rendered" \
            --source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --revision "main@sha1:$GITHUB_SHA"
          flux tag artifact "$ARTIFACT:$GITHUB_SHA" --tag main
