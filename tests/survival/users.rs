//! Stores that are read-only, shared between users, touched by root, or locked.

use std::fs::File;
use std::io::{BufRead, BufReader};

use serde_json::json;

use super::{batch, with_a_commit};
use crate::support::{CLEAN, DOCKET, Ran, Repo};

/// A repository whose sandbox, and a copy of the binary in it, other users can reach.
fn open_to_others(init_args: &[&str]) -> Repo {
    let repo = Repo::plain_with(init_args);
    repo.sh(&format!(
        "chmod 755 ..; cp '{DOCKET}' ..; git config --global safe.directory '*'"
    ))
    .ok();
    repo
}

fn as_user(repo: &Repo, id: u32, script: &str) -> Ran {
    let ids = [format!("--reuid={id}"), "--regid=60000".to_owned()];
    let script = format!(
        "PATH={}:$PATH; umask 022; rm -f .git/COMMIT_EDITMSG || :; {script}",
        repo.root().display()
    );
    Ran::of(
        repo.command("setpriv")
            .args(ids)
            .args(["--clear-groups", "sh", "-ec", &script]),
    )
}

fn commit(name: &str) -> String {
    format!("echo {name} >{name}; git add {name}; git commit -qm {name}")
}

fn fill_a_volume(repo: &Repo, reviewer: &str) {
    let lines = batch(reviewer, super::VOLUME_REVIEWS);
    repo.docket_fed(&["record", "batch", "-"], lines).ok();
}

fn landings(repo: &Repo) -> usize {
    repo.rows(&["log", "--type", "commit_landed"]).len()
}

#[test]
#[ignore = "needs root; .ci/survival runs it"]
fn what_root_leaves_behind_costs_no_event() {
    let repo = open_to_others(&[]);
    repo.sh("chown -R 60001 .").ok();
    as_user(&repo, 60001, &format!("docket init; {}", commit("a"))).ok();
    repo.docket(&["rebuild"]).ok();
    fill_a_volume(&repo, "root");
    assert_eq!(repo.sh("find .git/docket -user 0").ok().stdout, "");
    // An older release, or a kill, hands nothing back.
    for (name, mode) in [("b", "644"), ("c", "600")] {
        repo.sh(&format!(
            "cd .git/docket; chown 0 views.sqlite* lock; chmod {mode} views.sqlite*"
        ))
        .ok();
        as_user(&repo, 60001, &commit(name))
            .ok()
            .never_says("warning");
    }
    assert_eq!(landings(&repo), 3);
}

#[test]
#[ignore = "needs root; .ci/survival runs it"]
fn root_hands_back_a_linked_store_and_nothing_else() {
    let repo = open_to_others(&[]);
    repo.sh("mkdir ../disk; touch ../disk/sync.sh ../disk/queue.17; ln -s ../../disk .git/docket; chown -R 60001 . ; chown 60001 ../disk").ok();
    as_user(&repo, 60001, &format!("docket init; {}", commit("a"))).ok();
    fill_a_volume(&repo, "root");
    assert_eq!(
        repo.sh("find ../disk -user 0").ok().stdout,
        "../disk/sync.sh\n"
    );

    as_user(&repo, 60001, &commit("b")).ok();
    let mut export = (repo
        .command("sh")
        .args(["-c", "umask 027; exec docket export"])
        .spawn())
    .unwrap();
    BufReader::new(export.stdout.as_mut().unwrap())
        .lines()
        .next();
    export.kill().and_then(|()| export.wait()).unwrap();
    as_user(&repo, 60001, &commit("c")).ok();
    assert_eq!(landings(&repo), 3);
}

#[test]
fn a_repository_that_is_shared_with_fewer_keeps_the_store_from_others() {
    let repo = Repo::plain_with(&["--shared=0640"]);
    let script = "umask 022; docket belief add 'It is ours'; find .git/docket -perm -004";
    repo.sh(script).ok().never_says(".git/docket");
}

#[test]
#[ignore = "needs root; .ci/survival runs it"]
fn the_users_of_a_shared_repository_all_record() {
    for shared in ["group", "0660", "all"] {
        let repo = open_to_others(&[&format!("--shared={shared}")]);
        repo.sh("chgrp -R 60000 .; chmod g+w .").ok();
        as_user(&repo, 60001, &format!("docket init; {}", commit("a"))).ok();
        as_user(
            &repo,
            60002,
            &format!("docket init; {}; docket rebuild", commit("b")),
        )
        .ok()
        .never_says("warning");
        // A store that is older than the setting is opened up by its owner.
        repo.sh("chown -R 60001 .git/docket; chmod -R g-w .git/docket")
            .ok();
        as_user(&repo, 60001, "docket why").ok();
        as_user(&repo, 60002, &format!("{}; docket verify", commit("c")))
            .ok()
            .never_says("warning");
        assert_eq!(landings(&repo), 3, "{shared}");
    }
}

#[test]
#[ignore = "needs root; .ci/survival runs it"]
fn every_command_that_only_reads_needs_no_right_to_write() {
    let repo = open_to_others(&[]).folder("demo");
    repo.docket(&["demo", ".", "--events", "1000"]).ok();
    let script = "for it in why 'why upload.py:1' 'audit HEAD~2..HEAD' verify export 'ledger -n 5' 'findings -n 5' escapes \
        stats 'log -n 5' 'replay HEAD' 'recall retry' 'updates -n 5' 'belief list' 'rebuild --check' status; do docket $it; done; \
        docket query 'SELECT count(*) FROM reviews'; docket report HEAD~2..HEAD -o - | grep -c 'audit passes'";
    let expected = repo.sh(script).ok().stdout;
    for mishap in [
        "true",
        "rm -f .git/docket/views.sqlite-* .git/docket/lock",
        "rm .git/docket/views.sqlite",
    ] {
        repo.sh(mishap).ok();
        assert!(
            as_user(&repo, 60001, script).ok().stdout == expected,
            "after {mishap}"
        );
    }
    repo.sh("printf x | dd of=$(ls -S .git/docket/log/000001*/blobs/* | head -1) bs=1 seek=999 conv=notrunc").ok();
    as_user(&repo, 60001, "docket verify")
        .exits(3)
        .says("damaged");
}

#[test]
#[ignore = "needs root; .ci/survival runs it"]
fn a_store_that_is_restored_over_a_later_state_can_be_read_before_it_is_written() {
    let repo = open_to_others(&[]).init();
    repo.sh(&format!("{}; cp -R .git/docket ../backup", commit("a")))
        .ok();
    let export = repo.docket(&["export"]).ok().stdout;
    repo.sh(&["b", "c", "d"].map(commit).join("; ")).ok();
    repo.sh("cp -R ../backup/. .git/docket").ok();
    assert_eq!(as_user(&repo, 60001, "docket export").ok().stdout, export);
}

#[test]
fn views_that_cannot_be_kept_cost_no_event() {
    let repo = with_a_commit();
    repo.sh("cd .git/docket; rm views.sqlite*; mkdir -p views.sqlite/in-the-way")
        .ok();
    repo.commit("b.txt", "b\n", "Add b");
    assert_eq!(
        (landings(&repo), &repo.why("HEAD")["coverage"]),
        (2, &"reviewed".into())
    );
}

#[test]
fn views_that_are_restored_without_their_write_ahead_log_are_not_believed() {
    let repo = with_a_commit();
    repo.sh("cp .git/docket/views.sqlite ../early").ok();
    repo.docket_fed(&["record", "batch", "-"], batch("ci", 600))
        .ok();
    repo.docket_fed(&["record", "batch", "-"], batch("ci", 1))
        .ok();
    repo.sh("cp ../early .git/docket/views.sqlite").ok();
    assert_eq!(repo.json(&["stats"])["reviews"], 602);
    repo.docket(&["rebuild", "--check"]).ok();
}

#[test]
fn a_commit_that_waits_says_what_holds_the_lock() {
    let repo = with_a_commit();
    let held = docket_events::log::Log::at(repo.store()).lock().unwrap();
    repo.stage("b.txt", "b\n");
    let mut git = repo
        .command("git")
        .args(["commit", "-qm", "Add b"])
        .spawn()
        .unwrap();
    let said = BufReader::new(git.stderr.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert!(
        said.contains("waiting for") && said.contains(&format!("(process {})", std::process::id())),
        "{said}"
    );
    drop(held);
    assert!(git.wait().unwrap().success());
}

#[test]
fn a_batch_that_waits_keeps_to_the_commits_that_its_names_meant_at_first() {
    let repo = Repo::plain();
    let reviewed = repo.commit("a.txt", "a\n", "Add a");
    let line = |name| {
        json!({"type": "review", "commit": name, "reviewer": "r", "text": CLEAN}).to_string() + "\n"
    };
    repo.write("../batch.jsonl", line("HEAD").repeat(2000) + &line("@"));
    let held = docket_events::log::Log::at(repo.store()).lock().unwrap();
    let args = ["record", "batch", "../batch.jsonl"];
    let mut batch = repo.command(DOCKET).args(args).spawn().unwrap();
    let said = BufReader::new(batch.stderr.as_mut().unwrap())
        .lines()
        .next();
    assert!(said.unwrap().unwrap().contains("waiting for"));
    repo.commit("b.txt", "b\n", "Add b, which nobody has reviewed");
    drop(held);
    assert!(batch.wait().unwrap().success());

    let by_commit = repo.rows(&[
        "query",
        r#"SELECT "commit", count(*) AS n FROM reviews GROUP BY 1"#,
    ]);
    assert_eq!(by_commit, [json!({"commit": reviewed, "n": 2001})]);
}

#[test]
fn a_store_that_is_restored_over_a_later_state_needs_no_temporary_folder() {
    let repo = with_a_commit();
    repo.sh("cp -R .git/docket ../backup").ok();
    for name in ["b", "c", "d"] {
        repo.commit(name, name, "Add a file");
    }
    repo.sh("cp -R ../backup/. .git/docket; TMPDIR=$PWD/missing docket verify")
        .ok();
    assert_eq!(landings(&repo), 1);
}

#[test]
fn a_commit_says_that_it_waits_for_another_writer_of_the_views() {
    let repo = with_a_commit();
    let browser = rusqlite::Connection::open(repo.store().join("views.sqlite")).unwrap();
    browser.execute_batch("BEGIN IMMEDIATE").unwrap();
    repo.stage("b.txt", "b\n");
    let mut git = repo
        .command("git")
        .args(["commit", "-qm", "Add b"])
        .spawn()
        .unwrap();
    let said = BufReader::new(git.stderr.as_mut().unwrap()).lines().next();
    assert!(said.unwrap().unwrap().contains("waiting for the views"));
    browser.execute_batch("ROLLBACK").unwrap();
    assert!(git.wait().unwrap().success());
    assert_eq!(landings(&repo), 2);
}

#[test]
fn a_commit_lands_while_an_export_is_stuck_and_a_rebuild_waits() {
    let repo = with_a_commit();
    fill_a_volume(&repo, "ci");
    let mut export = repo.command(DOCKET).arg("export").spawn().unwrap();
    let mut lines = BufReader::new(export.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    let other = File::create(repo.store().join("rebuild.lock")).unwrap();
    other.lock().unwrap();
    let mut rebuild = repo.command(DOCKET).arg("rebuild").spawn().unwrap();
    let said = BufReader::new(rebuild.stderr.as_mut().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    assert!(said.contains("another rebuild"), "{said}");
    repo.commit("b.txt", "b\n", "Add b");
    other.unlock().unwrap();
    let more =
        Vec::from_iter((0..5).map(|number| repo.commit("b.txt", number.to_string(), "Change b")));
    assert_eq!(lines.count(), 3 + 2 * super::VOLUME_REVIEWS);
    assert!(export.wait().unwrap().success() && rebuild.wait().unwrap().success());
    assert_eq!(landings(&repo), 2 + more.len());
    repo.docket(&["rebuild", "--check"]).ok();
}
