# Save as .github/workflows/temporal-diff.yaml. It keeps one comment up to date on each pull request.
name: Temporal diff

# Never pull_request_target: that would give a fork's files your credentials.
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: temporal-diff-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  PACKAGE: deploy/shop # the directory with your TemporalSync
  NAMESPACE: shop # the Application's destination; add its parameters to the command as flags

jobs:
  diff:
    runs-on: ubuntu-latest # it must be able to reach Temporal
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, and the base that it merges into
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Install
        env:
          FROM: ${{ vars.TEMPORAL_GITOPS_PACKAGE }} # a Git URL with a tag, or a tarball from `npm pack`
        run: |
          npm install --prefix "$RUNNER_TEMP/tool" "$FROM"
          echo "$RUNNER_TEMP/tool/node_modules/.bin" >> "$GITHUB_PATH"

      - name: Diff
        env:
          TEMPORAL_ADDRESS: ${{ vars.TEMPORAL_ADDRESS }}
          TEMPORAL_API_KEY: ${{ secrets.TEMPORAL_READ_ONLY_API_KEY }}
          IS_FORK: ${{ github.event.pull_request.head.repo.full_name != github.repository }}
        run: |
          offline=""
          if [ "$IS_FORK" = true ]; then offline=--offline; fi # a fork gets no secrets
          status=0
          temporal-gitops diff HEAD^1 HEAD --path "$PACKAGE" --namespace "$NAMESPACE" $offline -o markdown > "$RUNNER_TEMP/diff.md" || status=$?
          cat "$RUNNER_TEMP/diff.md" >> "$GITHUB_STEP_SUMMARY"
          exit $status

      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cd "$RUNNER_TEMP"
          [ -s diff.md ] || echo "The Temporal diff could not run. See the job's log." > diff.md
          export MARK="<!-- temporal-gitops: $PACKAGE -->"
          { echo "$MARK"; cat diff.md; } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          id=$(gh api --paginate "$issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id' | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi
