#!/bin/sh
# Records a review of HEAD that was made elsewhere, answers it, and asks why HEAD landed.
set -eu

recorded=$(docket record review HEAD - --reviewer ci-model --ref build-812 <<'REVIEW'
J1, J2: PASS
J3: FAIL - no test covers the retry
J4-J7: PASS
FLAGS (1)
REVIEW
)

echo "$recorded" | while read -r kind id _; do
  if [ "$kind" = finding ]; then
    docket respond "$id" accepted -m 'the test comes next'
  fi
done

docket why HEAD
