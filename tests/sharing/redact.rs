use docket_events::log::{Draft, Secrets};
use docket_events::{Digest, Event, Replacement, TextRedacted, new};

use super::tampering::rewrite;
use super::{SECRET, SECRETS_CORE, Team};
use crate::support::{Repo, items};

#[test]
fn no_file_of_the_store_keeps_the_secret_and_the_log_still_verifies() {
    let team = Team::new();
    let author = team.member("author");
    author.commit_flagged(
        "a",
        "a\n",
        "Add a",
        "J6",
        &format!("disputed - {SECRET} is a sample"),
    );
    author.note(&format!("as JSON it is {}", serde_json::json!(SECRET)));
    author
        .sh("mkdir .git/docket/set-aside; cp -R .git/docket/log/0* .git/docket/set-aside/")
        .ok();
    let before = author.events();
    author
        .docket_fed(&["redact", "--dry-run"], SECRET)
        .ok()
        .says("Would erase it from 3 events");
    assert_eq!(author.events(), before);

    let reason = format!("{SECRET} leaked");
    author
        .docket_fed(&["redact", "-m", &reason], format!("\u{feff}{SECRET}\r\n"))
        .ok()
        .says("3 events");
    assert!(!author.store_holds("kestrel"));
    author
        .docket(&["why"])
        .ok()
        .says("Redacted")
        .says("[redacted] leaked")
        .says("It passes");
    author
        .sh("docket verify; docket rebuild --check; docket replay --check")
        .ok();
    author.redact(SECRET).ok().says("0 events");
    assert_eq!(author.events().len(), before.len() + 1);
    author.note(&format!("said again: {SECRET}"));
    assert!(!author.store_holds("kestrel"));

    let export = author.docket(&["export"]).stdout;
    author.docket_fed(&["verify", "-"], &export).ok();
    let ci = team.reader("ci");
    let unvouched: Vec<_> = export.lines().take(before.len()).collect();
    for bad in [
        unvouched.join("\n"),
        export.replacen("is a sample", "is forged", 1),
    ] {
        ci.docket_fed(&["verify", "-"], &bad)
            .exits(3)
            .says("was changed");
        ci.docket_fed(&["import", "events", "-"], &bad).exits(3);
    }
    ci.docket_fed(&["import", "events", "-"], &export).ok();
    assert_eq!(ci.events(), author.events());
}

#[test]
fn what_cannot_be_erased_is_refused_or_named() {
    let author = Team::new().member("author");
    author.redact("seven77").exits(2).says("under 8");
    author.redact("ééééééé").exits(2).says("under 8");
    author.redact("redacted").exits(2);
    author
        .with("DOCKET_AGENT", "claude")
        .redact(SECRET)
        .exits(1);
    author.commit(SECRETS_CORE, "a\n", "Add a file");
    author.redact(SECRETS_CORE).exits(1).says("It stays in");
    author.docket(&["verify"]).ok();
}

#[test]
fn a_redaction_reaches_every_clone_and_events_that_its_maker_never_saw() {
    let team = Team::new();
    let [author, lead, ops] = ["author", "lead", "ops"].map(|name| team.reader(name));
    author.note(&format!("shared {SECRET}"));
    author.sync();
    lead.sync();
    let original = author.docket(&["export"]).stdout;
    lead.note(&format!("not pushed yet {SECRET}"));
    ops.note(&format!("pushed meanwhile {SECRET}"));
    author.redact(SECRET).ok();
    ops.sync();
    let ci = team.reader("ci");
    for clone in [&author, &lead, &ops, &ci, &author, &lead] {
        clone.sync();
        assert!(!clone.store_holds(SECRETS_CORE));
        clone.docket(&["verify"]).ok();
    }
    lead.docket_fed(&["import", "events", "-"], original)
        .ok()
        .says("1 already here");
    assert!(!lead.store_holds(SECRETS_CORE));
    assert_eq!(ci.answers(), lead.answers());

    // The purge of docs/security.md.
    author
        .sh("git ls-remote origin 'refs/docket/*' | cut -f2 | xargs git push -q --no-verify --delete origin
             docket sync --all || [ $? = 1 ]")
        .ok();
    team.remote
        .git(&["log", "--all", "-p"])
        .ok()
        .never_says(SECRETS_CORE);
    let fresh = team.reader("fresh");
    for clone in [&fresh, &lead, &author] {
        clone.sync();
        assert_eq!(clone.events(), ci.events());
    }
}

#[test]
fn two_redactions_of_one_event_agree_in_either_order() {
    let team = Team::new();
    let [author, lead] = ["author", "lead"].map(|name| team.reader(name));
    author.note("first-secret and second-secret");
    author.sync();
    lead.sync();
    author.redact("first-secret").ok();
    lead.redact("second-secret").ok();
    let (ours, theirs) = (
        author.docket(&["export"]).stdout,
        lead.docket(&["export"]).stdout,
    );
    author.docket_fed(&["import", "events", "-"], theirs).ok();
    lead.docket_fed(&["import", "events", "-"], ours).ok();
    let ci = team.reader("ci");
    for clone in [&author, &lead, &author, &ci] {
        clone.sync();
        clone.docket(&["verify"]).ok();
        clone
            .docket(&["belief", "list"])
            .says("[redacted] and [redacted]");
    }
    assert_eq!(ci.events(), lead.events());
}

#[test]
fn where_signers_are_set_only_a_signed_redaction_is_applied() {
    let team = Team::new();
    let (author, lead) = (team.reader("author").with_key(), team.reader("lead"));
    author.note(SECRET);
    author.sync();
    lead.sync();
    lead.redact(SECRET).ok();
    lead.sync();
    author.docket(&["sync"]).ok().says("has not signed it");
    assert!(author.store_holds(SECRETS_CORE));
    lead.with_key().sync();
    let ci = team.reader("ci");
    for clone in [&author, &ci] {
        clone.sync();
        assert!(!clone.store_holds(SECRETS_CORE));
    }
}

#[test]
fn a_forged_redaction_cannot_put_other_words_in_an_events_place() {
    let team = Team::new();
    let [author, stranger] = ["author", "stranger"].map(|name| team.reader(name));
    author.note("honest words");
    author.sync();
    let event = Event::parse(author.events().remove(0)).unwrap();
    let text = r#"{"content":"forged [redacted]"}"#;
    let replacement = new!(Replacement {
        event: event.id,
        hash: event.hash,
        text_digest: Digest::of(text)
    });
    let secrets = Secrets::of(["o", "words"]).0;
    stranger.forge(
        "lead@example.com",
        [Draft::new(new!(TextRedacted {
            secrets,
            replacements: vec![replacement],
            text: Default::default(),
        }))],
    );
    stranger.sync();
    rewrite(
        &team,
        &author.origin(),
        &format!(r#"sed 's/"text":{{[^}}]*}}/"text":{text}/'"#),
    );
    author.sync();
    author.docket(&["belief", "list"]).says("honest words");

    // A clone without the original cannot tell, unless it knows whom to believe.
    let ci: Repo = team.reader("ci").with_key();
    let synced = ci.docket(&["sync", "--json"]).exits(1).json();
    assert_eq!(items(&synced["refused"]).len(), 1);
    assert!(!ci.store_holds("forged"));
}

#[test]
fn finished_volumes_are_erased_too_and_the_log_goes_on() {
    let author = Repo::plain();
    let waiver = |reason: &str| {
        let (commit, reason) = (String::new(), reason.to_owned());
        let text = new!(docket_events::ReasonText { reason });
        Draft::new(new!(docket_events::CommitWaived {
            commit,
            change: None,
            text
        }))
    };
    let fill = || author.forge("lead@example.com", (0..5000).map(|_| waiver("filler")));
    author.note(SECRET);
    fill();
    author.note(&format!("in the newest volume: {SECRET}"));
    author.redact(SECRET).ok().says("2 events");
    assert!(!author.store_holds(SECRETS_CORE));
    author.note("after the packed lines");
    fill();
    assert_eq!(author.json(&["verify"])["events"], 10_004);
}

#[test]
fn a_secret_of_two_lines_is_erased_from_the_response_that_joined_them() {
    let team = Team::new();
    let author = team.member("author");
    let secret = "the first line of it\n  and the second kestrel";
    author.commit_flagged("a", "a\n", "Add a", "J6", &format!("accepted - {secret}"));
    author.redact(secret).ok();
    assert!(!author.store_holds("kestrel"));
}
