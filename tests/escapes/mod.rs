//! Defects that got through: who wrote a line, how it got past review, and what that teaches.

mod lines;
mod recording;
mod statistics;
mod suggestions;
mod trials;

use serde_json::Value;

use crate::support::{CLEAN, Repo, column, text};

/// A review in which J4 has this problem, and the rest passes.
fn failing(problem: &str) -> String {
    format!("J1-J3: PASS\nJ4: FAIL - {problem}\nJ5-J7: PASS\n")
}

/// These fields of each row, with spaces between.
fn fields(rows: &[Value], names: &str) -> Vec<String> {
    let row = |row| Vec::from_iter(names.split(' ').flat_map(|it| column([row], it))).join(" ");
    rows.iter().map(row).collect()
}

/// A gated repository whose `up.py` has forty different lines.
fn started() -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    let lines = (1..=40).map(|number| format!("step_{number}()\n"));
    repo.commit("up.py", String::from_iter(lines), "Add the steps");
    repo
}

/// `main` with a squash of three commits, and their ids. The first wrote line 12 with a disputed
/// finding, the second wrote line 32 with an accepted one, and the third added two lines on top.
fn squashed() -> (Repo, [String; 3]) {
    let repo = started();
    repo.git(&["checkout", "-qb", "topic"]).ok();
    let ids = [
        repo.swap_flagged(
            "step_10()",
            "retry()",
            "up.py:10 it never stops",
            "disputed - it does",
        ),
        repo.swap_flagged(
            "step_30()",
            "fail()",
            "up.py:30 no file is named",
            "accepted - later",
        ),
        repo.swap("step_1()", "import a\nimport b\nstep_1()"),
    ];
    repo.squash_topic();
    (repo, ids)
}

impl Repo {
    fn stage_swap(&self, old: &str, new: &str) {
        let (file, old) = (self.read("up.py"), format!("{old}\n"));
        assert!(file.contains(&old), "{old}");
        self.stage("up.py", file.replacen(&old, &format!("{new}\n"), 1));
    }

    /// Commits `new` in place of the line `old`.
    fn swap(&self, old: &str, new: &str) -> String {
        self.stage_swap(old, new);
        self.try_commit(&[&format!("Write {new}")]).ok();
        self.head()
    }

    fn swap_ungated(&self, old: &str, new: &str) -> String {
        self.stage_swap(old, new);
        self.git(&["commit", "-qnm", &format!("Write {new}")]).ok();
        self.head()
    }

    fn swap_flagged(&self, old: &str, new: &str, problem: &str, answer: &str) -> String {
        let message = format!("Write {new}");
        self.reviewer_says(&failing(problem));
        self.stage_swap(old, new);
        self.try_commit(&[&message]).exits(1);
        self.try_commit(&[&message, &format!("Review-Response: J4 {answer}")])
            .ok();
        self.reviewer_says(CLEAN);
        self.head()
    }

    /// Squashes `topic` into `main` as a forge would, with no hook.
    fn squash_topic(&self) {
        self.sh("git checkout -q main; git merge -q --squash topic
                 git -c core.hooksPath=/dev/null commit -qm 'Squash (#1)'")
            .ok();
    }

    /// A clone with this log, and with the objects of `main` alone.
    fn without_the_branch(&self) -> Repo {
        let clone = self.folder("clone");
        clone
            .sh("git clone -q --no-local --single-branch -b main ../repo .
                  docket -C ../repo export | docket import events -")
            .ok();
        clone
    }

    fn finding_with(&self, status: &str) -> String {
        column(&self.rows(&["findings", "--status", status]), "id").remove(0)
    }

    fn escape(&self, target: &str, more: &[&str]) -> Value {
        self.json(&[&["escape", target, "-m", "It broke"], more].concat())
    }

    fn escape_id(&self, target: &str, more: &[&str]) -> String {
        text(&self.escape(target, more)["id"]).to_owned()
    }
}
