//! Random rewriting, against a model in which every line says whether a reviewer saw it.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult};

use super::on_topic;
use crate::support::{Repo, items, text};

const UNSEEN: &str = "unseen";

/// Settles any conflict with a line that no reviewer sees, without ever running the gate.
const RESOLVE: &str = r#"
resolve() {
    for file in $(git diff --name-only --diff-filter=U); do
        grep -v '^[<=>]\{7\}' "$file" > resolved || true; echo "unseen resolution $RANDOM_WORD" >> resolved; mv resolved "$file"; git add "$file"
    done
}
rebase() { git rebase "$@" || while [ -d .git/rebase-merge ]; do resolve; git rebase --continue || true; done; }
no_hooks='git -c core.hooksPath=/dev/null'
"#;

fn act(repo: &Repo, step: usize, (deed, place): (u8, usize)) {
    let add = |words: &str| {
        let file = ["shared.txt", "shared.txt", "other.txt"][place % 3];
        let mut lines: Vec<String> = std::fs::read_to_string(repo.dir.join(file))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect();
        lines.insert(place % (lines.len() + 1), format!("{words} {step}"));
        repo.stage(file, lines.join("\n") + "\n");
    };
    let script = match deed {
        0..=3 => (add("seen"), "git commit -qm Gated").1,
        4 => (add(UNSEEN), "git commit -qnm Ungated").1,
        5 => (add(UNSEEN), "git commit -qn --amend --no-edit").1,
        6 => (add("seen"), "git commit -q --fixup HEAD").1,
        7 => (add(UNSEEN), "git commit -qn --fixup HEAD").1,
        8 | 9 => {
            repo.git(&["checkout", "-q", "main"]).ok();
            (
                add("seen on main"),
                "git commit -qm Main; git checkout -q topic",
            )
                .1
        }
        10 | 11 => "rebase -i --autosquash main",
        12 => {
            "git rebase main || while [ -d .git/rebase-merge ]; do git rebase --skip || true; done"
        }
        13 => "$no_hooks rebase main || git rebase --abort",
        14 => "git merge --no-edit main || { resolve; git commit -qnm Merge; }",
        15 => {
            "git checkout -q main; git cherry-pick topic || git cherry-pick --abort || true; git checkout -q topic"
        }
        _ => {
            "git checkout -q main; git merge -q --squash topic || resolve; $no_hooks commit -qm Squash || true; git checkout -qB topic"
        }
    };
    repo.with("RANDOM_WORD", step.to_string())
        .sh(&format!("{RESOLVE}{script}"))
        .ok();
}

fn check(deeds: Vec<(u8, usize)>) -> TestCaseResult {
    let repo = on_topic();
    for (step, deed) in deeds.into_iter().enumerate() {
        act(&repo, step, deed);
    }
    let prompts = repo.prompts();
    let unseen_added = format!("+{UNSEEN}");
    prop_assert!(prompts.iter().all(|prompt| !prompt.contains(&unseen_added)));
    // Every commit that ever existed is audited, not only those that survived.
    let commits = repo.git(&["rev-list", "--reflog", "--all"]).ok().stdout;
    let audit = repo
        .docket(
            &["audit", "--json"]
                .into_iter()
                .chain(commits.lines())
                .collect::<Vec<_>>(),
        )
        .json();
    for commit in items(&audit["commits"]) {
        let id = text(&commit["commit"]);
        let patch = repo
            .git(&["show", "--remerge-diff", "--format=%s", id])
            .ok()
            .stdout;
        let adds_unseen = patch.lines().any(|line| line.starts_with(&unseen_added));
        prop_assert!(
            !(adds_unseen && commit["ok"] == true),
            "{}\n{}",
            commit,
            patch
        );
        prop_assert!(
            commit["ok"] == true || commit["coverage"] != "reviewed",
            "{}",
            commit
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("DOCKET_TEST_CASES").map_or(8, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(5),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_unreviewed_line_ever_passes(deeds in prop::collection::vec((0u8..18, 0usize..120), 12..20)) {
        check(deeds)?;
    }
}
