use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::{Repo, column, flagged, wait_until};

fn worktree(repo: &Repo, name: &str) -> Repo {
    repo.git(&["worktree", "add", "-q", &format!("../{name}")])
        .ok();
    repo.folder(name)
}

#[test]
fn ten_worktrees_commit_at_once_while_a_reader_loops() {
    let repo = Repo::gated();
    repo.commit("base.txt", "base\n", "Add the base");
    let worktrees: Vec<_> = (0..10)
        .map(|number| worktree(&repo, &format!("tree{number}")))
        .collect();
    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut seen = 0;
            while !is_done.load(Ordering::SeqCst) {
                let reviews = repo.json(&["stats"])["reviews"].as_u64().unwrap();
                assert!(reviews >= seen);
                seen = reviews;
            }
        });
        let commit_all = |tree: &Repo| {
            (0..20)
                .map(|number| tree.commit("a.txt", format!("{:?} {number}\n", tree.dir), "Write a"))
                .count()
        };
        let writers: Vec<_> = worktrees
            .iter()
            .map(|tree| scope.spawn(move || commit_all(tree)))
            .collect();
        let results: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        is_done.store(true, Ordering::SeqCst);
        assert!(results.iter().all(Result::is_ok));
    });
    let sequence: Vec<String> = (1..=201 * 4).map(|seq| seq.to_string()).collect();
    assert_eq!(column(&repo.rows(&["export"]), "seq"), sequence);
    let branches: Vec<_> = (0..10).map(|number| format!("tree{number}")).collect();
    let audit = repo.json(
        &[
            &["audit"],
            &branches.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ]
        .concat(),
    );
    assert_eq!(audit["coverage"]["reviewed"], 201);
    repo.docket(&["rebuild", "--check"]).ok();
}

#[test]
fn two_processes_with_one_key_share_one_review_and_block_no_other() {
    let repo = Repo::gated();
    repo.commit("base.txt", "base\n", "Add the base");
    let (twin, other, go) = (
        worktree(&repo, "twin"),
        worktree(&repo, "other"),
        repo.root().join("go"),
    );
    repo.reviewer_runs(&format!(
        "while [ ! -e '{}' ]; do sleep 0.05; done; printf '{}'",
        go.display(),
        flagged(&["J3"])
    ));
    thread::scope(|scope| {
        for tree in [&repo, &twin] {
            tree.stage("a.txt", "a\n");
            scope.spawn(move || {
                tree.try_commit(&["Add a"])
                    .exits(1)
                    .says("trouble number 3")
            });
        }
        wait_until("the reviewer runs", || !repo.prompts().is_empty());
        other.stage("b.txt", "b\n");
        let landed = other.git(&["-c", "docket.reviewer=builtin", "commit", "-qm", "Add b"]);
        std::fs::write(&go, "").unwrap();
        landed.ok();
    });
    assert_eq!(repo.prompts().len(), 1);
    assert_eq!(
        column(&repo.rows(&["ledger"]), "outcome"),
        ["clean", "flagged", "clean"]
    );
}
