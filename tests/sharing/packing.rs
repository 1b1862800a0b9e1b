//! Thousands of short chains, and packing the finished ones.

use docket_events::log::{Draft, Log};
use docket_events::{Actor, Digest};

use super::tampering::{forked, rewrite};
use super::{SECRET, SECRETS_CORE, Team};
use crate::support::{DOCKET, Repo, text};

const NOTICE: &str = "refs/docket/00000000-0000-0000-0000-000000000000";
const PACKED: &str = "refs/docket/packed/chains";

impl Team {
    pub(super) fn refs(&self) -> Vec<String> {
        let listing = ["for-each-ref", "--format=%(refname)", "refs/docket"];
        let listing = self.remote.git(&listing).ok().stdout;
        listing.lines().map(str::to_owned).collect()
    }

    /// A clone that has pushed a chain of one event for each of `notes`.
    fn writer(&self, name: &str, notes: &[&str]) -> Repo {
        let clone = self.reader(name);
        for words in notes {
            clone.note(words);
            clone.sync();
        }
        clone
    }
}

impl Repo {
    fn pack(&self) -> serde_json::Value {
        self.json(&["sync", "--pack=0"])["packed"].clone()
    }

    /// Imports that many chains of one old event each.
    pub(super) fn take_in_runs(&self, runs: usize) {
        let model = Repo::plain();
        model.note("a run");
        let (_, body) = model.bodies().remove(0);
        let mut draft = Draft::new(body);
        draft.at = "2020-01-01T00:00:00Z".parse().ok();
        let mut writer = Log::at(model.store()).lock().unwrap();
        (writer.append(&Actor::new("ci@example.com"), |text| text.into(), [draft])).unwrap();
        drop(writer);
        let export = model.docket(&["export"]).ok().stdout;
        let mut event: serde_json::Value =
            serde_json::from_str(export.lines().last().unwrap()).unwrap();
        let words = event["text"].take();
        let line = |_| {
            let fields = event.as_object_mut().unwrap();
            fields.retain(|key, _| key != "text" && key != "hash");
            event["seq"] = 1.into();
            event["prev"] = "0".repeat(64).into();
            for key in ["id", "origin"] {
                event[key] = uuid::Uuid::new_v4().to_string().into();
            }
            event.sort_all_objects();
            event["hash"] = Digest::of(event.to_string()).to_string().into();
            event["text"] = words.clone();
            format!("{event}\n")
        };
        let export: String = (0..runs).map(line).collect();
        self.docket_fed(&["import", "events", "-"], export).ok();
    }

    /// How many git processes a sync starts.
    fn gits_of_sync(&self) -> usize {
        self.sh(r#"GIT_TRACE="$PWD/.git/trace" docket sync"#).ok();
        let ours = |line: &&str| {
            line.contains("built-in: git")
                && !line.contains("-objects")
                && !line.contains("index-pack")
        };
        self.read(".git/trace").lines().filter(ours).count()
    }
}

#[test]
fn a_first_sync_starts_no_git_for_each_chain_and_packing_leaves_few_refs() {
    let team = Team::new();
    let lead = team.writer("lead", &["today"]);
    let few = team.reader("early").gits_of_sync();
    lead.take_in_runs(1100);
    lead.docket(&["sync", "--all"]).ok();
    assert_eq!(team.reader("unpacked").gits_of_sync(), few);

    lead.docket(&["sync", "--pack"])
        .ok()
        .says("Packed 1,100 chains");
    let own = format!("refs/docket/{}", lead.origin());
    assert_eq!(team.refs(), [NOTICE, &own, PACKED]);
    team.remote.git(&["gc", "-q", "--prune=now"]).ok();
    let ci = team.reader("ci");
    assert_eq!(ci.gits_of_sync(), few);
    assert_eq!(ci.events(), lead.events());
    ci.docket(&["verify", "--against", "origin"]).ok();
    assert_eq!(lead.sync()["pushed"], 0);
}

#[test]
fn a_later_packing_makes_no_clone_download_the_earlier_chains_again() {
    let team = Team::new();
    let (lead, ops) = (team.reader("lead"), team.reader("ops"));
    lead.take_in_runs(100);
    lead.docket(&["sync", "--all", "--pack"]).ok();
    // Git offers a server its newest commits first, and these must be newer than the packing.
    std::thread::sleep(std::time::Duration::from_secs(1));
    lead.take_in_runs(60);
    lead.docket(&["sync", "--all"]).ok();
    ops.sync();
    lead.pack();
    let held = || {
        let count = ops.sh("git count-objects -v | sed -n 's/in-pack: //p'");
        count.ok().stdout.trim().parse::<usize>().unwrap()
    };
    let before = held();
    ops.sync();
    // Each chain is a commit, a tree and a file. So is each of the packing's own two commits.
    assert!(held() - before <= (60 + 2) * 3, "{before} to {}", held());
}

#[test]
fn a_packed_chain_goes_on_and_stays_signed() {
    let team = Team::new();
    let (author, lead) = (team.reader("author").with_key(), team.reader("lead"));
    for round in 0..3 {
        author.note(&format!("round {round}"));
        assert_eq!(author.sync()["pushed"], 2);
        assert_eq!(
            team.reader(&format!("ci{round}")).sync()["fetched"],
            2 * round + 2
        );
        assert_eq!((lead.pack(), lead.pack()), (1.into(), 0.into()));
        assert_eq!(team.refs(), [NOTICE, PACKED]);
    }
    assert_eq!(lead.events(), author.events());
    lead.docket(&["verify", "--signed", "--against", "origin"])
        .ok();
}

#[test]
fn a_push_between_packing_and_deleting_is_kept() {
    let team = Team::new();
    let (author, lead) = (team.writer("author", &["one"]), team.reader("lead"));
    author.note("two");
    team.remote.script(
        "hooks/post-receive",
        &format!("grep -q packed/ && mkdir raced || exit 0\nunset $(git rev-parse --local-env-vars)\ncd ../author && {DOCKET} sync"),
    );
    lead.pack();
    assert_eq!(author.sync()["pushed"], 0, "there was no race");
    assert_eq!(team.reader("ci").sync()["fetched"], 2);
}

#[test]
fn a_host_that_denies_deleting_or_has_no_atomic_pushes_loses_nothing() {
    let team = Team::new();
    let author = team.writer("author", &["one"]);
    team.remote
        .script("hooks/update", r#"[ -n "$(echo $3 | tr -d 0)" ]"#);
    author
        .docket(&["sync", "--pack=0"])
        .exits(2)
        .says("delete")
        .never_says("done.");
    assert_eq!(team.reader("ci").sync()["fetched"], 1);
    team.remote
        .sh("rm hooks/update; git config receive.advertiseAtomic false")
        .ok();
    assert_eq!(author.pack(), 1);
    assert_eq!(team.refs(), [NOTICE, PACKED]);
}

#[test]
fn older_releases_find_a_chain_that_tells_them_to_upgrade_even_if_one_removes_it() {
    let team = Team::new();
    let author = team.writer("author", &["one"]);
    author.pack();
    team.remote.git(&["update-ref", "-d", NOTICE]).ok();
    author.sync();
    // They read it as they would any chain.
    let chain = format!("refs/docket/{}", uuid::Uuid::new_v4());
    team.remote.git(&["update-ref", &chain, NOTICE]).ok();
    author
        .docket(&["sync"])
        .exits(1)
        .says("Upgrade docket, and do not set this notice aside");
}

/// Pushes the first events of a clone as an older release would, which sees no packed chain.
fn push_afresh(team: &Team, clone: &Repo, events: usize) {
    clone
        .sh(&format!(
            r#"blob=$(docket export | head -{events} | git hash-object -w --stdin)
        tree=$(printf '100644 blob %s\tevents.jsonl\n' $blob | git mktree)
        git push -qf origin $(git commit-tree -m Again $tree):refs/docket/{}"#,
            clone.origin()
        ))
        .ok();
    assert_eq!(team.refs().len(), 3);
}

#[test]
fn another_copy_of_a_packed_chain_hides_nothing() {
    let team = Team::new();
    let (author, lead) = (team.writer("author", &["one", "two"]), team.reader("lead"));
    lead.pack();
    push_afresh(&team, &author, 1);
    assert_eq!(team.reader("shorter").sync()["fetched"], 2);
    author.note("three");
    assert_eq!(author.sync()["pushed"], 1);
    assert_eq!(lead.pack(), 1);

    author.note("four");
    push_afresh(&team, &author, 4);
    assert_eq!(team.reader("longer").sync()["fetched"], 4);
    assert_eq!(lead.pack(), 1);
    assert_eq!(team.reader("ci").sync()["fetched"], 4);
    assert_eq!(author.sync()["pushed"], 0);
}

#[test]
fn a_fork_of_a_packed_chain_is_refused_and_never_packed() {
    let team = Team::new();
    let (author, lead) = (forked(&team), team.reader("lead"));
    lead.pack();
    author.docket(&["sync"]).exits(1).says("forked");
    author.note("a longer future");
    for events in [2, 3] {
        push_afresh(&team, &author, events);
        for clone in [&lead, &team.reader(&format!("ci{events}"))] {
            clone
                .docket(&["sync", "--pack=0"])
                .exits(1)
                .says("forked")
                .says("Packed 0");
        }
    }
}

#[test]
fn packed_chains_that_are_lost_or_garbled_are_reported_and_restored() {
    let team = Team::new();
    let (author, lead) = (team.writer("author", &["one"]), team.reader("lead"));
    lead.pack();
    team.writer("ops", &["not packed"]);
    let garble = format!(
        "git update-ref {PACKED} $(git commit-tree -p {PACKED} -m Garbled {NOTICE}^{{tree}})"
    );
    team.remote.sh(&garble).ok();
    let ci = team.reader("ci");
    ci.docket(&["sync", "--pack=0"])
        .exits(1)
        .says("upgrade docket");
    assert_eq!(ci.events().len(), 1);

    let refused = lead.docket(&["sync", "--json"]).exits(1).json();
    lead.sh(text(&refused["refused"][0]["resolve"])
        .lines()
        .nth(1)
        .unwrap())
        .ok();
    lead.docket(&["sync", "--all", "--pack=0"])
        .exits(1)
        .says("rolled back")
        .says(&author.origin());
    assert_eq!(team.refs(), [NOTICE, PACKED]);
    assert_eq!(ci.sync()["fetched"], 1);
}

#[test]
fn an_altered_chain_keeps_its_ref() {
    let team = Team::new();
    let (author, lead) = (
        team.writer("author", &["honest"]),
        team.writer("lead", &["one"]),
    );
    rewrite(&team, &author.origin(), "sed s/honest/forged/");
    lead.docket(&["sync", "--pack=0"])
        .exits(1)
        .says("Packed 1 chain");
    assert!(
        team.refs()
            .contains(&format!("refs/docket/{}", author.origin()))
    );
}

#[test]
fn purging_a_packed_remote_leaves_no_secret() {
    let team = Team::new();
    let (author, lead) = (team.writer("author", &[SECRET]), team.reader("lead"));
    lead.pack();
    lead.redact(SECRET).ok();
    lead.sh("docket sync
        git ls-remote origin 'refs/docket/*' | cut -f2 | xargs git push --no-verify --delete origin").ok();
    lead.docket(&["sync", "--all", "--pack=0"]).exits(1);
    author.sync();
    team.reader("ci").sync();
    for repo in [&team.remote, &author] {
        let objects =
            "git gc -q --prune=now; git cat-file --batch-all-objects --batch | tr -cd '[:print:]'";
        repo.sh(objects).ok().never_says(SECRETS_CORE);
    }
}
