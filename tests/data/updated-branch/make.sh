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
on_the_forge() { git -c core.hooksPath=/dev/null "$@"; }

seq 40 > a
git add a
git commit -qm Base
docket init
git checkout -qb topic
{ echo first; seq 40; } > a
printf '\211PNG\0\0\0\0' > logo.png
git add .
git commit -qm First
git checkout -q main
seq 41 > a
on_the_forge commit -qam 'Move main'
on_the_forge rebase -q main topic
echo bump > b
git add b
on_the_forge commit -qm Bump
docket waive HEAD -m 'Only a bump'
docket export > "$sample"
