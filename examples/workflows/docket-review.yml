# Has "Docket pull request" run again after a review, or a comment on a line.
#
# These triggers run the pull request's own copy of this file. So it gets no permission and no
# secret, and passes on nothing but the number, as the name of its run.
name: Docket review
run-name: ${{ github.event.pull_request.number }}

on:
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
    types: [created, edited]

permissions: {}

jobs:
  notify:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"
