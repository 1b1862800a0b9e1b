//! A team's policy: what it demands, and the commands that meet it.

mod approvals;
mod evidence;
mod landing;
mod model;
mod reading;
mod reviews;
mod setup;
mod signers;

use crate::support::{CLEAN, Repo, column, items, text};

const LEAD: &str = "lead@example.com";
const CI: &str = "ci@example.com";
const HOOKLESS: &str = "git -c core.hooksPath=/dev/null";

/// `main` with this `.docket.toml`, and `topic` checked out there. The reviewer is called `team`.
fn under(file: &str) -> Repo {
    let repo = Repo::gated();
    repo.reviewer_says(CLEAN);
    repo.sh("docket init --name team --reviewer \"$(git config docket.reviewer)\"")
        .ok();
    repo.stage(
        "lib.py",
        String::from_iter((1..=40).map(|number| format!("step_{number}()\n"))),
    );
    repo.commit(".docket.toml", file, "Adopt a policy");
    repo.git(&["checkout", "-qb", "topic"]).ok();
    repo
}

impl Repo {
    /// Changes what the reviewer prints, and leaves its name.
    fn team_says(&self, review: &str) {
        self.folder("reviewer").write("review", review);
    }

    /// The kind of each problem that `docket audit ARGS` finds.
    #[track_caller]
    fn problems(&self, args: &str) -> Vec<String> {
        column(&self.whole_problems(args), "kind")
    }

    #[track_caller]
    fn whole_problems(&self, args: &str) -> Vec<serde_json::Value> {
        let ran = self.sh(&format!("docket audit --json {args}"));
        let audit = ran.json();
        ran.exits(i32::from(audit["ok"] != true));
        items(&audit["commits"])
            .iter()
            .flat_map(|it| items(&it["problems"]).to_vec())
            .collect()
    }

    /// Checks that the audit finds these problems, and passes once `by` has run what it prints.
    #[track_caller]
    fn resolves(&self, args: &str, kinds: &[&str], by: &Repo) {
        let problems = self.whole_problems(args);
        assert_eq!(column(&problems, "kind"), kinds, "{problems:?}");
        for problem in &problems {
            by.sh(&format!("set +e; {}", text(&problem["resolve"])));
        }
        assert_eq!(self.whole_problems(args), [] as [serde_json::Value; 0]);
    }

    /// Lands `topic` as a forge does, and returns a clone with this log and nothing of the branch.
    fn landed(&self, style: &str) -> Repo {
        let script = match style {
            "merge" => "git merge -q --no-ff -m Merge topic",
            "squash" => {
                "git merge -q --squash topic; git commit -q --allow-empty -m 'Squashed (#1)'"
            }
            _ => "git rebase -q --force-rebase main topic; git checkout -qB main topic",
        };
        let forge = self
            .clone_as(&format!("forge-{style}"))
            .as_user("forge@example.com");
        forge.sh(&format!("git checkout -q --detach; git fetch -qf origin 'refs/heads/*:refs/heads/*'; git checkout -q main; git tag before; {script}")).ok();
        let fresh = self
            .folder(&format!("fresh-{style}"))
            .with("DOCKET_DIR", self.store());
        fresh
            .sh(&format!(
                "git clone -q --no-local --single-branch -b main ../forge-{style} ."
            ))
            .ok();
        fresh
    }
}
