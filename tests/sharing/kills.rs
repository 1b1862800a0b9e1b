//! `kill -9` while events are shared or erased.

use super::Team;
use crate::support::{DOCKET, Killer, Ran, Repo};

#[test]
fn a_killed_sync_loses_nothing_and_blocks_nothing() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let team = Team::new();
        let clones = ["author", "lead", "ops"].map(|name| team.reader(name));
        for (round, clone) in clones.iter().cycle().take(12).enumerate() {
            clone.note(&format!("round {round}"));
            let mut sync = clone.command(DOCKET);
            // A push to a folder runs the server's side too, which a client's death would not kill.
            match round % 4 {
                0 => drop(killer.run("sync --no-push", sync.args(["sync", "--no-push"]))),
                _ => killer.run_alone("sync", sync.arg("sync")),
            }
            clone.docket(&["verify"]).ok();
        }
        clones
            .iter()
            .chain(&clones)
            .for_each(|clone| drop(clone.sync()));
        assert_eq!(clones[0].events().len(), 12);
        let answers = clones[0].answers();
        assert!(clones[1..].iter().all(|clone| clone.answers() == answers));
    }
}

/// The author's notes all end up signed and with the lead, once each.
pub fn kill_signed_syncs(killer: &mut Killer, writer: &str, [author, lead]: &[Repo; 2]) {
    for round in 0..6 {
        author.note(&format!("round {round}"));
        killer.run_alone(writer, author.command(DOCKET).arg("sync"));
        killer.run_alone(writer, lead.command(DOCKET).arg("sync"));
    }
    author.sync();
    lead.sync();
    lead.docket(&["verify", "--signed"]).ok();
    assert_eq!(lead.rows(&["log", "--type", "belief_added"]).len(), 6);
    assert_eq!(lead.events(), author.events());
}

#[test]
fn a_killed_signing_is_made_up_for_by_the_next_sync() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let team = Team::new();
        let clones = [team.reader("author").with_key(), team.reader("lead")];
        kill_signed_syncs(&mut killer, "a sync that signs", &clones);
    }
}

#[test]
fn a_killed_packing_loses_nothing_and_is_finished_by_the_next() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let team = Team::new();
        let [author, lead, witness] = ["author", "lead", "witness"].map(|name| team.reader(name));
        for round in 0..8 {
            author.note(&format!("round {round}"));
            author.take_in_runs(2);
            // The killed one's git may still be pushing.
            author.docket(&["sync", "--all"]).ok();
            killer.run_alone(
                "sync --pack",
                lead.command(DOCKET).args(["sync", "--pack=0"]),
            );
            witness.sync();
            assert_eq!(witness.events(), author.events());
        }
        lead.docket(&["sync", "--pack=0"]).ok();
        assert_eq!(team.refs().len(), 2);
        let ci = team.reader("ci");
        ci.sync();
        assert_eq!(ci.events(), author.events());
    }
}

/// Past 64 chains, their ends are kept in a file beside the log.
#[test]
fn a_kill_among_many_chains_loses_none_of_them() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let (runner, lead) = (Repo::plain(), Repo::plain());
        for round in 0..4 {
            runner.take_in_runs(70);
            let (runs, words) = (runner.export(), format!("round {round}"));
            for (writer, args, count) in [
                ("importing many chains", &["import", "events", "-"], 70),
                ("appending among many chains", &["belief", "add", &words], 1),
            ] {
                let before = lead.export();
                let ran = killer
                    .run(writer, &mut lead.fed(DOCKET, args, &runs))
                    .map(Ran::ok);
                let added = lead.added_since(&before).len();
                assert!(added == count || (added == 0 && ran.is_none()), "{added}");
                lead.docket_fed(args, &runs).ok();
                assert_eq!(lead.added_since(&before).len(), count);
            }
        }
        lead.docket(&["rebuild", "--check"]).ok();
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
    let mut killer = Killer::new();
    while killer.wants_more() {
        let (author, mut expected) = (Repo::plain(), 0);
        for round in 0..12 {
            let secret = format!("secret-{round}-of-many");
            author.note(&format!("it is {secret}"));
            let mut redact = author.fed(DOCKET, &["redact", "-m", "It leaked"], &secret);
            let ran = killer.run("redact", &mut redact).map(Ran::ok);
            let events = author.json(&["verify"])["events"].as_u64().unwrap();
            let is_recorded = events == expected + 2;
            assert!(is_recorded || (events == expected + 1 && ran.is_none()));
            assert_eq!(author.store_holds(&secret), !is_recorded);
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
