//! Which file judges a commit, and `--into`.

use super::{HOOKLESS, LEAD, under};
use crate::support::{column, items};

#[test]
fn a_branch_that_loosens_the_policy_is_judged_by_mains() {
    let repo = under("[policy]\napprovals = 1");
    let loosening = repo.commit(".docket.toml", "[policy]", "Loosen");
    repo.as_user(LEAD).docket(&["approve", "HEAD"]).ok();
    repo.commit("a", "a\n", "Add a");
    let audit = repo.json(&["audit", "main.."]);
    assert_eq!(
        column(items(&audit["policy_changes"]), "commit"),
        [loosening]
    );
    assert_eq!(
        audit["policy_changes"][0]["loosened"][0],
        "[policy]: approvals = 1"
    );
    let merged = repo.landed("merge");
    assert_eq!(merged.problems("before.."), ["approvals"]);
    assert_eq!(merged.why("HEAD^2")["ok"], false);
    repo.resolves("--into main", &["approvals"], &repo.as_user(LEAD));
}

#[test]
fn a_branch_that_tightens_the_policy_must_meet_it_too() {
    let repo = under("[policy]");
    repo.commit(".docket.toml", "[policy]\napprovals = 1", "Tighten");
    repo.commit("a", "a\n", "Add a");
    assert_eq!(repo.landed("rebase").problems("before.."), ["approvals"]);
    repo.resolves("--into main", &["approvals"], &repo.as_user(LEAD));
}

#[test]
fn breaking_the_file_does_not_switch_the_policy_off() {
    let repo = under("[policy]\napprovals = 1");
    let lead = repo.as_user(LEAD);
    repo.stage(".docket.toml", "[policy]\naprovals = 1");
    repo.try_commit(&["Misspell"])
        .ok()
        .says("unknown field `aprovals`");
    lead.docket(&["approve", "HEAD"]).ok();
    assert_eq!(repo.problems("--into main"), ["broken_policy"]);
    repo.stage("a", "a\n");
    repo.try_commit(&["Add a"])
        .says("line 2: unknown field `aprovals`")
        .says("broken");
    repo.docket(&["policy"]).exits(2).says("aprovals");
    repo.sh(&format!("{HOOKLESS} commit -qm 'Add a'; docket review"))
        .ok();
    repo.commit(".docket.toml", "[policy]", "Mend");
    repo.resolves(
        "main..",
        &["broken_policy", "approvals", "approvals"],
        &lead,
    );
}

#[test]
fn a_squash_is_proven_across_a_rename_on_main() {
    let repo = under("[policy]\n[[rule]]\npaths = ['auth/**']\napprovals = 1");
    for line in [5, 20] {
        repo.commit(
            "lib.py",
            repo.read("lib.py")
                .replace(&format!("step_{line}()"), "edited()"),
            "Edit",
        );
    }
    repo.sh(&format!("git checkout -q main; mkdir auth; git mv lib.py auth; echo 'more()' >> auth/lib.py; {HOOKLESS} commit -qam Move; git checkout -q topic")).ok();
    assert_eq!(
        repo.problems("--into main"),
        ["approvals", "renamed", "approvals"]
    );
    let squashed = repo.landed("squash");
    assert_eq!(squashed.problems("before..")[0], "not_covered");
    let commits = [repo.rev("HEAD~"), repo.head()].map(|id| serde_json::json!({ "oid": id }));
    repo.docket_fed(
        &["import", "pr", "-"],
        serde_json::json!({"number": 1, "commits": commits}).to_string(),
    )
    .ok();
    assert_eq!(squashed.problems("before.."), ["approvals"]);
    repo.resolves(
        "--into main",
        &["approvals", "approvals"],
        &repo.as_user(LEAD),
    );
    assert_eq!(squashed.problems("before.."), [""; 0]);
    assert_eq!(repo.landed("rebase").problems("before.."), [""; 0]);
}

#[test]
fn without_a_pull_request_a_rebase_gets_a_branch_across_a_rename() {
    for file in ["[policy]", ""] {
        let repo = under(file);
        for line in [5, 20] {
            repo.commit(
                "lib.py",
                repo.read("lib.py")
                    .replace(&format!("step_{line}()"), "edited()"),
                "Edit",
            );
        }
        repo.sh(
        "git checkout -q main; git mv lib.py core.py; git commit -qm Move; git checkout -q topic",
    )
    .ok();
        repo.resolves("--into main", &["renamed"], &repo);
        assert_eq!(repo.landed("squash").problems("before.."), [""; 0]);
    }
}

#[test]
fn with_no_policy_only_a_pull_request_proves_a_squash_across_a_rename() {
    let repo = under("");
    let head = repo.commit(
        "lib.py",
        repo.read("lib.py").replace("step_5()", "edited()"),
        "Edit",
    );
    repo.sh("git checkout -q main; git mv lib.py core.py; git commit -qm Move")
        .ok();
    let squashed = repo.landed("squash");
    assert_eq!(squashed.problems("before.."), ["not_covered"]);
    let request = serde_json::json!({"number": 1, "commits": [{"oid": head}]});
    repo.docket_fed(&["import", "pr", "-"], request.to_string())
        .ok();
    assert_eq!(squashed.problems("before.."), [""; 0]);
}

#[test]
fn a_tag_cannot_stand_in_for_the_branch() {
    let repo = under("[policy]\napprovals = 1");
    repo.commit("a", "a\n", "Add a");
    repo.sh("git update-ref refs/remotes/origin/main main; git tag origin/main; git tag main")
        .ok();
    for name in ["main", "origin/main"] {
        assert_eq!(repo.problems(&format!("--into {name}")), ["approvals"]);
    }
}
