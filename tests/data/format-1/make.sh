#!/bin/sh
# How this sample was made, with format 1's own `docket` on PATH. Never make it again: a later
# format gets a folder of its own beside this one.
set -eu
out=$(cd "$(dirname "$0")" && pwd)
HOME=$(mktemp -d)
export HOME GIT_EDITOR=true GIT_CONFIG_NOSYSTEM=1
git config --global user.name Author
git config --global user.email author@example.com
git init -q --bare "$HOME/remote.git"
git init -q -b main "$HOME/repo"
cd "$HOME/repo"
git remote add origin ../remote.git

commit() { echo "$2" >> "$1"; git add "$1"; shift 2; git commit -q "$@"; }
reviewer() { git config docket.reviewer "$1"; }
refused() { if "$@"; then exit 1; fi; }
agent() {
  printf '{"cwd":"%s","hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"%s"}}' "$PWD" "$1" |
    docket hook agent claude || true
}

commit old.txt old -m 'Add old' -m 'Review-Response: J3 disputed - from before'
agent 'git commit --no-verify -m x'
agent 'git commit -p -m x'
agent 'git commit -p -m x'
docket init
docket import history
docket waive HEAD -m 'Old history'
sed "s/2\{40\}/$(git rev-parse HEAD)/" "$out/../pull-request.json" | docket import pr -

docket belief add 'A failed upload is safe to retry' --id retry --alpha 9
docket belief add 'The server ignores a chunk that it has' --id dedup --alpha 8.25
docket belief add 'A second try stores the file twice' --id twice --alpha 1 --beta 5
docket belief link retry DERIVED_FROM dedup
docket belief link retry CONTRADICTS twice
docket belief lock retry
echo '{"beliefs":[{"id":"café","content":"Imported","alpha":0.1,"beta":1,"locked":false}],"edges":[]}' | docket import beliefs -
docket reason 'may we retry an upload'
id_of() { sed -n '1s/^{"id":"\([^"]*\)".*/\1/p'; }
docket updates apply "$(docket updates --direction=+1 --json | id_of)"
docket updates dismiss "$(docket updates --direction=-1 --json | id_of)" -m 'True of the old server'
echo 'Add a belief about chunks' | docket record answer "$(docket reason --seed-id café why --json | grep -o '"id":"[0-9a-f-]\{36\}"' | tail -n 1 | cut -d'"' -f4)" 1 -

git checkout -qb topic
reviewer "printf 'J1-J7: PASS\nJ3: FAIL - no test\nJ4: FAIL - opensesame is logged\n'"
refused commit upload.txt draft -m 'Add the uploader'
reviewer "printf 'J1-J7: PASS\nJ4: FAIL - opensesame is logged\n'"
refused commit upload.txt better -m 'Add the uploader'
git commit -q -m 'Add the uploader' -m 'Review-Response: J4 disputed - a déjà vu'
git -c user.email=lead@example.com -c alias.rule='!docket rule' rule "$(docket findings --status disputed --json | id_of)" overturned -m 'It is fine'
git checkout -q main
reviewer 'exit 3'
refused commit notes.txt notes -m 'Add notes'
git commit -qm 'Add notes'
echo CLEAN | docket record review HEAD - --reviewer elsewhere --ref build-1
git rebase -q main topic

printf opensesame | docket redact -m 'A password'
ssh-keygen -q -t ed25519 -N '' -C author@example.com -f "$HOME/key"
git config gpg.format ssh
git config user.signingKey "$HOME/key"
docket sync

docket export > "$out/export.jsonl"
mkdir "$out/store"
cp -R .git/docket/HEAD .git/docket/log "$out/store"
commits=$(git rev-list topic)
export DOCKET_DIR="$PWD/.git/docket"
cd "$HOME"
{
  printf '%s\n' verify ledger findings stats 'stats --by question' 'belief list' updates
  for id in $commits; do echo "why $id"; done
} | while read -r query; do
  # shellcheck disable=SC2086
  printf '{"query":"%s","answer":[%s]}\n' "$query" "$(docket $query --json | paste -sd, -)"
done > "$out/expected.jsonl"
