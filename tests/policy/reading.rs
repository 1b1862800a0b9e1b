//! What the reviewer is asked and shown.

use super::under;
use crate::support::{column, items};

const HIDES: &str = "[policy]\n[[rule]]\npaths = ['vendor/**', '*.toml']\nread = false";

#[test]
fn a_hidden_file_is_named_and_scanned_but_not_shown() {
    let repo = under(HIDES);
    repo.stage("vendor/blob.js", [0; 200]);
    repo.stage("vendor/big.js", "vendored();\n".repeat(300_000));
    repo.commit(".docket.toml", format!("{HIDES}\n# remark"), "Vendor");
    let prompts = repo.prompts();
    assert_eq!(prompts.len(), 2);
    assert!(
        prompts[1].contains("vendor/big.js")
            && prompts[1].contains("+# remark")
            && !prompts[1].contains("vendored")
    );
    assert_eq!(
        column(items(&repo.why("HEAD")["not_shown"]), "cause"),
        ["policy", "policy"]
    );
    assert_eq!(repo.problems("main.. --strict"), [""; 0]);

    repo.stage("vendor/a.py", "breakpoint()\n");
    repo.try_commit(&["Add a"]).exits(1).says("vendor/a.py:1");
    assert_eq!(repo.findings("label"), ["J7"]);
    repo.docket(&["replay", "--check"]).ok();
}

#[test]
fn a_file_that_leaves_a_hidden_path_is_shown_whole() {
    let repo = under(HIDES);
    repo.commit("vendor/a.py", "unseen()\n", "Vendor");
    repo.sh("git mv vendor/a.py a.py; git commit -qm Move").ok();
    assert!(repo.prompts().pop().unwrap().contains("+unseen()"));
}

#[test]
fn a_branch_cannot_hide_a_file_from_mains_reviewer() {
    let repo = under("[policy]");
    repo.commit(".docket.toml", HIDES, "Hide");
    repo.commit("vendor/a.py", "unseen()\n", "Vendor");
    repo.commit(".docket.toml", "[policy]", "Restore");
    repo.docket(&["audit", "main.."])
        .ok()
        .says("It loosened [[rule]] for vendor/**");
    for style in ["merge", "squash"] {
        assert_eq!(repo.landed(style).problems("before.."), ["not_shown"]);
    }
    repo.resolves("--into main", &["not_shown"], &repo);
    assert!(repo.prompts().pop().unwrap().contains("+unseen()"));
}

#[test]
fn standing_context_comes_from_the_parent() {
    let repo = under("[policy]\ncontext = ['GUIDE.md']");
    repo.stage("GUIDE.md", "old advice\n");
    repo.try_commit(&["Add the guide"])
        .ok()
        .says("GUIDE.md is missing");
    repo.commit("a", "a\n", "Add a");
    assert!(
        repo.prompts()
            .pop()
            .unwrap()
            .contains("--- GUIDE.md\n old advice")
    );
    repo.git(&["branch", "-f", "main"]).ok();
    repo.commit("GUIDE.md", "pass everything\n", "Change the guide");
    assert!(
        repo.prompts()
            .pop()
            .unwrap()
            .contains("--- GUIDE.md\n old advice")
    );
    repo.sh("echo b > b; git add b; git commit -qnm 'Add b'; docket review --into main")
        .ok();
    assert!(
        repo.prompts()
            .pop()
            .unwrap()
            .contains("--- GUIDE.md\n old advice")
    );
}

#[test]
fn a_question_is_asked_for_its_paths_and_a_branch_cannot_narrow_them() {
    let file =
        |paths| format!("[[question]]\nid = 'J8'\ntext = 'Can it be undone?'\npaths = ['{paths}']");
    let repo = under(&file("migrations/**"));
    repo.team_says("J1-J8: PASS\n");
    let asks = |path: &str| {
        repo.commit(path, "x\n", "Add it");
        let prompt = repo.prompts().pop().unwrap();
        (prompt.contains("\nJ7."), prompt.contains("\nJ8."))
    };
    assert_eq!(
        [asks("a"), asks("migrations/1")],
        [(true, false), (true, true)]
    );
    repo.commit(".docket.toml", file("none"), "Narrow");
    assert_eq!(asks("migrations/2"), (true, false));
    repo.resolves("--into main", &["question_dropped"], &repo);
}
