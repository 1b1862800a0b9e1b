//! `kill -9` while a pull request is recorded.

use super::Team;
use crate::support::{DOCKET, Killer, Ran};

#[test]
fn a_killed_sync_of_a_pull_request_is_finished_by_the_next() {
    let mut killer = Killer::new();
    while killer.wants_more() {
        let team = Team::new("[policy]\n");
        for threads in 1..=6 {
            (team.github).comment("lead", "CHANGES_REQUESTED", 2, &format!("Number {threads}"));
            let (before, mut sync) = (team.ci.export(), team.ci.command(DOCKET));
            let ran = killer
                .run("pr sync", sync.args(["pr", "sync", "1"]))
                .map(Ran::ok);
            team.ci.added_since(&before);
            assert!(team.sync()["events"] == 0 || ran.is_none());
            assert_eq!(team.findings("status"), vec!["open"; threads]);
        }
        team.check().exits(1);
    }
}
