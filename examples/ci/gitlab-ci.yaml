# Add to .gitlab-ci.yml. It keeps one note up to date on each merge request.
#
# CI/CD variables:
#   TEMPORAL_GITOPS_PACKAGE             a Git URL with a tag, or a tarball from `npm pack`
#   TEMPORAL_ADDRESS, TEMPORAL_API_KEY  a read-only key, masked
#   NOTE_TOKEN                          a project access token with the api scope and the Reporter role, masked
temporal-diff:
  image: node:22 # add kustomize or helm if the package needs one
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    PACKAGE: deploy/shop # the directory with your TemporalSync
    NAMESPACE: shop # the Application's destination; add its parameters to the command as flags
    GIT_DEPTH: "0"
  before_script:
    - apt-get update -qq && apt-get install -y -qq jq
    - npm install --prefix /tmp/tool "$TEMPORAL_GITOPS_PACKAGE"
    - export PATH="/tmp/tool/node_modules/.bin:$PATH"
  script:
    - |
      # A merged results pipeline runs on the merge, so its base is the target's tip. Any other starts where it branched.
      base="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      temporal-gitops diff "$base" "$CI_COMMIT_SHA" --path "$PACKAGE" --namespace "$NAMESPACE" -o markdown > temporal-diff.md
  after_script:
    - |
      [ -s temporal-diff.md ] || echo "The Temporal diff could not run. See the job's log." > temporal-diff.md
      export MARK="<!-- temporal-gitops: $PACKAGE -->"
      { echo "$MARK"; cat temporal-diff.md; } > note.md
      api() { curl --silent --show-error --fail --header "PRIVATE-TOKEN: $NOTE_TOKEN" "$@"; }
      notes="$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      id=$(api "$notes?per_page=100&sort=asc" | jq 'map(select(.body | startswith(env.MARK))) | first | .id // empty')
      if [ -n "$id" ]; then
        api --request PUT "$notes/$id" --data-urlencode body@note.md > /dev/null
      else
        api --request POST "$notes" --data-urlencode body@note.md > /dev/null
      fi
  artifacts:
    when: always
    paths: [temporal-diff.md]
