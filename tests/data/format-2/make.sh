#!/bin/sh
# How this sample was made, with format 2's own `docket` on PATH. Never make it again.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
HOME=$(mktemp -d)
export HOME GIT_CONFIG_NOSYSTEM=1
git config --global user.name Author
git config --global user.email author@example.com
git init -q -b main "$HOME/repo"
cd "$HOME/repo"
docket init

echo 'breakpoint()' > a.py
git add a.py
if git commit -qm 'Add a'; then exit 1; fi
git commit -qm 'Add a' -m 'Review-Response: J7 disputed - it is a debugger'

# More chains than a seal lists.
for run in $(seq 65); do
  DOCKET_DIR=../runner-$run docket belief add "Run $run passed" --id "run-$run" >&2
  DOCKET_DIR=../runner-$run docket export
done | docket import events -
echo b > b.py
git add b.py
git commit -qm 'Add b'

docket export > "$out/export.jsonl"
mkdir "$out/store"
cp -R .git/docket/HEAD .git/docket/log .git/docket/tips "$out/store"
