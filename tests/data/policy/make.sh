#!/bin/sh
# Made export.jsonl, with `docket` on PATH. The sample is a stored record: do not make it again.
set -eu
sample=$(cd "$(dirname "$0")" && pwd)/export.jsonl
cd "$(mktemp -d)"
export HOME="$PWD" GIT_CONFIG_NOSYSTEM=1
as() { git config --global user.name "$1" && git config --global user.email "$1@example.com"; }

as author
git init -q -b main .
docket init --reviewer 'echo J1-J7: PASS' --name team
printf '[policy]\napprovals = 1\n[[rule]]\npaths = ["*.lock"]\nread = false\n' > .docket.toml
git add .docket.toml
git commit -qm Adopt
echo pinned > a.lock
git add a.lock
git commit -qm Pin
as lead
docket approve HEAD -m 'It is fine'
as other
docket approve HEAD
docket approve HEAD --withdraw
docket export > "$sample"
