# Records the pull requests that a push to main merged, and audits main.
name: Docket main

on:
  push:
    branches: [main]

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: docket
    permissions:
      contents: write # to push the log, under refs/docket/
      pull-requests: read
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # Name Docket's repository, and the full id of a commit that you trust.
      - uses: OWNER/docket@COMMIT
        with:
          email: ci@example.com
          signing-key: ${{ secrets.DOCKET_SIGNING_KEY }}
      - name: Record the merged pull requests
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          BEFORE: ${{ github.event.before }}
        run: |
          docket sync --no-push
          # A new branch, or one that was pushed over, has no earlier commit here.
          pushed=$(git rev-list --first-parent "$BEFORE..HEAD" 2> /dev/null || git rev-parse HEAD)
          numbers=$(for commit in $pushed; do
            gh api "repos/$GITHUB_REPOSITORY/commits/$commit/pulls" \
              --jq '.[] | select(.merged_at) | .number' || exit
          done | sort -un)
          for number in $numbers; do
            docket pr sync "$number"
            docket sync
          done
      - name: Audit
        shell: bash
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          docket audit HEAD --since-policy
          # A push can make an old branch the first parent, so main's earlier policy judges it too.
          if git cat-file -e "$BEFORE^{commit}" 2> /dev/null && git cat-file -e "$BEFORE:.docket.toml" 2> /dev/null; then
            docket audit HEAD --into "$BEFORE"
          fi
