//! `doctor` and the real Claude Code agree on whether the hook is loaded.

use super::{Model, Turn, client, repo_using};

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn claude_loads_the_hook_in_a_subfolder_of_another_worktree() {
    let model = Model::start(
        |asked| match asked.tools.is_empty() || !asked.results.is_empty() {
            true => Turn::Say("Done.".to_owned()),
            false => Turn::Shell("git commit --no-verify --allow-empty -m Skipped".to_owned()),
        },
    );
    let repo = repo_using(&model);
    repo.commit("sub/a", "1", "Add a");
    repo.docket(&["init", "--agent", "claude"]).ok();
    repo.git(&["worktree", "add", "../other"]).ok();
    let words = "claude -p Commit --permission-mode default --allowedTools Bash";
    client(&repo.folder("other/sub"), &Vec::from_iter(words.split(' '))).ok();
    repo.docket(&["log", "--json"]).ok().says("skips_hooks");
    assert_eq!(repo.rev("other"), repo.head());
}

#[test]
#[ignore = "needs the real client; run .ci/agents"]
fn claude_tells_doctor_which_faults_cost_the_hook() {
    let repo = repo_using(&Model::start(|_| Turn::Say(String::new())));
    for (settings, code, words) in [
        (
            r#"{"permissions": {"allow": ["bash((("]}}"#,
            0,
            "agent claude",
        ),
        (
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command"}]}]}}"#,
            0,
            "agent claude",
        ),
        (r#"{"model": 3}"#, 1, "does not load"),
    ] {
        repo.write(".claude/settings.json", settings);
        repo.docket(&["init", "--agent", "claude"]).ok();
        repo.docket(&["doctor"])
            .exits(code)
            .says(words)
            .never_says("unchecked");
    }
}
