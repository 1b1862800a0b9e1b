//! Every figure, counted again from the export by code that shares nothing with the views.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use crate::support::{Repo, items, text};

#[derive(Clone, Default)]
struct Review {
    started: Value,
    concluded: Value,
    /// By id: the question, the status, the ruling and the path.
    findings: BTreeMap<String, [String; 4]>,
    has_landed: bool,
    attempts: Option<usize>,
}

impl Review {
    fn is(&self, purpose: &str) -> bool {
        self.started["data"]["purpose"] == purpose
    }
}

fn reviews(export: &[Value]) -> Vec<Review> {
    let mut reviews: HashMap<String, Review> = HashMap::new();
    for event in export {
        let data = &event["data"];
        let id = data["review"].as_str().unwrap_or(text(&event["id"]));
        let review = reviews.entry(id.to_owned()).or_default();
        if event["type"] == "findings_followed" {
            assert_eq!(data["follow_up"], "fixed");
            for id in items(&data["findings"]) {
                review.findings.get_mut(text(id)).unwrap()[1] = "fixed".to_owned();
            }
        }
        let mut set = |field: usize, word: &str| {
            review.findings.get_mut(text(&data["finding"])).unwrap()[field] =
                text(&data[word]).to_owned()
        };
        match text(&event["type"]) {
            "finding_settled" => set(1, "settlement"),
            "disposition_recorded" => set(1, "disposition"),
            "finding_ruled" => set(2, "ruling"),
            "review_started" => review.started = event.clone(),
            "review_concluded" => review.concluded = data.clone(),
            "finding_raised" => drop(
                review.findings.insert(
                    text(&event["id"]).to_owned(),
                    [
                        data["question"].as_str().unwrap_or(""),
                        "open",
                        "",
                        data["path"].as_str().unwrap_or(""),
                    ]
                    .map(str::to_owned),
                ),
            ),
            "commit_landed" => {
                (review.has_landed, review.attempts) =
                    (true, Some(items(&data["attempts"]).len() + 1));
                for bypassed in items(&data["same_diff"]) {
                    reviews.get_mut(text(bypassed)).unwrap().has_landed = true;
                }
            }
            _ => {}
        }
    }
    reviews
        .into_values()
        .filter(|review| !review.concluded.is_null() && !review.is("plan") && !review.is("trial"))
        .collect()
}

fn values(review: &Review, dimension: &str) -> Vec<Value> {
    let (event, data) = (&review.started, &review.started["data"]);
    let date = |form: &str| {
        json!(
            text(&event["at"])
                .parse::<chrono::DateTime<chrono::Utc>>()
                .unwrap()
                .format(form)
                .to_string()
        )
    };
    match dimension {
        "question" if review.is("check") && !review.findings.is_empty() => vec![Value::Null],
        "question" => items(&data["asked"]).to_vec(),
        "path" => items(&data["change"]["entries"])
            .iter()
            .map(|entry| entry["path"].clone())
            .collect(),
        "reviewer" => vec![event["text"]["reviewer"].clone()],
        "author" => vec![data["author"].clone()],
        "agent" => vec![event["agent"].clone()],
        "day" => vec![date("%F")],
        "week" => vec![date("%G-W%V")],
        _ => vec![date("%Y-%m")],
    }
}

#[track_caller]
fn check_rate(rate: &Value, count: usize, n: usize) {
    assert_eq!([&rate["count"], &rate["n"]], [count, n]);
    if n == 0 {
        return assert!(rate["rate"].is_null() && rate["low"].is_null());
    }
    let (share, n) = (count as f64 / n as f64, n as f64);
    assert_eq!(rate["rate"], share);
    // Wilson's bounds are where the observed share is 1.96 standard errors away.
    let [low, high] = ["low", "high"].map(|bound| rate[bound].as_f64().unwrap());
    assert!(low <= share && share <= high && low < high);
    for bound in [low, high] {
        assert!(
            ((share - bound).powi(2) - 1.959_964_f64.powi(2) * bound * (1.0 - bound) / n).abs()
                < 1e-6,
            "{rate}"
        );
    }
}

fn check(figures: &Value, reviews: &[&Review], group: &Value) {
    let (checks, proper): (Vec<&Review>, Vec<_>) = reviews.iter().partition(|it| it.is("check"));
    assert_eq!(
        [&figures["reviews"], &figures["checks"]],
        [proper.len(), checks.len()]
    );
    for (outcome, count) in figures["outcomes"].as_object().unwrap() {
        assert_eq!(
            *count,
            proper
                .iter()
                .filter(|review| review.concluded["outcome"] == *outcome)
                .count()
        );
    }
    let findings = reviews.iter().flat_map(|review| {
        review
            .findings
            .values()
            .map(|finding| (finding, review.has_landed || !review.is("gate")))
    });
    let findings: Vec<_> = findings
        .filter(|(finding, _)| group["question"].is_null() || group["question"] == finding[0])
        .filter(|(finding, _)| {
            group["path"].is_null() || finding[3].is_empty() || group["path"] == finding[3]
        })
        .collect();
    let with = |field: usize, word: &str| {
        findings
            .iter()
            .filter(|(finding, _)| finding[field] == word)
            .count()
    };
    for (status, count) in figures["findings"].as_object().unwrap() {
        assert_eq!(*count, with(1, status));
    }
    let apart = findings
        .iter()
        .filter(|(finding, has_landed)| finding[1] == "open" && !has_landed)
        .count();
    let rated = findings.len() - with(1, "repeated") - apart;
    assert_eq!(figures["open_never_landed"], apart);
    check_rate(&figures["dispute_rate"], with(1, "disputed"), rated);
    check_rate(
        &figures["acted_on_rate"],
        with(1, "fixed") + with(1, "accepted"),
        rated,
    );
    check_rate(
        &figures["precision"],
        with(2, "upheld"),
        with(2, "upheld") + with(2, "overturned"),
    );

    let mut times: Vec<u64> = reviews
        .iter()
        .filter_map(|review| review.concluded["duration_ms"].as_u64())
        .collect();
    times.sort_unstable();
    let median = |last: usize| (times[last / 2] + times[last.div_ceil(2)]) as f64 / 2.0;
    assert_eq!(
        figures["median_review_ms"],
        json!(times.len().checked_sub(1).map(median))
    );
    let attempts: Vec<usize> = reviews
        .iter()
        .filter_map(|review| review.attempts)
        .collect();
    assert_eq!(
        figures["attempts_per_landed_commit"],
        json!(attempts.iter().sum::<usize>() as f64 / attempts.len() as f64)
    );
}

#[test]
fn every_figure_equals_an_independent_count_of_the_sample_history() {
    let demo = Repo::plain().folder("demo");
    demo.docket(&["demo", ".", "--events", "3000"])
        .ok()
        .says("commit guard")
        .says("J3 accepted")
        .says("named it under J3, and was accepted");
    let export = demo.rows(&["export"]);
    assert!((2700..3300).contains(&export.len()), "{}", export.len());
    let all = reviews(&export);
    let since = text(&export[export.len() / 2]["at"]);
    for by in [
        "question",
        "reviewer",
        "author",
        "agent",
        "path",
        "day",
        "week",
        "month",
        "reviewer,question",
        "month,path",
    ] {
        let is_recent =
            |review: &&Review| !by.contains(',') || text(&review.started["at"]) >= since;
        let counted: Vec<&Review> = all.iter().filter(is_recent).collect();
        let stats = demo.json(&[
            "stats",
            "--by",
            by,
            "--since",
            if by.contains(',') {
                since
            } else {
                "2000-01-01"
            },
        ]);
        check(&stats, &counted, &Value::Null);
        let mut memberships = 0;
        for group in items(&stats["groups"]) {
            let members: Vec<_> = counted
                .iter()
                .copied()
                .filter(|review| {
                    by.split(',')
                        .all(|by| values(review, by).contains(&group[by]))
                })
                .collect();
            check(group, &members, group);
            memberships += members.len();
        }
        let expected = counted.iter().map(|review| {
            by.split(',')
                .map(|by| values(review, by).len())
                .product::<usize>()
        });
        assert_eq!(memberships, expected.sum::<usize>(), "{by}");
    }
    demo.docket(&["replay", "--check"]).ok();
    // A busy folder is filtered without its index, and a glob with it.
    let [in_folder, by_glob] =
        ["sample", "sample/*"].map(|path| demo.rows(&["findings", "--path", path]));
    assert_eq!(
        (in_folder.len() + 2, &in_folder),
        (demo.rows(&["findings"]).len(), &by_glob)
    );
    // The invented changes are what git itself reports for the sample commits.
    let gated = demo
        .rows(&[
            "ledger",
            "--outcome",
            "clean",
            "--reviewer",
            "sample",
            "-n",
            "1",
        ])
        .remove(0);
    assert_eq!(
        demo.json(&["review", text(&gated["commit"]), "--again"])["reviews"][0]["key"],
        gated["key"]
    );
}

#[test]
fn query_reads_the_stable_views_and_can_do_nothing_else() {
    let repo = super::eventful();
    let sql = "SELECT question, status, outcome, path FROM findings f JOIN reviews r ON r.id = f.review JOIN review_paths p ON p.review = r.id WHERE ruling = 'overturned'";
    assert_eq!(
        repo.rows(&["query", sql]),
        [json!({"question": "J4", "status": "disputed", "outcome": "flagged", "path": "b.txt"})]
    );
    for (view, rows) in [
        ("reviews", 3),
        ("findings", 3),
        ("commits", 3),
        ("review_paths", 3),
        ("events", repo.rows(&["log"]).len()),
    ] {
        assert_eq!(
            repo.rows(&[
                "query",
                &format!("WITH c AS (SELECT count(*) AS n FROM {view}) SELECT n FROM c;")
            ])[0]["n"],
            rows,
            "{view}"
        );
        assert_eq!(
            repo.rows(&["query", &format!("SELECT * FROM {view}")])
                .len(),
            rows
        );
    }
    assert_eq!(
        repo.rows(&[
            "query",
            "SELECT DISTINCT value FROM events, json_each(data, '$.asked') ORDER BY 1"
        ])
        .len(),
        7
    );
    for sql in [
        "DELETE FROM finding_rows",
        "SELECT 1; DELETE FROM finding_rows",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA query_only = OFF",
        "SELECT load_extension('made.db')",
        "SELECT line FROM line_rows",
        "SELECT zeroblob(2000000000)",
        "SELEKT",
        "",
    ] {
        repo.docket(&["query", sql]).exits(2).says("hint:");
    }
    assert!(!repo.dir.join("made.db").exists());
    repo.docket(&["rebuild", "--check"]).ok();
}
