//! `.docket.toml` and `Review-Context:`.

use crate::support::{CLEAN, Repo, column};

const QUESTIONS: &str = "reviewer = \"exit 1\"\n\n[[question]]\nid = \"J1\"\ntext = \"Does it name a ticket?\"\nabout_message = true\n\n[[question]]\nid = \"J12\"\ntext = \"Is it reversible?\"\n";

fn started() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says("J1-J12: PASS\n");
    repo.commit("notes.md", "the agreed design\n", "Add notes");
    repo
}

fn last_prompt(repo: &Repo) -> String {
    repo.prompts().pop().unwrap()
}

#[test]
fn a_commit_is_asked_its_parents_questions() {
    let repo = started();
    repo.commit(".docket.toml", QUESTIONS, "Choose the questions");
    assert!(!last_prompt(&repo).contains("J12. "));
    repo.commit("a.txt", "a\n", "Add a");
    let prompt = last_prompt(&repo);
    assert!(
        prompt.contains("J1. Does it name a ticket?\nJ12. Is it reversible?")
            && !prompt.contains("Do tests")
    );
    repo.commit("a.txt", "b\n", "fixup! Add a");
    assert!(!last_prompt(&repo).contains("ticket"));
}

#[test]
fn a_broken_file_stops_every_commit_but_its_repair() {
    for repair in [
        "git rm -q .docket.toml",
        ": > .docket.toml; git add .docket.toml",
    ] {
        let repo = started();
        repo.stage(".docket.toml", "[[question]]\nid = 3\n");
        repo.try_commit(&["Break the questions"])
            .ok()
            .says("the next must mend it");
        repo.stage("a.txt", "a\n");
        repo.try_commit(&["Add a"])
            .exits(1)
            .says(".docket.toml is broken")
            .says("line 2")
            .says("hint:");
        repo.docket(&["review", "--staged", "-m", "Add a"]).exits(2);
        assert_eq!(
            repo.rows(&["log", "--type", "commit_refused"])[0]["data"]["refusal"],
            "bad_questions"
        );
        repo.sh(repair).ok();
        repo.try_commit(&["Mend the questions"]).ok();
        assert!(last_prompt(&repo).contains("Do tests cover it?"));
    }
}

#[test]
fn declared_context_comes_from_the_commits_tree() {
    let repo = started();
    repo.reviewer_says(CLEAN);
    repo.write("notes.md", "unstaged scribbles\n");
    repo.write("untracked.md", "x\n");
    repo.stage("a.txt", "a\n");
    for path in ["untracked.md", "../home/.gitconfig", "/etc/hostname", "."] {
        repo.try_commit(&["Add a", &format!("Review-Context: {path}")])
            .exits(1)
            .says(path)
            .says("is not a file of this commit's tree");
    }
    repo.try_commit(&["Add a", "Review-Context: notes.md"]).ok();
    let prompt = last_prompt(&repo);
    assert!(prompt.contains("the agreed design") && !prompt.contains("scribbles"));
    assert_eq!(
        column(&repo.rows(&["ledger"]), "outcome"),
        ["clean", "clean"]
    );
}

#[test]
fn every_problem_reaches_the_author() {
    let repo = started();
    let problems = [
        "J6: FAIL - a:3 (high) SQL injection",
        "J6: FAIL - a:9 (low) weak hash",
        "Other: FAIL - a:1 (low) it is slow",
    ];
    repo.reviewer_says(&format!("{}\nFLAGS (3)\n", problems.join("\n")));
    repo.stage("a", "a\n");
    let refused = repo.try_commit(&["Add a"]).exits(1);
    problems.iter().fold(refused, |ran, line| ran.says(line));
    assert_eq!(repo.rows(&["findings"]).len(), 3);
}
