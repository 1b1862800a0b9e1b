#!/bin/sh
# Made export.jsonl, with `docket` on PATH. The sample is a stored record: do not make it again.
set -eu
sample=$(cd "$(dirname "$0")" && pwd)/export.jsonl
cd "$(mktemp -d)"
export HOME="$PWD" GIT_CONFIG_NOSYSTEM=1
git config --global user.name author
git config --global user.email author@example.com

git init -q -b main .
docket init --reviewer 'echo J1-J7: PASS' --name team
printf 'open()\nretry()\n' > up.py
git add up.py
git commit -qm Retry
printf 'open()\nretry(3)\n' > up.py
git commit -qam 'Stop retrying'
docket escape HEAD~ --fixed-by HEAD --question J4 -m 'The retry never stops'
docket escape up.py:1 -m 'The file is left open'
wrong=$(docket escapes -n 1 | head -c 8)
docket escape --withdraw "$wrong" -m 'The caller closes it'
docket export > "$sample"
