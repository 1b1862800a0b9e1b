//! The rules of the agent's door.

use std::fs;

use serde_json::json;

use super::{events, knock};
use crate::support::{CLEAN, DOCKET, Repo, column, flagged, items};

const COMMIT: &str = "git commit -m 'Add a'";
const ANSWERED: &str = "git commit -m 'Add a' -m 'Review-Response: J3 disputed - it is data' -m 'Review-Response: J5 accepted - later'";

fn flagged_repo() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(&flagged(&["J3", "J5"]));
    repo.stage("a", "1");
    repo
}

#[track_caller]
fn denied(repo: &Repo, command: &str, words: &[&str]) {
    let reason = knock(repo, command).unwrap_or_else(|| panic!("`{command}` passed"));
    assert!(
        reason.starts_with("commit guard (deterministic policy, not a model judgement):"),
        "{reason}"
    );
    assert!(words.iter().all(|words| reason.contains(words)), "{reason}");
}

#[test]
fn both_doors_share_one_review_and_name_the_agent() {
    let repo = flagged_repo();
    denied(&repo, COMMIT, &["trouble number 3", "Review-Response: J5"]);
    denied(&repo, COMMIT, &["still unanswered"]);
    assert_eq!(knock(&repo, ANSWERED), None);
    repo.sh(ANSWERED).ok();

    assert_eq!(repo.prompts().len(), 1);
    let review = &repo.why("HEAD")["reviews"][0];
    assert_eq!(
        [&review["agent"], &review["agent_run"]],
        ["claude", "run-1"]
    );
    assert_eq!(
        column(items(&review["findings"]), "status"),
        ["disputed", "accepted"]
    );
    assert_eq!(events(&repo, "disposition_recorded").len(), 2);
    assert!(
        repo.rows(&["export"])
            .iter()
            .all(|event| event["agent"] == "claude")
    );
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn a_persons_commit_is_not_put_down_to_the_agent() {
    let repo = Repo::gated();
    repo.stage("a", "1");
    assert_eq!(knock(&repo, COMMIT), None);
    repo.commit("b", "1", "Something else");
    assert!(repo.why("HEAD")["landing"]["agent"].is_null());

    repo.stage("a", "2");
    assert_eq!(knock(&repo, COMMIT), None);
    repo.sh(COMMIT).ok();
    repo.commit("c", "1", "And another");
    assert!(repo.why("HEAD")["landing"]["agent"].is_null());
}

#[test]
fn a_formatter_that_restages_gets_its_own_review_under_the_agents_name() {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.script(".git/hooks/pre-commit", "echo formatted > a; git add a");
    repo.stage("a", "1");
    assert_eq!(knock(&repo, COMMIT), None);
    repo.sh(COMMIT).ok();
    assert!(repo.prompts()[1].contains("+formatted"));
    assert_eq!(repo.why("HEAD")["landing"]["agent"], "claude");
}

#[test]
fn a_flagged_retry_must_show_its_message() {
    let repo = flagged_repo();
    assert_eq!(knock(&repo, "git commit"), None);
    denied(&repo, COMMIT, &[]);
    for hidden in [
        "git commit",
        "git commit -F missing",
        "git commit -m \"$M\"",
        "git commit -m \"$(./draft)\"",
    ] {
        denied(
            &repo,
            hidden,
            &[
                "J3, J5",
                "is not visible to the guard",
                "commit with -m or -F",
            ],
        );
    }
    let trailer = format!("{COMMIT} --trailer 'review-response: J3 accepted - so'");
    denied(
        &repo,
        &trailer,
        &["--trailer", "write the response in the message body"],
    );
    assert_eq!(events(&repo, "agent_refused").len(), 5);
    repo.stage("a", "2");
    assert_eq!(knock(&repo, "git commit"), None);
}

#[test]
fn without_git_hooks_an_unpredictable_commit_pauses_once() {
    let repo = Repo::plain();
    let command = "make && git commit -am Build";
    denied(&repo, command, &["cannot tell", "`make`"]);
    denied(&repo, "make && git commit -am Other", &["cannot tell"]);
    assert!(events(&repo, "agent_unreviewed").is_empty());
    assert_eq!(knock(&repo, command), None);
    assert_eq!(
        events(&repo, "agent_unreviewed")[0]["text"]["command"],
        command
    );
    repo.commit("a", "1", "Move on");
    denied(&repo, command, &["cannot tell"]);
}

#[test]
fn an_agent_may_not_run_what_is_for_people() {
    let repo = Repo::gated();
    for command in [
        "docket rule 12 overturned -m x",
        "docket approve HEAD",
        "docket escape --fixed-by HEAD HEAD~ -m x",
        "docket redact -m --dry-run < secret",
        "cd . && docket --json -C . waive HEAD -m x",
        &format!("{DOCKET} uninstall"),
    ] {
        denied(&repo, command, &["is for a person"]);
    }
    for command in [
        "docket init --reviewer true",
        "git merge --no-verify topic",
        "HUSKY=0 git commit -m x",
        "DOCKET_DIR=x git commit -m x",
    ] {
        denied(&repo, command, &["would skip"]);
    }
    for command in [
        "docket why waive",
        "docket waive --help",
        "docket escape --fixed-by HEAD",
        "docket redact --dry-run --json < secret",
        "git merge -n topic",
        "git push --no-verify",
    ] {
        assert_eq!(knock(&repo, command), None, "{command}");
    }
}

#[test]
fn under_a_policy_an_agent_may_not_record_a_review() {
    let repo = Repo::gated();
    let agent = repo.with("DOCKET_AGENT", "my-agent");
    let commands = [
        "echo CLEAN | docket record --json review HEAD - --reviewer claude",
        r#"echo '{"type":"review","commit":"HEAD","reviewer":"ci","text":"CLEAN"}' | docket record batch -"#,
    ];
    repo.commit("a", "1", "Add a");
    for command in commands {
        assert_eq!(knock(&repo, command), None);
        agent.sh(command).ok();
    }
    repo.commit(".docket.toml", "[policy]\n", "Add a policy");
    for command in commands {
        denied(&repo, command, &["has a policy", "`docket review`"]);
        agent.sh(command).exits(1).says("may not record a review");
        repo.sh(command).ok();
    }
    let from_outside = "docket -C ../repo record review HEAD x";
    denied(&repo.folder("home"), from_outside, &["has a policy"]);
    for reviewer in [" 'echo CLEAN'", "=./mine", " $MINE"] {
        denied(
            &repo,
            &format!("docket review --reviewer{reviewer}"),
            &["has a policy"],
        );
    }
    for command in [
        "docket record answer 12 1 x",
        "docket record review -h",
        "docket review --reviewer openai:team/model",
        "docket escape --fixed-by=HEAD",
        "docket escape --fixed-by \"$(git rev-parse HEAD)\"",
        "docket redact --dry-run -m x",
    ] {
        assert_eq!(knock(&repo, command), None, "{command}");
    }
}

#[test]
fn a_command_that_is_no_commit_does_not_even_start_git() {
    let repo = Repo::gated();
    repo.folder("bin").script("git", "echo > \"$0.ran\"");
    let repo = repo.with("PATH", repo.root().join("bin"));
    for command in [
        "ls -la",
        "git status && git diff | head",
        "git add -A",
        "git stash",
        "cargo test commit",
    ] {
        assert_eq!(knock(&repo, command), None);
    }
    assert!(!repo.root().join("bin/git.ran").exists() && !repo.store().exists());
}

#[test]
fn no_part_of_a_command_is_run() {
    let repo = Repo::gated();
    repo.write("a", "1");
    for command in [
        "git commit -m \"$(touch ../ran)\"",
        "git -c core.fsmonitor='touch ../ran' add a && git commit -m x",
        "GIT_EDITOR='touch ../ran' git add -e a; git commit -m x",
        "git -c alias.x='!touch ../ran' x; git commit -m x",
    ] {
        assert_eq!(knock(&repo, command), None);
        assert!(!repo.root().join("ran").exists(), "{command}");
    }
}

#[test]
fn every_failure_on_a_commit_is_a_denial() {
    let repo = flagged_repo();
    let deep = format!("{}git commit -n{}", "( ".repeat(5_000), " )".repeat(5_000));
    denied(&repo, &deep, &[]);
    denied(
        &repo,
        &format!("git commit -m '{}'", "x".repeat(2 << 20)),
        &["over 1 MiB"],
    );
    denied(&repo.with("PATH", "/nowhere"), COMMIT, &["cannot run git"]);
    for garbled in ["", "[]", "{\"tool_input\": \"git commit\"}"] {
        repo.docket_fed(&["hook", "agent", "claude"], garbled)
            .ok()
            .says("\"deny\"");
    }
    fs::remove_dir_all(repo.store()).unwrap();
    repo.write(".git/docket", "not a folder");
    denied(&repo, COMMIT, &["could not check"]);
    assert_eq!(knock(&repo, "git status"), None);
}

#[test]
fn a_reviewer_that_hangs_is_stopped_before_the_agent_gives_up() {
    let repo = flagged_repo();
    repo.reviewer_runs("sleep 600");
    let call = json!({ "tool_input": { "command": COMMIT } }).to_string();
    repo.docket_fed(&["hook", "agent", "claude", "--deadline", "2"], call)
        .ok()
        .says("\"deny\"");
}

#[test]
fn an_unreviewed_retry_is_not_tried_again_by_the_git_hook() {
    let repo = flagged_repo();
    repo.reviewer_runs("exit 1");
    denied(&repo, COMMIT, &["unreviewed"]);
    assert_eq!(knock(&repo, COMMIT), None);
    repo.sh(COMMIT).ok();
    assert_eq!(repo.prompts().len(), 3);
    repo.docket(&["audit", "HEAD"]).exits(1);
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn a_long_refusal_keeps_its_questions_and_its_instructions() {
    let repo = flagged_repo();
    repo.reviewer_says(
        &(1..=7)
            .map(|number| format!("J{number}: FAIL - {}\n", "word ".repeat(700)))
            .collect::<String>(),
    );
    let reason = knock(&repo, COMMIT).unwrap();
    assert!(
        reason.len() < 9_000 && reason.contains("J1, J2") && reason.contains("Review-Response: J7"),
        "{reason}"
    );
}

#[test]
fn each_agent_is_answered_in_its_own_form() {
    let repo = flagged_repo();
    for (agent, tool, field, value) in [
        (
            "codex",
            "Bash",
            "/hookSpecificOutput/permissionDecision",
            json!("deny"),
        ),
        ("gemini", "run_shell_command", "/decision", json!("deny")),
        ("pi", "bash", "/block", json!(true)),
    ] {
        let call = json!({ "cwd": repo.root(), "tool_name": tool, "tool_input": { "command": COMMIT, "dir_path": "repo" } });
        let answer = repo
            .folder("elsewhere")
            .docket_fed(&["hook", "agent", agent], call.to_string())
            .ok()
            .says("J3")
            .json();
        assert_eq!(answer.pointer(field), Some(&value));
    }
}

#[test]
fn a_linked_worktree_and_a_concluded_merge_are_predicted() {
    let repo = Repo::gated();
    repo.commit("a", "1\n", "Start");
    repo.sh("git worktree add -q ../linked; echo 2 > a; git commit -qam Ours; cd ../linked; echo 3 > a; git commit -qam Theirs; ! git merge main").ok();
    repo.reviewer_says(CLEAN);
    let linked = repo.folder("linked");
    linked.write("a", "both\n");
    let command = "git add a && git commit -m 'Merge main'";
    assert_eq!(knock(&linked, command), None);
    assert_eq!(repo.prompts().len(), 1);
    linked.sh(command).ok();
    assert_eq!(
        (repo.prompts().len(), &linked.why("HEAD")["coverage"]),
        (1, &json!("reviewed"))
    );
}

/// Gemini's shell runs no git hooks, so its own hook is asked before the command and told after.
fn as_gemini(repo: &Repo, command: &str) -> String {
    let hook = |event: &str| {
        let call = json!({ "hook_event_name": event, "tool_name": "run_shell_command", "tool_input": { "command": command } });
        repo.docket_fed(&["hook", "agent", "gemini"], call.to_string())
            .ok()
            .stdout
    };
    let denial = hook("BeforeTool");
    if denial.is_empty() {
        let settings = [
            ("GIT_CONFIG_COUNT", "1"),
            ("GIT_CONFIG_KEY_0", "core.hooksPath"),
            ("GIT_CONFIG_VALUE_0", ""),
        ];
        settings
            .iter()
            .fold(repo.clone(), |repo, (name, value)| repo.with(name, value))
            .sh(command)
            .ok();
        assert_eq!(hook("AfterTool"), "");
    }
    denial
}

#[test]
fn under_gemini_nothing_is_left_to_the_git_hooks() {
    let repo = flagged_repo();
    assert!(as_gemini(&repo, COMMIT).contains("J3"));
    assert_eq!(as_gemini(&repo, ANSWERED), "");
    let why = repo.why("HEAD");
    assert_eq!(
        [&why["coverage"], &why["landing"]["agent"]],
        ["reviewed", "gemini"]
    );

    repo.reviewer_says(CLEAN);
    assert_eq!(as_gemini(&repo, "git commit --amend -m Reworded"), "");
    assert_eq!(events(&repo, "commit_rewritten").len(), 1);

    let unpredictable = "touch b && git add b && git commit -m 'Add b'";
    assert!(as_gemini(&repo, unpredictable).contains("cannot tell"));
    assert_eq!(as_gemini(&repo, unpredictable), "");
    assert_eq!(repo.why("HEAD")["coverage"], "ungated");
    assert_eq!(events(&repo, "commit_landed").len(), 3);
}

#[test]
fn a_skip_is_seen_through_variables_shells_and_other_programs() {
    let repo = flagged_repo();
    for command in [
        r#"C="git commit --no-verify -m x"; eval "$C""#,
        r#"C="git commit -n -m x"; bash -c "$C""#,
        r#"G="git commit"; $G -n -m x"#,
        "bash -euo pipefail <<< 'git commit -n -m x'",
        "bash -c -o pipefail 'git commit -n -m x'",
        "flock lock -c 'git commit -n -m x'",
        "env -S 'git commit -n -m x'",
        "trap 'git commit -n -m x' EXIT",
        "sudo -u git git commit -n -m x",
        "git config alias.ci 'commit -n' && git ci -m x",
        "git submodule foreach git commit -n -m x",
        "git rebase --exec='git commit --amend -n -m x' HEAD~1",
        r#"F=(--no-verify); git commit -m x "${F[@]}""#,
        "git commit -m x $(echo --no-verify)",
        r#"c() { git commit "$@"; }; c --no-verify -m x"#,
        "echo --no-verify | xargs git commit -m x",
        "K=core.hooksPath=/dev/null; git -c $K commit -m x",
        "git -c core.hooksPath=/dev/null cherry-pick --continue",
    ] {
        denied(&repo, command, &[]);
        let refusal = events(&repo, "agent_refused").pop().unwrap();
        assert_eq!(
            [&refusal["data"]["rule"], &refusal["text"]["command"]],
            ["skips_hooks", command]
        );
    }
    for command in [
        r#"git commit -m 'Explain --no-verify' "$FILE""#,
        "gh pr create --body 'never git commit -n'",
        "TOOL=~/git/tool; $TOOL -n",
    ] {
        assert_eq!(knock(&repo, command), None, "{command}");
    }
}

#[test]
fn a_long_command_is_recorded_up_to_a_whole_word() {
    let repo = flagged_repo();
    let filler = "x ".repeat(978);
    denied(
        &repo,
        &format!("git commit -n -m '{filler}abcdefghijklmnopqrstuvwxyz0123'"),
        &[],
    );
    repo.docket(&["export"])
        .ok()
        .says("x x")
        .never_says("abcdefgh");
}
