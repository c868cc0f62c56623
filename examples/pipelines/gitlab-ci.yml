# Copy to .gitlab-ci.yml. docs/review.md has the set-up: the roles, variables and a nightly schedule.
variables:
  STACK: stack
  GIT_DEPTH: 0

.trueup:
  image: node:22
  id_tokens:
    AWS_ID_TOKEN: { aud: sts.amazonaws.com }
  before_script:
    - apt-get update -qq && apt-get install -y -qq jq && npm ci
    - |
      export PATH="$PWD/node_modules/.bin:$PATH"
      AWS_WEB_IDENTITY_TOKEN_FILE=$(mktemp)
      role="TRUEUP_${ROLE}_ROLE_${ENVIRONMENT^^}"
      export AWS_WEB_IDENTITY_TOKEN_FILE AWS_ROLE_ARN="${!role:?Set $role.}"
      echo "$AWS_ID_TOKEN" > "$AWS_WEB_IDENTITY_TOKEN_FILE"
      api() { curl -fsS -H "PRIVATE-TOKEN: $TRUEUP_GITLAB_TOKEN" "$CI_API_V4_URL/$1" "${@:2}"; }
      mark="<!-- trueup environment $ENVIRONMENT -->"
      # The note that this token's user left on a merge request for this environment, or null.
      plan_note() {
        api "projects/$CI_PROJECT_ID/merge_requests/$1/notes?sort=asc&per_page=100" |
          jq --argjson me "$(api user)" --arg mark "$mark" 'map(select(.author.id == $me.id and (.body | endswith($mark))))[0]'
      }

plan:
  extends: .trueup
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      changes: [stack/**/*]
  parallel: &each-environment
    matrix: [{ ENVIRONMENT: [dev, prod] }]
  variables: { ROLE: PLAN }
  script:
    - |
      [[ ",$CI_MERGE_REQUEST_LABELS," == *,full-plan,* ]] || since=$CI_MERGE_REQUEST_DIFF_BASE_SHA
      trueup plan "$STACK" --env "$ENVIRONMENT" ${since:+--since "$since"} --format markdown > plan.md
    - |
      notes="projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      id=$(plan_note "$CI_MERGE_REQUEST_IID" | jq -r '.id // ""')
      jq -Rs --arg mark "$mark" '{body: (. + "\n" + $mark)}' plan.md > note.json
      if [ -n "$id" ]; then
        api "$notes/$id" -X PUT --json @note.json -o /dev/null
      else
        api "$notes" --json @note.json -o /dev/null
      fi

apply-dev:
  extends: .trueup
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
      changes: [stack/**/*]
  environment: dev
  resource_group: trueup-apply-dev
  variables: { ROLE: APPLY, ENVIRONMENT: dev }
  script:
    - |
      api "projects/$CI_PROJECT_ID/repository/commits/$CI_COMMIT_SHA/merge_requests" |
        jq 'map(select(.state == "merged"))[0] // error("No merge request brought this commit.")' > request.json
      digest=$(plan_note "$(jq .iid request.json)" | jq -r '
        .body // error("The merge request has no plan.") | capture("\\A<!-- trueup plan .* (?<digest>[0-9a-f]+) -->").digest')
      allow=$(jq -r '[.labels[] | select(startswith("allow:"))[6:]] | join(",")' request.json)
      since=$(jq -r --arg before "$CI_COMMIT_BEFORE_SHA" 'if any(.labels[]; . == "full-plan") then "" else $before end' request.json)
    - trueup apply "$STACK" --env "$ENVIRONMENT" ${since:+--since "$since"} --yes --expect "$digest" ${allow:+--allow "$allow"}

# The same commit, once dev has taken it and someone starts this job.
apply-prod:
  extends: apply-dev
  needs: [apply-dev]
  when: manual
  allow_failure: false
  environment: prod
  resource_group: trueup-apply-prod
  variables: { ENVIRONMENT: prod }

drift:
  extends: .trueup
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel: *each-environment
  variables: { ROLE: PLAN }
  script:
    - trueup plan "$STACK" --env "$ENVIRONMENT" --detailed-exitcode
