use docket_events::log::Draft;
use docket_events::{
    Body, CommitRewritten, CommitWaived, Digest, DispositionRecorded, FindingRuled, Ruling, new,
};

use super::Team;
use crate::support::{CLEAN, Ran, Repo, flagged};

const LEAD: &str = "lead@example.com";

/// An author with a key, and a clone whose events nobody signs.
fn team() -> (Team, Repo, Repo) {
    let team = Team::new();
    let (author, stranger) = (team.member("author").with_key(), team.reader("stranger"));
    (team, author, stranger)
}

/// Syncs both, and audits the author's last commit.
fn audit(author: &Repo, stranger: &Repo, flags: &[&str]) -> Ran {
    stranger.sync();
    author.sync();
    author.docket(&[&["audit", "HEAD~..HEAD"], flags].concat())
}

fn record(repo: &Repo, review: &str) {
    repo.docket_fed(
        &["record", "review", "HEAD", "-", "--reviewer", "elsewhere"],
        review,
    );
}

fn share_head(author: &Repo, stranger: &Repo) {
    author.git(&["push", "-q"]).ok();
    author.sync();
    stranger.git(&["pull", "-q"]).ok();
    stranger.sync();
}

fn commit_ungated(author: &Repo) -> String {
    author.stage("ungated", "ungated\n");
    author.git(&["commit", "-qnm", "Skip the gate"]).ok();
    author.head()
}

#[test]
fn a_signature_covers_what_came_before_it_and_survives_an_export() {
    let (_team, author, stranger) = team();
    author.commit("a", "a\n", "Add a");
    author
        .docket(&["verify", "--signed"])
        .exits(1)
        .says("unsigned");
    author
        .docket(&["audit", "HEAD~..HEAD", "--signed"])
        .exits(1);
    assert_eq!(author.sync()["signed"], 1);
    assert_eq!(author.sync()["signed"], 0);
    audit(&author, &stranger, &["--signed"]).ok();
    stranger.docket(&["verify", "--signed"]).ok();
    author.sh("docket export | docket verify --signed -").ok();

    author.note("left unsigned by a move");
    let copy = author.copy_as("copy");
    assert_eq!(copy.sync()["signed"], 1);
    assert_eq!(copy.sync()["signed"], 0);
    copy.docket(&["verify", "--signed"]).ok();
    author.folder("home").write("signers", "");
    copy.docket(&["verify", "--signed"]).exits(1);
}

#[test]
fn a_waiver_counts_only_when_its_own_actor_signed_it() {
    let (team, author, stranger) = team();
    let lead = team.reader("lead").with_key();
    let commit = commit_ungated(&author);
    let waiver = || {
        [Draft::new(new!(CommitWaived {
            change: None,
            commit: commit.clone(),
            text: Default::default(),
        }))]
    };
    stranger.forge(LEAD, waiver());
    audit(&author, &stranger, &[]).ok();
    audit(&author, &stranger, &["--signed"]).exits(1);

    // Neither an allowed key of someone else's, nor the right name on a borrowed signature.
    author.forge(LEAD, waiver());
    lead.note("something to sign");
    lead.sync();
    let (_, Body::ChainSigned(mut borrowed)) = lead.bodies().pop().unwrap() else {
        panic!()
    };
    let forged = docket_events::Event::parse(
        stranger
            .docket(&["export"])
            .stdout
            .lines()
            .next()
            .unwrap()
            .to_owned(),
    )
    .unwrap();
    (borrowed.origin, borrowed.seq, borrowed.hash, borrowed.event) =
        (forged.origin, 1, forged.hash, forged.id);
    stranger.forge(LEAD, [Draft::new(*borrowed)]);
    audit(&author, &stranger, &["--signed"]).exits(1);

    lead.forge(LEAD, waiver());
    lead.sync();
    audit(&author, &stranger, &["--signed"]).ok();
}

#[test]
fn an_unsigned_review_or_link_passes_nothing() {
    let (_team, author, stranger) = team();
    let reviewed = author.commit("a", "a\n", "Add a");
    let commit = commit_ungated(&author);
    share_head(&author, &stranger);
    stranger.forge(
        LEAD,
        [Draft::new(new!(CommitRewritten {
            commit,
            sources: vec![reviewed],
            via: Default::default(),
            same_patch: true,
            text: Default::default(),
        }))],
    );
    audit(&author, &stranger, &[]).exits(1);
    audit(&author, &stranger, &["--signed"]).exits(1);
    record(&stranger, CLEAN);
    audit(&author, &stranger, &[]).ok();
    audit(&author, &stranger, &["--signed"]).exits(1);
    record(&author, CLEAN);
    audit(&author, &stranger, &["--signed"]).ok();
}

#[test]
fn an_unsigned_finding_fails_a_commit_until_a_signed_answer_comes() {
    let (_team, author, stranger) = team();
    author.commit("a", "a\n", "Add a");
    share_head(&author, &stranger);
    record(&stranger, &flagged(&["J3"]));
    let finding = stranger.first_finding();
    stranger
        .docket(&["respond", &finding, "accepted", "-m", "Fine"])
        .ok();
    audit(&author, &stranger, &[]).ok();
    audit(&author, &stranger, &["--signed"])
        .exits(1)
        .says("J3 is open");
    author
        .docket(&["respond", &finding, "accepted", "-m", "Fine"])
        .ok();
    audit(&author, &stranger, &["--signed"]).ok();
}

#[test]
fn an_unsigned_event_cannot_hide_a_signed_one_by_coming_first_with_its_id() {
    let (_team, author, stranger) = team();
    author.note("makes the author's clocks later");
    author.commit("a", "a\n", "Add a");
    record(&author, &flagged(&["J3"]));
    let mut starts = author
        .bodies()
        .into_iter()
        .filter_map(|(id, body)| match body {
            Body::ReviewStarted(started) => Some((id, started)),
            _ => None,
        });
    let (id, mut started) = starts.next_back().unwrap();
    started.change.diff = Digest::of("another diff");
    stranger.forge(
        LEAD,
        [Draft {
            id,
            ..Draft::new(*started)
        }],
    );
    audit(&author, &stranger, &["--signed"])
        .exits(1)
        .says("J3 is open");
}

#[test]
fn an_unsigned_ruling_can_uphold_but_not_overturn() {
    let (team, author, stranger) = team();
    let lead = team.reader("lead").with_key();
    author.commit_flagged("a", "a\n", "Add a", "J3", "disputed - tested");
    share_head(&author, &stranger);
    let row = &author.rows(&["findings"])[0];
    let [finding, review] =
        ["id", "review"].map(|field| row[field].as_str().unwrap().parse().unwrap());
    let ruled = |ruling| {
        [Draft::new(new!(FindingRuled {
            review,
            finding,
            ruling,
            text: Default::default(),
        }))]
    };
    let strictly = || audit(&author, &stranger, &["--signed", "--strict"]);
    stranger.forge(LEAD, ruled(Ruling::Overturned));
    let disposition = docket_events::Disposition::Accepted;
    stranger.forge(
        LEAD,
        [Draft::new(new!(DispositionRecorded {
            account: None,
            review,
            finding,
            disposition,
            via: Default::default(),
            preempted: false,
            reference: None,
            text: Default::default(),
        }))],
    );
    strictly().exits(1);
    lead.sync();
    lead.forge(LEAD, ruled(Ruling::Overturned));
    lead.sync();
    strictly().ok();
    stranger.sync();
    stranger.forge(LEAD, ruled(Ruling::Upheld));
    strictly().exits(1).says("upheld");
}

#[test]
fn a_clone_never_signs_what_someone_else_added_to_its_chain() {
    let (_team, author, _) = team();
    let commit = commit_ungated(&author);
    author.sync();
    author
        .sh("cp -R .git/docket ../before && ln .git/docket/origin ../claim")
        .ok();
    author.forge(
        "author@example.com",
        [Draft::new(new!(CommitWaived {
            change: None,
            commit,
            text: Default::default()
        }))],
    );
    author
        .sh(
            "git -c user.signingKey= -c alias.docket='!docket' docket sync
             rm -r .git/docket && cp -R ../before .git/docket && ln -f ../claim .git/docket/origin",
        )
        .ok();
    assert_eq!(author.sync()["fetched"], 1);
    author.note("a later event of its own");
    author.sync();
    author.docket(&["audit", "HEAD~..HEAD"]).ok();
    author
        .docket(&["audit", "HEAD~..HEAD", "--signed"])
        .exits(1);
}

#[test]
fn one_signature_is_checked_however_many_events_it_covers() {
    let (_team, author, stranger) = team();
    for name in ["a", "b", "c"] {
        author.commit(name, name, name);
        author.sync();
    }
    stranger.note("of no concern to the audit");
    stranger.with_key().sync();
    author.sync();
    let program = author.script(".git/counting", "echo >> ~/runs; exec ssh-keygen \"$@\"");
    author
        .git(&["config", "gpg.ssh.program", program.to_str().unwrap()])
        .ok();
    author.docket(&["audit", "HEAD~3..HEAD", "--signed"]).ok();
    assert_eq!(author.folder("home").read("runs"), "\n");
}

#[test]
fn an_event_written_while_the_key_is_in_use_is_signed_by_the_next_sync() {
    let (_team, author, _) = team();
    author.note("before");
    let body = format!(
        "'{}' belief add meanwhile && exec ssh-keygen \"$@\"",
        crate::support::DOCKET
    );
    let program = author.script(".git/slow", &body);
    author
        .git(&["config", "gpg.ssh.program", program.to_str().unwrap()])
        .ok();
    author.sync();
    author.git(&["config", "--unset", "gpg.ssh.program"]).ok();
    author.docket(&["verify", "--signed"]).exits(1);
    author.sync();
    author.docket(&["verify", "--signed"]).ok();
}

#[test]
fn a_review_recorded_with_an_old_date_does_not_revive_an_expired_key() {
    let (_team, author, stranger) = team();
    author.sh(r#"sed 's/namespaces=/valid-before="20250101",&/' ~/signers > ~/new; mv ~/new ~/signers"#).ok();
    commit_ungated(&author);
    let args = [
        "record",
        "review",
        "HEAD",
        "-",
        "--reviewer",
        "r",
        "--at",
        "2024-01-01",
    ];
    author.docket_fed(&args, CLEAN).ok();
    audit(&author, &stranger, &[]).ok();
    audit(&author, &stranger, &["--signed"]).exits(1);
}
