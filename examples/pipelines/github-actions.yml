# Copy to .github/workflows/trueup.yml. docs/review.md has the set-up: the roles, variables and environments.
name: trueup

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
    paths: [stack/**]
  push:
    branches: [main]
    paths: [stack/**]
  schedule:
    - cron: "17 3 * * *"

permissions: {}

env:
  STACK: stack

defaults:
  run:
    shell: bash

jobs:
  plan:
    # A fork gets no OIDC token.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions: { contents: read, id-token: write, pull-requests: write }
    strategy: &each-environment
      fail-fast: false
      matrix: { environment: [dev, prod] }
    env: { ENVIRONMENT: "${{ matrix.environment }}" }
    concurrency: { group: "trueup-plan-${{ matrix.environment }}-${{ github.ref }}", cancel-in-progress: true }
    steps:
      - &checkout
        uses: actions/checkout@v4
        with: { persist-credentials: false, fetch-depth: 0 }
      - &install
        name: Install
        run: npm ci && echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
      - &read-only
        uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars[format('TRUEUP_PLAN_ROLE_{0}', env.ENVIRONMENT)] }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Plan
        env:
          IS_FULL: ${{ contains(github.event.pull_request.labels.*.name, 'full-plan') }}
        run: |
          [ "$IS_FULL" = true ] || since="origin/$GITHUB_BASE_REF"
          trueup plan "$STACK" --env "$ENVIRONMENT" ${since:+--since "$since"} --format markdown > plan.md
      - name: Comment
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          api() { curl -fsS -H "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" "${@:2}"; }
          mark="<!-- trueup environment $ENVIRONMENT -->"
          id=$(api "issues/$NUMBER/comments?per_page=100" | jq -r --arg mark "$mark" '
            map(select(.user.login == "github-actions[bot]" and (.body | endswith($mark))))[0].id // ""')
          jq -Rs --arg mark "$mark" '{body: (. + "\n" + $mark)}' plan.md > comment.json
          if [ -n "$id" ]; then
            api "issues/comments/$id" -X PATCH --json @comment.json -o /dev/null
          else
            api "issues/$NUMBER/comments" --json @comment.json -o /dev/null
          fi

  apply-dev:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: dev
    env: { ENVIRONMENT: dev }
    permissions: { contents: read, id-token: write, pull-requests: read }
    concurrency: trueup-apply-dev
    steps: &apply
      - *checkout
      - *install
      - name: Find the reviewed plan
        env:
          TOKEN: ${{ github.token }}
          BEFORE: ${{ github.event.before }}
        run: |
          api() { curl -fsS -H "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"; }
          api "commits/$GITHUB_SHA/pulls" | jq 'map(select(.merged_at))[0] // error("No pull request brought this commit.")' > pull.json
          digest=$(api "issues/$(jq .number pull.json)/comments?per_page=100" | jq -r --arg mark "<!-- trueup environment $ENVIRONMENT -->" '
            map(select(.user.login == "github-actions[bot]").body | select(endswith($mark))
              | capture("\\A<!-- trueup plan .* (?<digest>[0-9a-f]+) -->"))
            | .[0].digest // error("The pull request has no plan.")')
          allow=$(jq -r '[.labels[].name | select(startswith("allow:"))[6:]] | join(",")' pull.json)
          since=$(jq -r --arg before "$BEFORE" 'if any(.labels[]; .name == "full-plan") then "" else $before end' pull.json)
          printf 'DIGEST=%s\nALLOW=%s\nSINCE=%s\n' "$digest" "$allow" "$since" >> "$GITHUB_ENV"
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars[format('TRUEUP_APPLY_ROLE_{0}', env.ENVIRONMENT)] }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Apply
        run: trueup apply "$STACK" --env "$ENVIRONMENT" ${SINCE:+--since "$SINCE"} --yes --expect "$DIGEST" ${ALLOW:+--allow "$ALLOW"}

  # The same commit, once dev has taken it and the environment's reviewers have approved.
  apply-prod:
    needs: apply-dev
    runs-on: ubuntu-latest
    environment: prod
    env: { ENVIRONMENT: prod }
    permissions: { contents: read, id-token: write, pull-requests: read }
    concurrency: trueup-apply-prod
    steps: *apply

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions: { contents: read, id-token: write }
    strategy: *each-environment
    env: { ENVIRONMENT: "${{ matrix.environment }}" }
    steps:
      - *checkout
      - *install
      - *read-only
      - name: Check for drift
        run: trueup plan "$STACK" --env "$ENVIRONMENT" --format markdown --detailed-exitcode >> "$GITHUB_STEP_SUMMARY"
