//! Coverage through every rewrite, and the audit that rests on it.

mod carried;
mod everyday;
mod failing;
mod forge;
mod histories;
mod imports;
mod merges;
mod model;
mod moving;
mod origins;
mod oversight;
mod planted;
mod questions;
mod updates;

use crate::support::{CLEAN, Repo, column, items};

/// A file with room for changes that do not conflict.
fn numbered() -> String {
    (1..=40).map(|number| format!("line {number}\n")).collect()
}

/// `main` with `shared.txt`, and `topic` checked out at the same commit.
fn on_topic() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.commit("shared.txt", numbered(), "Add the shared file");
    repo.git(&["checkout", "-qb", "topic"]).ok();
    repo
}

impl Repo {
    fn edited(&self, line: u32, words: &str) -> String {
        self.read("shared.txt")
            .replace(&format!("line {line}\n"), &format!("{words}\n"))
    }

    fn edit(&self, line: u32, words: &str) -> String {
        self.commit("shared.txt", self.edited(line, words), words)
    }

    fn edit_disputed(&self, line: u32, words: &str) -> String {
        self.commit_flagged(
            "shared.txt",
            &self.edited(line, words),
            words,
            "J3",
            &format!("disputed - about {words}"),
        )
    }

    fn edit_ungated(&self, line: u32, words: &str) {
        self.stage("shared.txt", self.edited(line, words));
        self.git(&["commit", "-qnm", words]).ok();
    }

    /// Changes the shared file on `main`, and comes back.
    fn advance_main(&self, line: u32) {
        self.git(&["checkout", "-q", "main"]).ok();
        self.edit(line, &format!("main's {line}"));
        self.git(&["checkout", "-q", "-"]).ok();
    }

    /// Runs `script` on `main` in a clone with no hooks. Returns a clone that has only that
    /// `main`, and so none of the branch's objects, with this repository's log.
    fn on_the_forge(&self, script: &str) -> Repo {
        let forge = self.clone_as("forge");
        forge
            .sh(&format!(
                "git checkout -q main; git branch -qf topic origin/topic; {script}"
            ))
            .ok();
        let ci = self.folder("ci");
        ci.git(&[
            "clone",
            "-q",
            "--no-local",
            "--single-branch",
            "-b",
            "main",
            "../forge",
            ".",
        ])
        .ok();
        ci.docket_fed(
            &["import", "events", "-"],
            self.docket(&["export"]).ok().stdout,
        )
        .ok();
        ci
    }

    /// Each commit's coverage, oldest first, with `!` after those that fail.
    #[track_caller]
    fn audited(&self, range: &str) -> String {
        let ran = self.docket(&["audit", range, "--json"]);
        let audit = ran.json();
        ran.exits(i32::from(audit["ok"] != true));
        let word = |commit: &serde_json::Value| {
            format!(
                "{}{}",
                commit["coverage"].as_str().unwrap(),
                if commit["ok"] == true { "" } else { "!" }
            )
        };
        items(&audit["commits"])
            .iter()
            .map(word)
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// The reason of every disposition that `why` shows.
    fn reasons(&self, revision: &str) -> Vec<String> {
        let why = self.why(revision);
        column(
            items(&why["reviews"])
                .iter()
                .flat_map(|review| items(&review["findings"])),
            "reason",
        )
    }
}

const SQUASH: &str = "git merge -q --squash topic; git commit -qm 'Squashed (#1)'";
