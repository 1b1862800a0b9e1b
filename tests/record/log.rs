use std::fs;

use super::{auditor, eventful, reforged};
use crate::support::Repo;

fn answers(repo: &Repo) -> Vec<String> {
    let queries = [
        &["ledger"][..],
        &["findings"],
        &["stats", "--by", "question,path"],
        &["why", "HEAD~"],
        &["log"],
        &["replay"],
    ];
    queries
        .iter()
        .map(|query| repo.docket(&[query, &["--json"][..]].concat()).ok().stdout)
        .collect()
}

#[test]
fn the_views_are_disposable() {
    let repo = eventful();
    let views = repo.store().join("views.sqlite");
    let outdated = fs::read(&views).unwrap();
    repo.docket(&["review", "HEAD~", "--again"]).ok();
    let expected = answers(&repo);
    let mut holed = fs::read(&views).unwrap();
    holed[3 * 8192..].fill(0xAB);
    let foreign = fs::read(eventful().store().join("views.sqlite")).unwrap();
    for content in [
        None,
        Some(Vec::new()),
        Some(b"not a database".to_vec()),
        Some(holed),
        Some(outdated),
        Some(foreign),
    ] {
        content
            .map_or_else(
                || fs::remove_file(&views),
                |content| fs::write(&views, content),
            )
            .unwrap();
        assert_eq!(answers(&repo), expected);
    }
}

#[test]
fn rebuild_check_finds_an_edited_view() {
    let repo = eventful();
    repo.docket(&["rebuild", "--check"]).ok();
    let views = rusqlite::Connection::open(repo.store().join("views.sqlite")).unwrap();
    views
        .execute(
            "UPDATE finding_rows SET status = 'accepted' WHERE status = 'disputed'",
            [],
        )
        .unwrap();
    drop(views);
    repo.docket(&["rebuild", "--check"])
        .exits(1)
        .says("finding_rows");
    repo.docket(&["rebuild"]).ok();
    repo.docket(&["rebuild", "--check"]).ok();
}

#[test]
fn a_changed_line_a_gap_or_a_swap_in_an_export_is_named() {
    let repo = eventful();
    let export = repo.docket(&["export"]).ok().stdout;
    let lines: Vec<&str> = export.split_inclusive('\n').collect();
    let flagged = lines
        .iter()
        .position(|line| line.contains("\"outcome\":\"flagged\""))
        .unwrap();
    let reason = lines
        .iter()
        .position(|line| line.contains("it cannot fail"))
        .unwrap();
    for (damaged, line) in [
        (
            export.replacen("\"outcome\":\"flagged\"", "\"outcome\":\"clean\"", 1),
            flagged + 1,
        ),
        (
            export.replacen("it cannot fail", "it is fine", 1),
            reason + 1,
        ),
        ([&lines[..2], &lines[3..]].concat().concat(), 3),
        (
            [&lines[..2], &[lines[3], lines[2]], &lines[4..]]
                .concat()
                .concat(),
            3,
        ),
    ] {
        let report = repo
            .docket_fed(&["verify", "-", "--json"], &damaged)
            .exits(3)
            .says(&format!("line {line}:"));
        assert_eq!(report.json()["ok"], false);
        let fresh = auditor(&repo, "fresh");
        fresh
            .docket_fed(&["import", "events", "-"], &damaged)
            .exits(3);
        assert_eq!(fresh.json(&["verify"])["events"], 0);
    }
    let (cut, head) = (
        lines[..5].concat(),
        repo.json(&["verify"])["head"].as_str().unwrap().to_owned(),
    );
    repo.docket_fed(&["verify", "-"], &cut)
        .ok()
        .says("only against a known head");
    repo.docket_fed(&["verify", "-", "--head", &head], &cut)
        .exits(3);
    repo.docket_fed(&["verify", "-", "--head", &head], &export)
        .ok();
}

#[test]
fn a_truncated_or_missing_volume_is_damage_and_stops_the_gate() {
    for damage in [
        "for db in .git/docket/log/*/db; do head -c 2000 $db > cut; mv cut $db; done",
        "rm -r .git/docket/log/0*",
    ] {
        let repo = eventful();
        repo.sh(damage).ok();
        for command in ["verify", "export", "rebuild"] {
            repo.docket(&[command]).exits(3).says("hint:");
        }
        repo.stage("d.txt", "d\n");
        repo.try_commit(&["Add d"]).exits(1).says("--no-verify");
    }
}

#[test]
fn an_auditor_needs_only_an_export() {
    let repo = eventful();
    let (auditor, export, commit) = (
        auditor(&repo, "auditor"),
        repo.docket(&["export"]).ok().stdout,
        repo.rev("HEAD~"),
    );
    auditor.write(
        "export.jsonl",
        format!("\u{feff}{}", export.replace('\n', "\r\n\r\n")),
    );
    assert_eq!(
        auditor.json(&["import", "events", "export.jsonl"])["added"],
        export.lines().count()
    );
    assert_eq!(
        auditor.json(&["import", "events", "export.jsonl"])["added"],
        0
    );
    assert_eq!(auditor.docket(&["export"]).ok().stdout, export);
    let review = crate::support::column(&repo.rows(&["ledger"]), "id").remove(1);
    for query in [
        &["verify"][..],
        &["ledger"],
        &["findings"],
        &["stats"],
        &["show", &review],
        &["replay", &commit],
        &["why", &commit[..9]],
    ] {
        assert_eq!(
            auditor.docket(query).ok().stdout,
            repo.docket(query).ok().stdout,
            "{query:?}"
        );
    }
    auditor
        .docket(&["show", &review])
        .ok()
        .says("J7: PASS - fine");
    auditor.docket(&["replay", "--check"]).ok();
}

#[test]
fn an_event_from_a_later_release_is_kept_and_fails_the_audit_only_if_critical() {
    let repo = eventful();
    for (name, is_critical) in [("minor", false), ("critical", true)] {
        let export = reforged(repo.rows(&["export"]), |event| {
            if event["type"] == "commit_refused" {
                (event["version"], event["critical"]) = (7.into(), is_critical.into());
            }
        });
        let later = repo.with("DOCKET_DIR", repo.root().join(name));
        later.docket_fed(&["import", "events", "-"], &export).ok();
        assert_eq!(later.docket(&["export"]).ok().stdout, export);
        let audit = later
            .docket(&["audit", "HEAD"])
            .exits(i32::from(is_critical));
        assert_eq!(audit.stderr.contains("upgrade"), is_critical);
    }
}
