//! Remotes whose chains were altered, forked or rolled back.

use super::Team;
use crate::support::{Repo, text};

/// Replaces a chain with one commit, whose file is what `script` prints given the old one.
pub fn rewrite(team: &Team, origin: &str, script: &str) {
    team.remote
        .sh(&format!(
            r#"ref=refs/docket/{origin}
            blob=$(git show $ref:events.jsonl | {script} | git hash-object -w --stdin)
            tree=$(printf '100644 blob %s\tevents.jsonl\n' $blob | git mktree)
            git update-ref $ref $(git commit-tree -m Rewritten $tree)"#
        ))
        .ok();
}

#[test]
fn an_altered_chain_is_refused_by_name_and_the_others_still_sync() {
    for alteration in [
        "sed s/honest/forged/",
        "sed s/author@/forged@/",
        r#"sed 's/honest/forged [redacted]/; s/,"salt":"[0-9a-f]*"//'"#,
        "sed 1d",
        "sed p",
        "cut -c-50",
        "head -c 0; head -c 68000000 /dev/zero",
    ] {
        let team = Team::new();
        let (author, lead) = (team.reader("author"), team.reader("lead"));
        author.note("honest one");
        author.note("honest two");
        author.sync();
        lead.note("the lead's");
        lead.sync();
        rewrite(&team, &author.origin(), &format!("{{ {alteration}; }}"));

        let ci = team.reader("ci");
        ci.docket(&["sync"]).exits(1).says(&author.origin());
        assert_eq!(ci.events().len(), 1, "{alteration}");
        assert!(!ci.store_holds("forged"));

        let refused = author.docket(&["sync", "--json"]).exits(1).json();
        let way_out = text(&refused["refused"][0]["resolve"])
            .lines()
            .nth(1)
            .unwrap();
        author.sh(way_out).ok();
        author.docket(&["sync"]).exits(1).says("rolled back");
        ci.sync();
        author.sync();
        assert_eq!(ci.events(), author.events());
    }
}

/// Makes the store write from `seq` 2 again, as when a whole machine is rolled back.
pub fn forked(team: &Team) -> Repo {
    let author = team.reader("author");
    author.note("common");
    author
        .sh("cp -R .git/docket ../before && ln .git/docket/origin ../claim")
        .ok();
    author.note("first future");
    author.sync();
    author
        .sh("rm -r .git/docket && cp -R ../before .git/docket && ln -f ../claim .git/docket/origin")
        .ok();
    author.note("second future");
    author
}

#[test]
fn both_sides_of_a_fork_can_be_kept() {
    let team = Team::new();
    let author = forked(&team);
    author
        .docket(&["sync"])
        .exits(1)
        .says("forked")
        .says(&author.origin());
    author
        .docket(&["verify", "--against", "origin"])
        .exits(1)
        .says("forked");
    author
        .sh(
            "docket export > ours.jsonl; mv .git/docket ../aside; docket sync
             docket import events --reissue ours.jsonl; docket import events --reissue ours.jsonl",
        )
        .ok();
    author.sync();
    let ci = team.reader("ci");
    ci.sync();
    assert_eq!(ci.events().len(), 3);
    ci.docket(&["belief", "list"])
        .says("first future")
        .says("second future");
}

#[test]
fn a_rollback_is_reported_until_the_chain_is_restored() {
    let team = Team::new();
    let (author, lead) = (team.reader("author"), team.reader("lead"));
    for words in ["one", "two"] {
        author.note(words);
        author.sync();
    }
    lead.sync();
    let chain = format!("refs/docket/{}", author.origin());
    team.remote
        .git(&["update-ref", &chain, &format!("{chain}~")])
        .ok();
    lead.docket(&["sync"]).exits(1).says("rolled back");
    lead.docket(&["sync"]).exits(1).says(&author.origin());
    author.docket(&["sync"]).exits(1).says("pushed 1");
    lead.sync();
    author.sync();
}

#[test]
fn verify_against_catches_a_log_that_was_cut_short() {
    let author = Team::new().reader("author");
    author.note("one");
    author.note("two");
    author.sync();
    author.note("not shared yet");
    author.docket(&["verify", "--against", "origin"]).ok();
    author.sh("docket export > all; rm -r .git/docket; head -1 all | docket import events -; docket verify").ok();
    author
        .docket(&["verify", "--against", "origin"])
        .exits(1)
        .says("cut short");
    assert_eq!(author.events().len(), 1);
}
