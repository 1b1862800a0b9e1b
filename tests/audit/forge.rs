//! Pull requests that a real Gitea updates and merges. `.ci/forge` runs this.
//!
//! Gitea is slow, so all flows take each step together in one repository. Each has its own copy of
//! `main`, and changes that no other flow's reviews could cover. A pull request is audited twice:
//! on the developer's log, and again with a maintainer's, which holds a finding or a waiver.

use serde_json::{Value, json};

use super::numbered;
use crate::support::gitea::{Gitea, OWNER};
use crate::support::{CLEAN, Ran, Repo, column, flagged, items, wait_until};

const STYLES: [&str; 4] = ["merge", "rebase", "rebase-merge", "squash"];
/// How the forge updates the branch, and whether a commit follows.
const UPDATES: [(Option<&str>, bool); 5] = [
    (None, false),
    (Some("merge"), false),
    (Some("rebase"), false),
    (Some("merge"), true),
    (Some("rebase"), true),
];

struct Flow {
    /// Also its branch.
    name: String,
    base: String,
    style: &'static str,
    update: Option<&'static str>,
    commits_after_update: bool,
    /// Whether its first commit is made with `--no-verify`.
    skips: bool,
}

fn flows() -> Vec<Flow> {
    let mut flows = Vec::new();
    for style in STYLES {
        for (update, commits_after_update) in UPDATES {
            for (skips, kind) in [(false, "gated"), (true, "skipped")] {
                let then = if commits_after_update { "-commit" } else { "" };
                let name = format!("{style}/update-{}{then}/{kind}", update.unwrap_or("none"));
                flows.push(Flow {
                    base: format!("main-{}", flows.len()),
                    name,
                    style,
                    update,
                    commits_after_update,
                    skips,
                });
            }
        }
    }
    flows
}

impl Flow {
    fn write_branch(&self, developer: &Repo, start: &str) {
        let name = &self.name;
        developer.git(&["checkout", "-qb", name, start]).ok();
        if self.skips {
            developer.edit_ungated(2, &format!("Begin {name}"));
        } else {
            developer.edit(2, &format!("Begin {name}"));
        }
        developer.commit("new.txt", format!("{name}\n"), "Add a file");
    }

    fn waive_or_flag(&self, maintainer: &Repo) {
        let first = format!("origin/{}^", self.name);
        if self.skips {
            maintainer.docket(&["waive", &first, "-m", "Read it"]).ok();
        } else {
            let record = ["record", "review", &first, "-", "--reviewer", "bot"];
            maintainer.docket_fed(&record, flagged(&["J6"])).ok();
        }
    }

    /// Opens the pull request and updates its branch. Returns its path in the API.
    fn open(&self, gitea: &Gitea) -> String {
        let pulls = format!("repos/{OWNER}/app/pulls");
        let request = json!({ "title": self.name, "head": self.name, "base": self.base });
        let number = &gitea.api("POST", &pulls, request).ok()["number"];
        if let Some(style) = self.update {
            let update = format!("{pulls}/{number}/update?style={style}");
            gitea.api("POST", &update, Value::Null).ok();
        }
        format!("{pulls}/{number}")
    }

    fn pull_and_commit(&self, developer: &Repo) {
        developer.git(&["checkout", "-q", &self.name]).ok();
        developer
            .git(&["pull", "-q", "--rebase", "origin", &self.name])
            .ok();
        developer.edit(10, &format!("Finish {}", self.name));
    }

    fn proposed(&self) -> String {
        format!("origin/{}..origin/{}", self.base, self.name)
    }

    fn landed(&self) -> String {
        format!("origin/main..origin/{}", self.base)
    }
}

/// The wrong verdicts so far, a line for each.
#[derive(Default)]
struct Mistakes(Vec<String>);

impl Mistakes {
    fn audit(&mut self, clone: &Repo, words: &[&str], should_pass: bool, what: &str) {
        let ran = clone.docket(&[&["audit", "--json"], words].concat());
        let audit = ran.json();
        let coverage = column(items(&audit["commits"]), "coverage");
        assert!(!coverage.is_empty(), "{what}: {ran:?}");
        let passes = audit["ok"] == true;
        ran.exits(i32::from(!passes));
        if passes != should_pass {
            let verdict = if passes { "pass" } else { "failure" };
            self.0.push(format!("{what}: false {verdict} {coverage:?}"));
        }
    }

    /// Audits each flow's `range`, before and after `clone` fetches the maintainer's log.
    fn audit_all(&mut self, clone: &Repo, flows: &[Flow], range: fn(&Flow) -> String, log: &str) {
        let place = clone.dir.file_name().unwrap().display();
        let mut audit = |flow: &Flow, flags: &[&str], should_pass, case: &str| {
            let (range, what) = (range(flow), format!("{}, {place}, {case}", flow.name));
            self.audit(clone, &[&[&*range], flags].concat(), should_pass, &what);
        };
        for flow in flows {
            audit(flow, &[], !flow.skips, "as committed");
        }
        clone.docket(&["sync", "--no-push", log]).ok();
        for flow in flows {
            if flow.skips {
                audit(flow, &[], true, "waived");
                audit(flow, &["--strict"], false, "waived and strict");
            } else {
                audit(flow, &[], false, "with a finding");
            }
        }
    }
}

/// Changes the shared file, far from the branches' lines, and another one.
fn advance_main(developer: &Repo, line: u32) {
    developer.git(&["checkout", "-q", "main"]).ok();
    developer.stage("other.txt", format!("{line}\n"));
    developer.edit(line, &format!("main's {line}"));
}

/// Pushes these branches, `main` as each flow's base, and the log.
fn publish<'a>(developer: &Repo, flows: &[Flow], branches: impl Iterator<Item = &'a Flow>) {
    let bases = flows
        .iter()
        .map(|it| format!("main:refs/heads/{}", it.base));
    let mut push = developer.command("git");
    push.args(["push", "-q", "origin", "main"]).args(bases);
    Ran::of(push.args(branches.map(|flow| &flow.name))).ok();
    developer.docket(&["sync"]).ok();
}

fn fresh_clone(developer: &Repo, name: &str, url: &str) -> Repo {
    let clone = developer.folder(name);
    clone.git(&["clone", "-q", url, "."]).ok();
    clone.docket(&["sync", "--no-push"]).ok();
    clone
}

#[test]
#[ignore = "needs Gitea: run .ci/forge"]
fn a_pull_request_keeps_its_verdict_however_it_lands() {
    let (gitea, developer, flows) = (Gitea::start(), Repo::gated(), flows());
    let url = gitea.create_repository("app");
    developer.git(&["remote", "add", "origin", &url]).ok();
    developer.reviewer_says(CLEAN);
    let start = developer.commit("shared.txt", numbered(), "Add the shared file");
    for flow in &flows {
        flow.write_branch(&developer, &start);
    }
    advance_main(&developer, 30);
    publish(&developer, &flows, flows.iter());
    let maintainer = fresh_clone(&developer, "maintainer", &url).as_user("maintainer@example.com");
    let maintainers_log = gitea.create_repository("log");
    for flow in &flows {
        flow.waive_or_flag(&maintainer);
    }
    maintainer.docket(&["sync", &maintainers_log]).ok();
    wait_until("Gitea has noticed the push", || {
        let repository = gitea.api("GET", &format!("repos/{OWNER}/app"), Value::Null);
        repository.ok()["empty"] == false
    });
    let pulls: Vec<_> = flows.iter().map(|flow| flow.open(&gitea)).collect();

    let continued = flows.iter().filter(|flow| flow.commits_after_update);
    for flow in continued.clone() {
        flow.pull_and_commit(&developer);
    }
    advance_main(&developer, 38);
    publish(&developer, &flows, continued);

    let mut mistakes = Mistakes::default();
    let proposed = fresh_clone(&developer, "proposed", &url);
    mistakes.audit_all(&proposed, &flows, Flow::proposed, &maintainers_log);
    for (flow, pull) in flows.iter().zip(&pulls) {
        gitea.merge(pull, flow.style);
    }

    let landed = fresh_clone(&developer, "landed", &url);
    for flow in &flows {
        let tip = proposed.rev(&format!("origin/{}", flow.name));
        let has_tip = landed.git(&["cat-file", "-e", &tip]).code == Some(0);
        assert_eq!(has_tip, flow.style == "merge", "{}", flow.name);
    }
    mistakes.audit_all(&landed, &flows, Flow::landed, &maintainers_log);
    landed.reviewer_says(CLEAN);
    for flow in flows.iter().filter(|flow| !flow.skips) {
        let reviewed = landed.docket(&["review", &flow.landed()]);
        assert!(matches!(reviewed.code, Some(0 | 1)), "{reviewed:?}");
        let what = format!("{}, landed, with a finding and a new review", flow.name);
        mistakes.audit(&landed, &[&flow.landed()], false, &what);
    }
    assert!(mistakes.0.is_empty(), "\n{}", mistakes.0.join("\n"));
}
