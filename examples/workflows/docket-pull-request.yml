# Checks each pull request into the default branch, and sets the commit status `docket`.
#
# Every trigger here runs the default branch's copy of this file, with secrets, for forks too. That
# is safe only while no step checks out or runs anything of the pull request. Do not add one.
name: Docket pull request

on:
  pull_request_target:
    types: [opened, reopened, synchronize, edited]
  issue_comment:
    types: [created]
  workflow_run:
    workflows: [Docket review]
    types: [completed]

permissions: {}

jobs:
  find:
    if: github.event_name != 'issue_comment' || github.event.issue.pull_request
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: read
    outputs:
      number: ${{ steps.find.outputs.number }}
    steps:
      # A status belongs to a commit, so a pull request into a laxer branch must not set one.
      - id: find
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number || github.event.issue.number || github.event.workflow_run.display_title }}
        run: |
          [[ $NUMBER =~ ^[0-9]+$ ]]
          is_wanted=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER" \
            --jq '.state == "open" and .base.ref == .base.repo.default_branch')
          if [ "$is_wanted" = true ]; then
            echo "number=$NUMBER" >> "$GITHUB_OUTPUT"
          fi

  check:
    needs: find
    if: needs.find.outputs.number != ''
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Keep the secrets in this environment, and let only the default branch use it.
    environment: docket
    # One at a time, so that an older result never replaces a newer one.
    concurrency: docket-${{ needs.find.outputs.number }}
    permissions:
      contents: write # to push the log, under refs/docket/
      pull-requests: write # for the comment
      statuses: write
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
      # Name Docket's repository, and the full id of a commit that you trust.
      - uses: OWNER/docket@COMMIT
        with:
          pull-request: ${{ needs.find.outputs.number }}
          email: ci@example.com
          signing-key: ${{ secrets.DOCKET_SIGNING_KEY }}
