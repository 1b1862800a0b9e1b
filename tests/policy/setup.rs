//! Writing a policy, reading it, and fitting a clone to it.

use super::under;
use crate::support::{Repo, column, items};

#[test]
fn the_starter_is_sound_with_every_line_in_use() {
    let repo = Repo::plain();
    repo.write(
        ".docket.toml",
        "[[question]]\nid = 'J1'\ntext = 'Is it fast?'",
    );
    repo.docket(&["policy", "init"]).ok().says("upgrade");
    repo.docket(&["policy", "init"])
        .exits(1)
        .says("has a policy already");
    let in_use = regex::Regex::new(r"(?m)^# (\w+ = |\[\[)").unwrap();
    repo.stage(".docket/allowed_signers", "");
    repo.commit(
        ".docket.toml",
        &*in_use.replace_all(&repo.read(".docket.toml"), "$1"),
        "Adopt",
    );
    repo.docket(&["policy"])
        .ok()
        .says("Is it fast?")
        .says("from [[rule]] for auth/**");
    let paths =
        repo.folder("repo/auth")
            .json(&["policy", "login.py", "../vendor/", "../migrations/1.sql"]);
    let paths = items(&paths["paths"]);
    assert_eq!(column(paths, "approvals"), ["2", "1", "1"]);
    assert_eq!(column(paths, "read"), ["true", "false", "true"]);
    assert_eq!(column(items(&paths[2]["questions"]), "id"), ["J1", "J8"]);
}

#[test]
fn init_takes_the_first_preset_and_never_a_command() {
    let repo = under("[policy]\nreviewers = ['touch ran', 'codex:small', 'claude']");
    let clone = repo.clone_as("clone");
    assert_eq!(clone.json(&["init"])["reviewer"], "codex:small");
    clone
        .docket(&["init", "--reviewer", "builtin"])
        .ok()
        .says("builtin will not count");
    assert_eq!(clone.json(&["init"])["reviewer"], "builtin");
    clone
        .docket(&["init", "--reviewer", "claude", "--name", "team"])
        .exits(2);
    clone
        .docket(&["init", "--reviewer", "cat", "--name", "a b"])
        .exits(2);
}

#[test]
fn a_name_stays_with_its_command() {
    let repo = under("[policy]\nreviewers = ['team']");
    repo.git(&["config", "docket.reviewer", "echo J1-J7: PASS"])
        .ok();
    repo.commit("a", "a\n", "Add a");
    assert_eq!(repo.problems("main.."), ["reviewer"]);
}

#[test]
fn an_unknown_key_at_the_top_gets_a_warning() {
    let repo = Repo::gated();
    repo.stage(".docket.toml", "\u{feff}reviewer = 'claude'\r\n");
    repo.try_commit(&["Choose a reviewer"])
        .ok()
        .says("unknown key `reviewer`");
    for command in ["doctor", "policy", "init"] {
        repo.docket(&[command]).ok().says("unknown key `reviewer`");
    }
}

#[test]
fn a_draft_review_is_not_imported() {
    let repo = under("");
    let draft = serde_json::json!({"number": 1, "headRefOid": repo.head(), "reviews": [{"body": "not yet", "state": "PENDING"}]});
    repo.docket_fed(&["import", "pr", "-"], draft.to_string())
        .ok();
    repo.docket(&["export"]).ok().never_says("not yet");
}
