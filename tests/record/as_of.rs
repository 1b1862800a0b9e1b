use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult};

use super::auditor;
use crate::support::{CLEAN, Repo, column, flagged};

/// One random thing that a team does. It may well be refused.
fn act(repo: &Repo, (deed, choice): (u8, usize)) {
    let findings = column(&repo.rows(&["findings"]), "id");
    let finding = findings
        .get(choice % findings.len().max(1))
        .map_or("none", String::as_str);
    let review = [
        CLEAN.to_owned(),
        flagged(&["J1", "J3"]),
        flagged(&["J3"]),
        "CLEAN".to_owned(),
    ][choice % 4]
        .clone();
    match deed {
        0..=2 => {
            repo.reviewer_says(&review);
            repo.stage("a.txt", format!("{}\n", choice % 3));
            repo.try_commit(&[["Write a", "Rewrite a"][choice / 4 % 2]])
        }
        3 => repo.try_commit(&[
            "Write a",
            "Review-Response: J1 accepted - yes",
            "Review-Response: J3 disputed - no",
        ]),
        4 => repo.git(&[
            "commit",
            "-qn",
            "--allow-empty",
            "--amend",
            "-m",
            &format!("Amend {choice}"),
        ]),
        5 => repo.docket(&[
            "respond",
            finding,
            ["accepted", "disputed"][choice % 2],
            "-m",
            "later",
        ]),
        6 => repo
            .as_user("lead@example.com")
            .docket(&["rule", finding, "upheld", "-m", "so it is"]),
        _ => repo.docket_fed(
            &["record", "review", "HEAD", "-", "--reviewer", "elsewhere"],
            review,
        ),
    };
}

fn check_every_prefix(deeds: Vec<(u8, usize)>) -> TestCaseResult {
    let repo = Repo::gated();
    repo.commit("a.txt", "first\n", "Add a");
    deeds.into_iter().for_each(|deed| act(&repo, deed));
    let (live, head) = (
        repo.with("DOCKET_DIR", repo.root().join("live")),
        repo.head(),
    );
    for event in repo.rows(&["export"]) {
        live.docket_fed(&["import", "events", "-"], event.to_string())
            .ok();
        live.docket(&["rebuild", "--check"]).ok();
        for query in [
            &["ledger"][..],
            &["findings", "--status", "open,fixed"],
            &["stats", "--by", "question"],
            &["why", &head],
        ] {
            let as_of = repo
                .docket(&[query, &["--json", "--as-of", event["id"].as_str().unwrap()]].concat())
                .ok();
            prop_assert_eq!(
                as_of.stdout,
                live.docket(&[query, &["--json"]].concat()).ok().stdout,
                "{:?} at {}",
                query,
                event["seq"]
            );
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: std::env::var("DOCKET_TEST_CASES").map_or(3, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(3),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn as_of_each_event_equals_a_store_that_holds_just_that_prefix(deeds in prop::collection::vec((0u8..8, 0usize..24), 8..12)) {
        check_every_prefix(deeds)?;
    }
}

#[test]
fn a_date_goes_by_at_and_an_id_never_changes() {
    let repo = Repo::plain();
    repo.commit("a.txt", "a\n", "Add a");
    let record = |at: &str| {
        repo.docket_fed(
            &[
                "record",
                "review",
                "HEAD",
                "-",
                "--reviewer",
                "r",
                "--at",
                at,
            ],
            CLEAN,
        )
        .ok()
    };
    let reviews = |point: &str| repo.json(&["stats", "--as-of", point])["reviews"].clone();
    record("2026-03-10T23:30:00Z");
    let event = column(&repo.rows(&["log"]), "id").pop().unwrap();
    assert_eq!(
        [
            reviews("2026-03-09"),
            reviews("2026-03-10"),
            reviews("2026-03-10T23:29:59Z"),
            reviews(&event[..8])
        ],
        [0, 1, 0, 1]
    );
    record("2026-01-05");
    let views = fs::read(repo.store().join("views.sqlite")).unwrap();
    assert_eq!(
        [
            reviews("2026-03-09"),
            reviews("2026-03-10"),
            reviews(&event)
        ],
        [1, 2, 1]
    );
    assert_eq!(
        repo.json(&["why", "--as-of", "2025-12-31"])["coverage"],
        "unknown"
    );
    assert_eq!(fs::read(repo.store().join("views.sqlite")).unwrap(), views);
    for (point, cause) in [
        ("01/02/2026", "ambiguous"),
        ("soonish", "not a time"),
        ("ffffffffff", "no event"),
    ] {
        repo.docket(&["ledger", "--as-of", point])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn the_views_do_not_depend_on_the_order_of_arrival() {
    let repo = super::eventful();
    let first = repo.docket(&["export"]).ok().stdout;
    let finding = column(&repo.rows(&["findings"]), "id").remove(0);
    let chains = ["accepted", "disputed"].map(|answer| {
        let clone = auditor(&repo, answer);
        clone.docket_fed(&["import", "events", "-"], &first).ok();
        clone
            .docket(&["respond", &finding, answer, "-m", answer])
            .ok();
        clone
            .docket(&["export"])
            .ok()
            .stdout
            .strip_prefix(&first)
            .unwrap()
            .to_owned()
    });
    let folded = |name: &str, order: [&String; 3]| {
        let store = auditor(&repo, name);
        order
            .iter()
            .for_each(|chain| drop(store.docket_fed(&["import", "events", "-"], chain).ok()));
        store.docket(&["rebuild", "--check"]).ok();
        [
            store.rows(&["findings"]),
            store.rows(&["stats"]),
            store.rows(&["log"]),
        ]
    };
    assert_eq!(
        folded("forwards", [&first, &chains[0], &chains[1]]),
        folded("backwards", [&chains[1], &chains[0], &first])
    );
}
