use serde_json::json;

use crate::support::{CLEAN, Repo, column, flagged, items, text};

fn ungated() -> Repo {
    let repo = Repo::plain();
    repo.commit("a.txt", "a\n", "Add a");
    repo
}

#[test]
fn a_recorded_review_covers_its_commit_once_it_is_answered() {
    let repo = ungated();
    repo.write(
        "review.json",
        r#"{"J1":"PASS","J3":{"answer":"FAIL","reason":"no test"}}"#,
    );
    let review = repo.json(&[
        "record",
        "review",
        "HEAD",
        "review.json",
        "--reviewer",
        "ci-model",
    ]);
    assert_eq!(
        [&review["purpose"], &review["outcome"], &review["reviewer"]],
        ["external", "flagged", "ci-model"]
    );
    repo.docket(&["audit", "HEAD"])
        .exits(1)
        .says("docket respond");
    repo.docket(&[
        "respond",
        text(&review["findings"][0]["id"]),
        "accepted",
        "-m",
        "next",
    ])
    .ok();
    repo.docket(&["audit", "HEAD", "--reviewer", "ci-model"])
        .ok()
        .says("by ci-model");
    repo.docket(&["why"]).ok().says("reviewed elsewhere");
    assert_eq!(repo.json(&["stats"])["findings"]["accepted"], 1);
}

#[test]
fn a_review_of_the_staged_change_finds_its_commit_without_hooks() {
    let repo = ungated();
    repo.stage("b.txt", "b\n");
    repo.docket_fed(
        &[
            "record",
            "review",
            "--staged",
            "-",
            "--reviewer",
            "ci-model",
        ],
        CLEAN,
    )
    .ok();
    repo.try_commit(&["Add b"]).ok();
    let why = repo.why("HEAD");
    assert_eq!(
        [&why["coverage"], &why["reviews"][0]["commit"]],
        ["reviewed", &repo.head()]
    );
    repo.stage("b.txt", "something else\n");
    repo.git(&["commit", "-q", "--amend", "--no-edit"]).ok();
    assert_eq!(repo.why("HEAD")["coverage"], "unknown");
}

#[test]
fn a_recorded_review_never_satisfies_the_gate() {
    let repo = ungated().init();
    repo.reviewer_says(&flagged(&["J3"]));
    repo.stage("b.txt", "b\n");
    let reviewer = repo.git(&["config", "docket.reviewer"]).ok().stdout;
    repo.docket_fed(
        &[
            "record",
            "review",
            "--staged",
            "-",
            "-m",
            "Add b",
            "--reviewer",
            reviewer.trim(),
        ],
        CLEAN,
    )
    .ok();
    repo.try_commit(&["Add b"])
        .exits(1)
        .says("trouble number 3");
}

#[test]
fn one_ref_from_eight_processes_is_stored_once() {
    let repo = ungated();
    let record = || {
        repo.docket_fed(
            &[
                "record",
                "review",
                "HEAD",
                "-",
                "--reviewer",
                "r",
                "--ref",
                "build-1",
                "--json",
            ],
            flagged(&["J2"]),
        )
        .ok()
        .json()
    };
    let reviews = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(record))
            .map(|process| process.join().unwrap())
    });
    assert!(reviews.iter().all(|review| *review == reviews[0]));
    assert_eq!(repo.rows(&["log"]).len(), 3);
}

#[test]
fn a_batch_is_stored_whole_and_only_once() {
    let repo = ungated();
    let lines = [
        json!({"type": "review", "commit": "HEAD", "reviewer": "r", "text": flagged(&["J3", "J5"]), "ref": "r1", "at": "2026-02-03T04:05:06Z"}),
        json!({"type": "disposition", "question": "J3", "disposition": "disputed", "reason": "première"}),
        json!({"type": "review", "commit": "main", "reviewer": "r", "answers": {"J1": "PASS", "J2": "FAIL - two things"}, "ref": "r2"}),
        json!({"type": "disposition", "review": "r1", "question": "J5", "disposition": "accepted", "reason": "second"}),
    ];
    let batch = lines.map(|line| line.to_string()).join("\r\n");
    for bad in [
        "{not json".to_owned(),
        json!({"type": "review", "commit": "nowhere", "reviewer": "r", "text": "CLEAN"}).to_string(),
        json!({"type": "review", "commit": "HEAD", "reviewer": "r", "txt": "CLEAN"}).to_string(),
        json!({"type": "disposition", "review": "r1", "question": "J1", "disposition": "accepted", "reason": "x"}).to_string(),
        json!({"type": "disposition", "review": "r1", "question": "J3", "disposition": "fixed", "reason": "x"}).to_string(),
        json!({"type": "disposition", "review": "r1", "question": "J3", "disposition": "accepted", "reason": " "}).to_string(),
    ] {
        repo.docket_fed(&["record", "batch", "-"], format!("{batch}\n\n{bad}\n")).exits(2).says("line 6: ");
        assert_eq!(repo.json(&["verify"])["events"], 0);
    }
    let record = || {
        repo.docket_fed(
            &["record", "batch", "-", "--json"],
            format!("\u{feff}{batch}"),
        )
        .ok()
        .json()
    };
    assert_eq!([&record()["events"], &record()["events"]], [9, 0]);
    assert_eq!(
        column(&repo.rows(&["findings"]), "reason"),
        ["première", "second", "null"]
    );
    assert_eq!(
        column(items(&repo.why("HEAD")["reviews"]), "at")[0],
        "2026-02-03T04:05:06.000000Z"
    );
}

#[test]
fn a_bad_line_after_a_volume_of_good_ones_stores_nothing() {
    let repo = ungated();
    let line = json!({"type": "review", "commit": "HEAD", "reviewer": "r", "text": "CLEAN"})
        .to_string()
        + "\n";
    repo.docket_fed(&["record", "batch", "-"], line.repeat(4100) + "oops\n")
        .exits(2)
        .says("line 4101: ");
    assert_eq!(repo.json(&["verify"])["events"], 0);
}

#[test]
fn a_batch_over_many_commits_records_what_one_review_at_a_time_would() {
    let repo = Repo::plain().folder("demo");
    repo.docket(&["demo", ".", "--events", "600"]).ok();
    repo.git(&[
        "commit",
        "-qn",
        "--allow-empty",
        "-m",
        "Indented",
        "-m",
        "    body\n\tand tab  ",
    ])
    .ok();
    // A plain merge needs no review.
    let commits = repo
        .git(&["rev-list", "--no-merges", "--topo-order", "HEAD"])
        .ok()
        .stdout;
    let line = |commit| {
        json!({"type": "review", "commit": commit, "reviewer": "r", "text": CLEAN}).to_string()
            + "\n"
    };
    let [batched, ranged] =
        ["batched", "ranged"].map(|name| repo.with("DOCKET_DIR", repo.root().join(name)));
    batched
        .docket_fed(
            &["record", "batch", "-"],
            commits.lines().rev().map(line).collect::<String>(),
        )
        .ok();
    ranged.docket(&["review", "--all"]).exits(1);
    let changes = |store: &Repo| {
        let started = store.rows(&["log", "--type", "review_started"]);
        started
            .iter()
            .map(|event| {
                [
                    event["data"]["key"].clone(),
                    event["data"]["change"].clone(),
                ]
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(changes(&batched), changes(&ranged));
}

#[test]
fn a_commit_that_a_batch_names_again_much_later_is_recorded_as_it_was_at_first() {
    let repo = Repo::plain();
    let asking = |text: &str| format!("[[question]]\nid = \"J1\"\ntext = \"{text}\"\n");
    repo.commit("both.txt", "1\n2\n3\n4\n5\n", "Add both");
    for question in ["Short?", "Tested?", "Short?"] {
        repo.commit(".docket.toml", asking(question), "Ask something else");
    }
    repo.git(&["checkout", "-qb", "side"]).ok();
    repo.commit("both.txt", "one\n2\n3\n4\n5\n", "Spell the first");
    repo.git(&["checkout", "-q", "-"]).ok();
    repo.commit("both.txt", "1\n2\n3\n4\nfive\n", "Spell the last");
    repo.git(&["merge", "-q", "--no-edit", "side"]).ok();

    let line = |commit: &str| {
        json!({"type": "review", "commit": commit, "reviewer": "r", "text": "J1: PASS"}).to_string()
            + "\n"
    };
    let round = ["HEAD~3", "HEAD~2", "HEAD~", "HEAD"].map(line).concat();
    let between = line("HEAD~5").repeat(2000);
    repo.docket_fed(
        &["record", "batch", "-"],
        format!("{round}{between}{round}"),
    )
    .ok();

    let started = repo.rows(&["log", "--type", "review_started"]);
    let recorded = Vec::from_iter(
        (started.iter()).map(|it| (&it["text"]["questions"]["J1"], &it["data"]["change"])),
    );
    let (first, again) = (&recorded[..4], &recorded[2004..]);
    assert_eq!(first, again);
    let asked = Vec::from_iter(first.iter().map(|(question, _)| *question));
    assert_eq!(asked, ["Short?", "Tested?", "Short?", "Short?"]);
    assert_eq!(first[3].1["both_sides"][0]["ours"]["path"], "both.txt");
}

#[test]
fn a_batch_asks_each_commit_the_questions_of_its_parent_in_either_order() {
    let repo = ungated();
    let asking = |text: &str| format!("[[question]]\nid = \"J1\"\ntext = \"{text}\"\n");
    repo.commit(".docket.toml", asking("Short?"), "Ask one thing");
    repo.git(&["checkout", "-qb", "side"]).ok();
    repo.commit(".docket.toml", asking("Tested?"), "Ask another");
    repo.git(&["checkout", "-q", "-"]).ok();
    repo.commit("b", "b", "Add b");
    repo.commit("c", "c", "Add c");
    // The merge's own change is empty, yet it brings the other file.
    repo.git(&["merge", "-q", "--no-edit", "side"]).ok();
    repo.commit("d", "d", "Add d");
    repo.commit(".docket.toml", asking("Safe?"), "Ask a third");
    repo.commit("e", "e", "Add e");

    let mut asked = Vec::from_iter(
        (["Safe?", "Tested?", "Tested?", "Short?", "Short?", "Short?"].into_iter()).enumerate(),
    );
    for order in ["newest-first", "oldest-first"] {
        let store = repo.with("DOCKET_DIR", repo.root().join(order));
        let line = |(back, _): &(usize, _)| json!({"type": "review", "commit": format!("HEAD~{back}"), "reviewer": "r", "text": CLEAN});
        let batch = String::from_iter(asked.iter().map(|it| format!("{}\n", line(it))));
        store.docket_fed(&["record", "batch", "-"], batch).ok();
        let started = store.rows(&["log", "--type", "review_started"]);
        let recorded = column(started.iter().map(|it| &it["text"]["questions"]), "J1");
        assert_eq!(
            recorded,
            Vec::from_iter(asked.iter().map(|it| it.1)),
            "{order}"
        );
        asked.reverse();
    }
}

#[test]
fn a_batch_goes_on_after_any_run_of_blank_lines() {
    let (repo, blank) = (ungated(), " ".repeat(6 << 20) + "\n");
    let line = json!({"type": "review", "commit": "HEAD", "reviewer": "r", "text": CLEAN});
    let batch = format!("{line}\n{}{line}\n", blank.repeat(6));
    repo.docket_fed(&["record", "batch", "-"], batch)
        .ok()
        .says("2 reviews");
}

#[test]
fn an_agents_batch_is_refused_at_the_first_commit_that_a_policy_judges() {
    let repo = ungated();
    repo.commit(".docket.toml", "[policy]\n", "Add a policy");
    repo.commit(".docket.toml", "", "Drop the policy");
    let line = |commit| {
        json!({"type": "review", "commit": commit, "reviewer": "r", "text": CLEAN}).to_string()
            + "\n"
    };
    let agent = repo.with("DOCKET_AGENT", "my-agent");
    agent
        .docket_fed(&["record", "batch", "-"], line("HEAD~") + &line("HEAD"))
        .exits(1)
        .says("line 2")
        .says("may not record a review");
    assert!(repo.rows(&["log"]).is_empty());
}
