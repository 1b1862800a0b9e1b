//! Random branches under random policies, against a model of the verdict.
//!
//! Every edit adds a line that is unlike any other, and the model notes who has spoken for it.

use std::collections::BTreeSet;

use super::{CI, HOOKLESS, LEAD, under};
use crate::support::Repo;

const FILES: [&str; 3] = ["lib.py", "auth/a.py", "vendor/v.py"];

#[derive(Clone, Copy, Debug, Default)]
struct Policy {
    needs_ci: bool,
    approvals: usize,
    auth_approvals: usize,
    hides_vendor: bool,
}

impl Policy {
    fn random(rng: &mut fastrand::Rng) -> Self {
        Self {
            needs_ci: rng.bool(),
            approvals: rng.usize(..2),
            auth_approvals: rng.usize(..3),
            hides_vendor: rng.bool(),
        }
    }

    fn text(self) -> String {
        let Self {
            approvals,
            auth_approvals,
            ..
        } = self;
        let actors = if self.needs_ci {
            format!("reviewed_by = ['{CI}']")
        } else {
            String::new()
        };
        format!(
            "[policy]\napprovals = {approvals}\n{actors}\n[[rule]]\npaths = ['auth/**']\napprovals = {auth_approvals}\n\
             [[rule]]\npaths = ['vendor/**']\nread = {}\n",
            !self.hides_vendor
        )
    }
}

/// One commit of the branch.
#[derive(Debug, Default)]
struct Edit {
    file: &'static str,
    /// For each review: whether CI ran it, and whether it was spared the file.
    reviews: Vec<(bool, bool)>,
    approvers: BTreeSet<&'static str>,
}

impl Edit {
    fn meets(&self, policy: Policy) -> bool {
        let counts = |&(by_ci, hidden): &(bool, bool)| {
            (by_ci || !policy.needs_ci) && (!hidden || policy.hides_vendor)
        };
        let needed = policy.approvals.max(if self.file.starts_with("auth") {
            policy.auth_approvals
        } else {
            0
        });
        self.reviews.iter().any(counts) && self.approvers.len() >= needed
    }
}

struct History {
    repo: Repo,
    rng: fastrand::Rng,
    /// Main's policy, and the one in the branch's own tree.
    main: Policy,
    own: Policy,
    edits_policy: bool,
    edits: Vec<Edit>,
    story: Vec<String>,
}

impl History {
    fn begin(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let policy = Policy::random(&mut rng);
        let repo = under(&policy.text());
        repo.sh("git checkout -q main; mkdir auth vendor; sed s/step/auth/ lib.py > auth/a.py; sed s/step/vendor/ lib.py > vendor/v.py; git add .; git commit -qm Files; git checkout -qB topic").ok();
        let story = vec![format!("seed {seed}: {policy:?}")];
        Self {
            repo,
            rng,
            main: policy,
            own: policy,
            edits_policy: false,
            edits: Vec::new(),
            story,
        }
    }

    fn run(&mut self, who: &str, script: &str) {
        self.story.push(format!("{who}: {script}"));
        let ran = self.repo.as_user(who).sh(script);
        assert_eq!(ran.code, Some(0), "{}\n{ran:?}", self.story.join("\n"));
    }

    /// Edits are far enough apart not to conflict.
    fn commit(&mut self, step: usize, git: &str) -> &'static str {
        let file = FILES[self.rng.usize(..FILES.len())];
        self.run("author@example.com", &format!("sed -i.old 's/_{}()/&; edit_{step}()/' {file}; {git} commit -qm 'Edit {step}' {file}", step * 3 + 1));
        file
    }

    fn act(&mut self, step: usize) {
        let author = "author@example.com";
        match if step == 0 { 0 } else { self.rng.u8(..12) } {
            deed @ 0..=3 => {
                let file = self.commit(step, if deed == 3 { HOOKLESS } else { "git" });
                let review = (false, self.own.hides_vendor && file.starts_with("vendor"));
                self.edits.push(Edit {
                    file,
                    reviews: Vec::from_iter((deed < 3).then_some(review)),
                    ..Edit::default()
                });
            }
            4 | 5 => self.review(),
            6 | 7 => self.approve([LEAD, CI][step % 2]),
            8 => {
                self.run(author, "git checkout -q main");
                self.commit(step, "git");
                self.run(author, "git checkout -q topic");
            }
            9 if !self.edits_policy => {
                self.main = Policy::random(&mut self.rng);
                self.repo.git(&["checkout", "-q", "main"]).ok();
                self.repo.write(".docket.toml", self.main.text());
                self.run(
                    author,
                    &format!(
                        "git commit -qam Policy --allow-empty; git checkout -q topic # {:?}",
                        self.main
                    ),
                );
            }
            10 if !self.edits_policy && self.own.text() == self.main.text() => {
                (self.own, self.edits_policy) = (Policy::random(&mut self.rng), true);
                // Main must not have moved the file meanwhile, or the two would conflict.
                self.run(author, "git rebase -q main");
                self.repo
                    .write(".docket.toml", format!("{}# edited\n", self.own.text()));
                self.run(author, &format!("git commit -qam Policy # {:?}", self.own));
                self.edits.push(Edit {
                    file: ".docket.toml",
                    reviews: vec![(false, false)],
                    ..Edit::default()
                });
            }
            _ => {
                let update = [
                    "git rebase -q main".to_owned(),
                    format!("{HOOKLESS} rebase -q main"),
                    "git merge -q --no-edit main".to_owned(),
                ];
                let update = self.rng.choice(update).unwrap();
                self.run(author, &update);
                self.own = if self.edits_policy {
                    self.own
                } else {
                    self.main
                };
            }
        }
    }

    fn review(&mut self) {
        self.run(CI, "docket review --into main --again");
        for edit in &mut self.edits {
            edit.reviews.push((
                true,
                self.main.hides_vendor && edit.file.starts_with("vendor"),
            ));
        }
    }

    fn approve(&mut self, who: &'static str) {
        self.run(who, "docket approve main..topic");
        self.edits
            .iter_mut()
            .for_each(|edit| edit.approvers.extend([who]));
    }

    /// Returns whether `--into` passed, and what went wrong.
    fn check(&mut self) -> (bool, Vec<String>) {
        if self.rng.bool() {
            self.review();
            self.approve(LEAD);
        }
        let is_right = self.edits.iter().all(|it| it.meets(self.main));
        let (passes, mut wrong) = (self.repo.problems("--into main").is_empty(), Vec::new());
        // A branch that edits the policy must meet its own too, which the model does not follow.
        wrong.extend(
            (passes != is_right && (passes || !self.edits_policy))
                .then(|| format!("--into gave {passes}")),
        );
        for style in ["merge", "squash", "rebase"] {
            let problems = self.repo.landed(style).whole_problems("before..");
            let is_by_main = style != "rebase" || !self.edits_policy;
            wrong.extend(
                (passes && !problems.is_empty())
                    .then(|| format!("broken promise after {style}: {problems:?}")),
            );
            wrong.extend(
                (is_by_main && !is_right && problems.is_empty())
                    .then(|| format!("false pass after {style}")),
            );
        }
        (
            passes,
            wrong
                .iter()
                .map(|it| format!("{}\n{it}\n", self.story.join("\n")))
                .collect(),
        )
    }
}

#[test]
fn into_gives_the_models_verdict_and_keeps_its_promise() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, cases) = (
        number("DOCKET_TEST_SEED", 0),
        number("DOCKET_TEST_CASES", 12),
    );
    let (mut passed, mut wrong) = (0, Vec::new());
    for seed in first..first + cases {
        let mut history = History::begin(seed);
        (0..history.rng.usize(3..12)).for_each(|step| history.act(step));
        let (passes, faults) = history.check();
        passed += u64::from(passes);
        wrong.extend(faults);
    }
    println!(
        "{cases} branches, of which {passed} passed --into; {} wrong verdicts",
        wrong.len()
    );
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
