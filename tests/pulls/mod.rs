//! `docket pr sync` and `docket pr check`.

mod approvals;
mod check;
mod faults;
mod gitea;
mod kills;
mod mock;
mod threads;

use serde_json::{Value, json};

use crate::support::{Ran, Repo};
use mock::{Github, TOKEN};

const CI: &str = "ci@example.com";
const APP: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n";

/// Pull request 1, by `author`, on a mock of GitHub. Its commits change lines 2 and 8 of `app.txt`.
struct Team {
    github: Github,
    origin: Repo,
    /// The author's clone, on the branch. It has no hooks.
    author: Repo,
    ci: Repo,
    commits: [String; 2],
}

impl Team {
    fn new(policy: &str) -> Self {
        Self::prepared(policy, |_| ())
    }

    /// `prepare` may stage more for the first commit of main.
    fn prepared(policy: &str, prepare: impl Fn(&Repo)) -> Self {
        let author = Repo::plain();
        let origin = author.folder("origin");
        origin.git(&["init", "-q", "--bare"]).ok();
        author.stage(".docket.toml", policy);
        prepare(&author);
        author.commit("app.txt", APP, "Begin");
        author
            .sh("git remote add origin ../origin; git push -q origin main; git checkout -qb topic")
            .ok();
        let commits = ["two", "eight"].map(|word| edit(&author, word));
        let github = Github::start(&origin);
        let mut team = Self {
            ci: author.clone(),
            github,
            origin,
            author,
            commits,
        };
        team.push();
        team.ci = team.clone_for("ci", CI);
        team
    }

    /// A clone whose remote has the mock's URL, though git finds it on disk.
    fn clone_for(&self, name: &str, email: &str) -> Repo {
        let (clone, url) = (self.origin.clone_as(name), &self.github.url);
        let on_disk = self.origin.dir.display();
        clone.sh(&format!(
            "git remote set-url origin {url}/acme/app.git; git config 'url.{on_disk}.insteadOf' {url}/acme/app.git
             git config docket.forge github; git config user.email {email}"
        ))
        .ok();
        clone.with("GITHUB_TOKEN", TOKEN)
    }

    /// Makes the author's `HEAD` that of the pull request, which is on no branch there.
    fn push(&self) {
        self.author
            .git(&["push", "-qf", "origin", "HEAD:refs/pull/1/head"])
            .ok();
    }

    fn push_edit(&self, word: &str) -> String {
        let commit = edit(&self.author, word);
        self.push();
        commit
    }

    /// Also shows that a second run adds nothing.
    fn sync(&self) -> Value {
        let synced = self.ci.json(&["pr", "sync", "1"]);
        let events = self.ci.rows(&["log"]).len();
        assert_eq!(self.ci.json(&["pr", "sync", "1"])["events"], 0);
        assert_eq!(self.ci.rows(&["log"]).len(), events);
        synced
    }

    fn check(&self) -> Ran {
        self.ci.docket(&["pr", "check", "1"])
    }

    /// These fields of each finding, sorted.
    fn findings(&self, fields: &str) -> Vec<String> {
        let mut rows = self.ci.findings(fields);
        rows.sort();
        rows
    }

    /// Squashes it onto main, as the forge would, and returns the new commit.
    fn squash(&self) -> String {
        let forge = self.origin.clone_as("merger");
        forge
            .sh(
                "git fetch -q origin refs/pull/1/head; git merge -q --squash FETCH_HEAD
                  git commit -qm 'Shout twice'; git push -q origin main",
            )
            .ok();
        let merged = json!({ "state": "closed", "merged": true, "merge_commit_sha": forge.head() });
        self.github.state().pull = merged;
        forge.head()
    }
}

/// Commits a word of `app.txt` in capitals, or with a mark if it is already.
fn edit(repo: &Repo, word: &str) -> String {
    let new = if word == word.to_uppercase() {
        format!("{word}!")
    } else {
        word.to_uppercase()
    };
    repo.commit(
        "app.txt",
        repo.read("app.txt").replace(word, &new),
        &format!("Change {word}"),
    )
}
