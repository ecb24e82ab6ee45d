# Save as .github/workflows/publish.yaml. It renders each commit on main, and commits it to a branch that Flux follows.
name: Publish manifests

on:
  push:
    branches: [main]

permissions:
  contents: write

concurrency: publish-manifests # one at a time, so that an older commit does not overwrite a newer one

env:
  PACKAGE: deploy/shop # the directory with your TemporalSync
  BRANCH: rendered/shop # it holds nothing but the rendered manifests

jobs:
  publish:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the rendered branch too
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
          if git show-ref --quiet "refs/remotes/origin/$BRANCH"; then
            git switch --quiet "$BRANCH"
          else
            git switch --quiet --orphan "$BRANCH"
          fi
          cp "$RUNNER_TEMP/rendered/manifests.yaml" manifests.yaml
          git add manifests.yaml
          if git diff --cached --quiet; then exit 0; fi
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message "Render $GITHUB_SHA"
          git push --quiet origin "$BRANCH"
