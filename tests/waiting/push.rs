//! `init --when push`: a commit lands at once, and the push waits.

use std::fs::{self, File};

use serde_json::json;

use super::REVIEWER;
use crate::support::{Repo, column, items, wait_until};

pub fn deferring() -> Repo {
    let repo = Repo::plain();
    repo.reviewer_runs(REVIEWER);
    repo.commit("base", "base\n", "Base");
    repo.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main").ok();
    repo.docket(&["init", "--when", "push", "--jobs", "2"])
        .ok()
        .says("in the background");
    repo
}

impl Repo {
    /// Waits until the queue is empty, and its worker has gone.
    pub fn wait_for_background(&self) {
        wait_until("the background is idle", || {
            let is_free = || {
                File::open(self.store().join("background.lock"))
                    .unwrap()
                    .try_lock()
                    .is_ok()
            };
            fs::read_dir(self.store().join("queue")).unwrap().count() == 0 && is_free()
        });
    }

    pub fn push(&self) -> crate::support::Ran {
        self.git(&["push", "-q", "origin", "HEAD"])
    }
}

#[test]
fn a_finding_is_told_at_the_next_commit_and_stops_the_push_until_it_is_answered() {
    let repo = deferring();
    repo.docket(&["status"]).ok().says("nothing to push");
    repo.hold_reviews();
    let bad = repo.commit("a", "BAD\n", "Add a");
    repo.wait_for_running(1);
    repo.docket(&["status"])
        .ok()
        .says("Under way")
        .says("would wait");
    assert_eq!(
        column(items(&repo.json(&["status"])["under_way"]), "commit"),
        [bad]
    );
    repo.release_reviews();
    repo.wait_for_background();
    for (path, is_news) in [("b", true), ("c", false)] {
        repo.stage(path, "fine\n");
        assert_eq!(
            repo.try_commit(&["Add more"])
                .ok()
                .stderr
                .contains("it is bad"),
            is_news
        );
    }
    repo.push()
        .exits(1)
        .says("the push is refused")
        .says("it is bad")
        .says("docket respond");
    repo.docket(&["status"])
        .ok()
        .says("Awaiting an answer: 1 finding")
        .says("would be refused");
    repo.docket(&[
        "respond",
        &repo.findings("id")[0],
        "accepted",
        "-m",
        "Later",
    ])
    .ok();
    assert_eq!(repo.json(&["status"])["ok"], true);
    repo.push().ok();
    assert_eq!(repo.prompts().len(), 3);
    repo.docket(&["doctor"]).ok().says("pre-push");
}

#[test]
fn a_burst_keeps_to_the_limit_and_skips_what_was_replaced() {
    let repo = deferring();
    repo.hold_reviews();
    repo.commit("first", "first\n", "First");
    repo.wait_for_running(1);
    repo.sh("for n in 1 2 3 4 5; do echo draft > f$n; git add .; git commit -qm Add; echo final > f$n; git commit -qa --amend --no-edit; done").ok();
    repo.release_reviews();
    repo.push().ok();
    repo.wait_for_background();
    assert!(repo.most_at_once() <= 2);
    assert_eq!(repo.prompts().len(), 6);
    assert!(repo.prompts().iter().all(|it| !it.contains("+draft")));
}

#[test]
fn a_replaced_commit_is_an_earlier_attempt() {
    for mend in [
        "echo good > a; git commit -qa --amend --no-edit",
        "git reset -q --soft HEAD~; echo good > a; git commit -qam Again",
        "echo good > a; git commit -qa --fixup HEAD; GIT_SEQUENCE_EDITOR=: git rebase -qi --autosquash origin/main",
    ] {
        let repo = deferring();
        repo.commit("a", "BAD\nkept\n", "Add a");
        repo.push().exits(1);
        repo.sh(mend).ok();
        repo.push().ok();
        assert_eq!(repo.findings("status"), ["fixed"], "{mend}");
        repo.wait_for_background();
    }
}

#[test]
fn a_new_message_settles_only_what_was_about_the_message() {
    let repo = deferring();
    repo.commit("a", "BAD\n", "WIP");
    repo.push().exits(1);
    repo.git(&["commit", "-q", "--amend", "-m", "Add a"]).ok();
    repo.push().exits(1);
    assert_eq!(
        repo.findings("label status"),
        ["J1 fixed", "J4 repeated", "J4 open"]
    );
    repo.git(&["commit", "-q", "--amend", "-m", "Add the file a"])
        .ok();
    repo.push().exits(1);
    repo.wait_for_background();
    assert_eq!(repo.prompts().len(), 2);
    repo.docket(&["respond", &repo.findings("id")[2], "disputed", "-m", "No"])
        .ok();
    repo.push().ok();
}

#[test]
fn a_rebase_needs_no_new_review() {
    let repo = deferring();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    repo.commit("a", "a\n", "Add a");
    repo.commit("b", "b\n", "Add b");
    repo.wait_for_background();
    repo.sh("git checkout -q main; echo m > m; git add m; git commit -qm Main; git rebase -q main topic").ok();
    repo.push().ok();
    repo.wait_for_background();
    assert_eq!(repo.prompts().len(), 3);
}

#[test]
fn the_push_reviews_what_a_crash_left_out() {
    let repo = deferring();
    repo.hold_reviews();
    repo.commit("a", "BAD\n", "Add a");
    repo.wait_for_running(1);
    // The reviewer's shell is a child or a grandchild of the worker.
    repo.sh(r#"pid=$(ls ../reviewer/running)
        until ps -o args= -p "$pid" | grep -q 'hook background'; do pid=$(ps -o ppid= -p "$pid" | tr -d ' '); [ "$pid" -gt 1 ]; done
        kill -9 "$pid"; rm -r .git/docket/queue"#).ok();
    repo.release_reviews();
    repo.push().exits(1).says("it is bad");
    assert_eq!(
        column(&repo.rows(&["ledger"]), "outcome"),
        ["interrupted", "flagged"]
    );
}

#[test]
fn a_branch_is_pushed_for_others_to_approve_but_the_trunk_is_not() {
    let repo = deferring();
    repo.commit(
        ".docket.toml",
        "[policy]\napprovals = 1\nreviewed_by = ['ci@example.com']",
        "Adopt",
    );
    repo.push().ok();
    repo.commit("a", "a\n", "Add a");
    repo.git(&["push", "-q", "origin", "HEAD:refs/heads/topic"])
        .ok();
    repo.push().exits(1).says("approvals");
    repo.git(&["push", "-q", "origin", ":topic"]).ok();
    repo.wait_for_background();
    assert_eq!(repo.prompts().len(), 2);
}

#[test]
fn the_gate_leaves_the_commit_only_once_it_is_at_the_push() {
    let repo = Repo::plain();
    repo.reviewer_runs(REVIEWER);
    repo.script(".git/hooks/pre-push", "cat > ../pushed");
    let refused = repo.docket(&["init", "--when", "push"]).exits(1).stderr;
    repo.stage("a", "BAD\n");
    repo.try_commit(&["Add a"]).exits(1);
    repo.git(&["config", "docket.when", "push"]).ok();
    repo.docket(&["doctor"])
        .exits(1)
        .says("no hook gates a push");
    repo.try_commit(&["Add a"]).exits(1);
    let lines = refused
        .split_once("again:\n")
        .unwrap()
        .1
        .lines()
        .map(str::trim);
    repo.script(
        ".git/hooks/pre-push",
        &format!("{}\ncat > ../pushed", Vec::from_iter(lines).join("\n")),
    );
    repo.docket(&["init", "--when", "push"]).ok();
    repo.commit("a", "a\n", "Add a");
    repo.sh("git init -q --bare ../remote.git; git push -q ../remote.git main")
        .ok();
    assert!(repo.read("../pushed").contains("refs/heads/main"));
    repo.wait_for_background();
}

#[test]
fn it_goes_with_a_sync_on_push_and_can_be_switched_back() {
    let repo = deferring();
    repo.docket(&["init", "--sync-on-push"]).ok();
    repo.commit("a", "a\n", "Add a");
    repo.push().ok();
    repo.git(&["ls-remote", "origin"]).ok().says("refs/docket/");
    repo.wait_for_background();
    repo.docket(&["init", "--when", "commit"]).ok();
    repo.stage("b", "BAD\n");
    repo.try_commit(&["Add b"]).exits(1);
    repo.docket(&["uninstall"]).ok().says("pre-push");
}

#[test]
fn an_agent_commits_at_once_and_cannot_skip_the_push() {
    let repo = deferring();
    let hook = |command: &str| {
        let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": repo.dir, "tool_input": {"command": command}});
        repo.docket_fed(&["hook", "agent", "claude"], call.to_string())
    };
    repo.stage("a", "BAD\n");
    hook("git commit -m 'Add a'").ok().never_says("deny");
    assert_eq!(repo.prompts().len(), 0);
    for command in [
        "git push --no-verify",
        "git -c docket.when=commit push",
        "docket init --when commit",
    ] {
        hook(command).says("commit guard");
    }
    repo.docket(&["init", "--when", "commit"]).ok();
    hook("git push --no-verify").ok().never_says("commit guard");
}

#[test]
fn a_commit_that_is_not_what_the_gate_passed_is_reviewed_in_the_background() {
    let repo = deferring();
    // Without its hook for the push, the clone gates each commit.
    fs::remove_file(repo.dir.join(".git/hooks/pre-push")).unwrap();
    repo.stage("a", "what lands\n");
    let swap = r#"echo 'Add a' > "$1"; echo 'what is reviewed' > a; git add a"#;
    repo.with("GIT_EDITOR", repo.folder("outside").script("editor", swap))
        .git(&["commit"])
        .ok()
        .says("not what was reviewed");
    repo.wait_for_background();
    repo.docket(&["audit", "HEAD~..HEAD"]).ok();
}
