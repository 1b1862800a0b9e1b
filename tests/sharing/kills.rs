//! `kill -9` at random moments. `DOCKET_TEST_KILLS` and `DOCKET_TEST_SEED` make a longer or another run.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{Team, setting};
use crate::support::{DOCKET, Repo};

fn seeds() -> std::ops::Range<u64> {
    let first = setting("DOCKET_TEST_SEED", 0);
    first..first + setting("DOCKET_TEST_KILLS", 12)
}

/// Kills Docket at a moment within `span`. If `has_company`, the gits that it started die too.
fn kill(repo: &Repo, args: &[&str], input: &str, (seed, span): (u64, Duration), has_company: bool) {
    let input = File::open(repo.write(".git/input", input)).unwrap();
    let mut command = repo.command(DOCKET);
    command
        .args(args)
        .stdin(input)
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.process_group(0).spawn().unwrap();
    std::thread::sleep(span.mul_f64(fastrand::Rng::with_seed(seed).f64()));
    let kill = if has_company {
        kill_process_group
    } else {
        kill_process
    };
    // It may have finished already.
    let _ = kill(Pid::from_child(&child), Signal::KILL);
    child.wait().unwrap();
}

#[test]
fn a_killed_sync_loses_nothing_and_blocks_nothing() {
    for seeds in seeds().collect::<Vec<_>>().chunks(12) {
        let team = Team::new();
        let clones = ["author", "lead", "ops"].map(|name| team.reader(name));
        clones[0].note("the first");
        let began = Instant::now();
        clones[0].sync();
        let span = began.elapsed();
        for &seed in seeds {
            let clone = &clones[seed as usize % 3];
            clone.note(&format!("seed {seed}"));
            // A push to a folder runs the server's side too, which a client's death would not kill.
            match seed % 4 {
                0 => kill(clone, &["sync", "--no-push"], "", (seed, span / 2), true),
                _ => kill(clone, &["sync"], "", (seed, span), false),
            }
            clone.docket(&["verify"]).ok();
        }
        clones
            .iter()
            .chain(&clones)
            .for_each(|clone| drop(clone.sync()));
        assert_eq!(clones[0].events().len(), seeds.len() + 1, "seeds {seeds:?}");
        let answers = clones[0].answers();
        assert!(
            clones[1..].iter().all(|clone| clone.answers() == answers),
            "seeds {seeds:?}"
        );
    }
}

#[test]
fn a_killed_packing_loses_nothing_and_is_finished_by_the_next() {
    for seeds in seeds().collect::<Vec<_>>().chunks(12) {
        let team = Team::new();
        let [author, lead, witness] = ["author", "lead", "witness"].map(|name| team.reader(name));
        author.note("the first");
        author.sync();
        let began = Instant::now();
        lead.docket(&["sync", "--pack=0"]).ok();
        let span = began.elapsed();
        for &seed in seeds {
            author.note(&format!("seed {seed}"));
            author.take_in_runs(2);
            // The killed one's git may still be pushing.
            author.docket(&["sync", "--all"]).ok();
            kill(&lead, &["sync", "--pack=0"], "", (seed, span), false);
            witness.sync();
            assert_eq!(witness.events(), author.events(), "seed {seed}");
        }
        lead.docket(&["sync", "--pack=0"]).ok();
        assert_eq!(team.refs().len(), 2, "seeds {seeds:?}");
        let ci = team.reader("ci");
        ci.sync();
        assert_eq!(ci.events(), author.events(), "seeds {seeds:?}");
    }
}

#[test]
fn a_lock_left_on_a_fetched_ref_does_not_block_the_next_sync() {
    let team = Team::new();
    let (author, lead) = (team.reader("author"), team.reader("lead"));
    for words in ["one", "two"] {
        author.note(words);
        author.docket(&["sync", "--pack=0"]).ok();
        assert_eq!(lead.sync()["fetched"], 1);
        lead.sh("for ref in $(find .git/refs/docket-remotes -type f); do touch $ref.lock; done")
            .ok();
    }
}

#[test]
fn a_killed_redaction_never_happened_or_is_finished_by_the_next_command() {
    for seeds in seeds().collect::<Vec<_>>().chunks(12) {
        let author = Repo::plain();
        author.note("the first-secret");
        let began = Instant::now();
        author.redact("first-secret").ok();
        let (span, mut expected) = (began.elapsed(), 2);
        for &seed in seeds {
            let secret = format!("secret-{seed}-of-many");
            author.note(&format!("it is {secret}"));
            kill(
                &author,
                &["redact", "-m", "It leaked"],
                &secret,
                (seed, span),
                false,
            );
            let events = author.json(&["verify"])["events"].as_u64().unwrap();
            let is_recorded = events == expected + 2;
            assert!(is_recorded || events == expected + 1, "seed {seed}");
            assert_eq!(author.store_holds(&secret), !is_recorded, "seed {seed}");
            expected = events;
        }
        author.docket(&["rebuild", "--check"]).ok();
    }
}

#[test]
fn a_redaction_killed_between_its_seal_and_head_is_finished_by_the_next_command() {
    let (author, lead) = (Repo::plain(), Repo::plain());
    let hand_over = || {
        let export = author.docket(&["export"]).ok().stdout;
        lead.write(".git/export.jsonl", export.lines().last().unwrap());
        lead.docket(&["import", "events", ".git/export.jsonl"]).ok();
    };
    author.note("it is a-long-secret");
    hand_over();
    lead.json(&["stats"]);
    // While signatures are required, the redaction is stored but not applied.
    lead.sh("cp -R .git/docket .git/before; touch .git/signers
        git config gpg.ssh.allowedSignersFile .git/signers")
        .ok();
    author.redact("a-long-secret").ok();
    hand_over();
    assert!(lead.store_holds("a-long-secret"));

    lead.sh("git config --unset gpg.ssh.allowedSignersFile
        rm -r .git/before/log; mv .git/docket/log .git/before
        rm -r .git/docket; mv .git/before .git/docket; touch .git/docket/erasing")
        .ok();
    assert_eq!(lead.json(&["verify"])["events"], 2);
    assert!(!lead.store_holds("a-long-secret"));
}
