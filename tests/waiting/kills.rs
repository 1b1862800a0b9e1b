//! `kill -9` for each step from a commit to its push.

use std::fs::File;

use super::push::deferring;
use crate::support::{DOCKET, Killer, Ran};

#[test]
fn a_flagged_commit_is_never_pushed_whatever_is_killed() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let repo = deferring();
        std::fs::create_dir_all(repo.store()).unwrap();
        for round in 0..2 {
            let (head, name) = (repo.head(), format!("file-{round}"));
            // While this is held no hook starts a worker, so the test can start its own.
            let lock = File::create(repo.store().join("background.lock")).unwrap();
            lock.lock().unwrap();
            repo.commit("good", &name, "Change what is good");
            repo.stage(&name, "BAD\n");
            let mut kill = |writer, program, args: &[&str]| {
                let before = repo.export();
                let ran = killer.run(writer, repo.command(program).args(args));
                repo.added_since(&before);
                ran
            };
            kill("queueing a commit", "git", &["commit", "-qm", "Bad"]).map(Ran::ok);
            if repo.rev("HEAD~") == head {
                repo.try_commit(&["Bad"]).ok();
            }
            lock.unlock().unwrap();
            for _ in 0..2 {
                kill("a background review", DOCKET, &["hook", "background"]).map(Ran::ok);
                assert_eq!(repo.json(&["status"])["ok"], false);
            }
            kill("the gate at the push", "git", &["push", "-q"]).map(|ran| ran.exits(1));
            repo.push().exits(1).says("it is bad");
            assert_eq!(repo.folder("remote.git").rev("main"), head);

            let open = repo.rows(&["findings", "--status", "open"]);
            assert_eq!(open.len(), 1);
            let id = crate::support::text(&open[0]["id"]);
            repo.docket(&["respond", id, "accepted", "-m", "Later"])
                .ok();
            repo.push().ok();
            repo.wait_for_background();
        }
        repo.docket(&["rebuild", "--check"]).ok();
    }
}
