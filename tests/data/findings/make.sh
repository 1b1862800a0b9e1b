#!/bin/sh
# Made export.jsonl, with `docket` on PATH. The sample is a stored record: do not make it again.
set -eu
sample=$(cd "$(dirname "$0")" && pwd)/export.jsonl
HOME=$(mktemp -d)
export HOME GIT_CONFIG_NOSYSTEM=1
cd "$HOME"
git config --global user.name Author
git config --global user.email author@example.com
git init -q -b main repo
cd repo
docket init --reviewer 'cat ~/review'
says() { printf '%s\n' 'J1-J3: PASS' 'J5-J8: PASS' "$@" > ~/review; }

seq 9 > a
git add a
says 'J4: FAIL - a:2 (high) it never stops' 'J4: FAIL - a:8 (low) it names no file'
git commit -qm First || true
git commit -qm First -m 'Review-Response: J4.1 accepted - next' -m 'Review-Response: J4 disputed - it does'
promise=$(docket query "SELECT id FROM findings WHERE label = 'J4.1'" --format csv | tail -n 1)
result() { echo "{\"message\":\"m\",\"severity\":\"$1\",\"code\":{\"value\":\"$2\"},\"location\":{\"path\":\"a\",\"range\":{\"start\":{\"line\":$3}}}}"; }
echo "{\"source\":{\"name\":\"lint\"},\"diagnostics\":[$(result ERROR E1 4),$(result INFO I1 6)]}" |
  docket record check HEAD - || true

seq 9 | sed s/2/two/ > a
says 'J4: PASS'
git commit -qam Second -m "Review-Fixes: $promise"
docket export > "$sample"
