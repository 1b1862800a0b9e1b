use super::{auditor, eventful, reforged};
use crate::support::column;

#[test]
fn each_step_has_the_state_before_and_after() {
    let repo = eventful();
    let steps = repo.rows(&["replay", "HEAD~"]);
    let events: Vec<_> = steps.iter().map(|step| step["event"].clone()).collect();
    let expected = "review_started review_concluded finding_raised finding_raised commit_refused \
        review_started review_concluded finding_raised finding_settled finding_settled commit_refused \
        disposition_recorded commit_allowed commit_landed finding_ruled";
    assert_eq!(column(&events, "type").join(" "), expected);
    assert!(steps[0]["before"].is_null() && steps[0]["after"] == steps[1]["before"]);
    assert_eq!(steps[1]["after"]["review"]["outcome"], "flagged");
    assert_eq!(steps[5]["attempt"]["files_changed_since"][0], "b.txt");
    let statuses =
        ["before", "after"].map(|side| steps[8][side]["review"]["findings"][0]["status"].clone());
    assert_eq!(statuses, ["open", "fixed"]);

    let id = |step: usize| events[step]["id"].as_str().unwrap();
    assert_eq!(
        repo.rows(&["replay", id(7)]),
        [7, 11, 14].map(|step| steps[step].clone())
    );
    assert_eq!(repo.rows(&["replay", &id(5)[..10]]).len(), 8);
    assert_eq!(
        repo.rows(&["replay", "HEAD~2..HEAD"]).len(),
        steps.len() + 2
    );
    assert_eq!(repo.rows(&["replay"]).len(), repo.rows(&["log"]).len());
}

#[test]
fn check_names_each_review_that_todays_rules_would_decide_differently() {
    let repo = eventful();
    let reviews = column(&repo.rows(&["ledger"]), "id");
    type Forge = fn(&mut serde_json::Value);
    let forgeries: [(&str, &str, Forge); 4] = [
        ("outcome", &reviews[1], |event| {
            if event["data"]["declared"] == 2 {
                event["data"]["outcome"] = "clean".into();
            }
        }),
        ("outcome", &reviews[1], |event| {
            if event["data"]["declared"] == 2 {
                (event["data"]["outcome"], event["text"]["parts"][0]) =
                    ("clean".into(), "[masked]".into());
            }
        }),
        ("gate", &reviews[2], |event| {
            if event["type"] == "commit_allowed" {
                event["text"]["message"] = "No response at all".into();
            }
        }),
        ("settlement", &reviews[1], |event| {
            if event["data"]["settlement"] == "repeated" {
                event["data"]["settlement"] = "fixed".into();
            }
        }),
    ];
    for (number, (decision, review, forge)) in forgeries.into_iter().enumerate() {
        let store = auditor(&repo, &format!("forged{number}"));
        store
            .docket_fed(
                &["import", "events", "-"],
                reforged(repo.rows(&["export"]), forge),
            )
            .ok();
        store.docket(&["replay", "--check"]).exits(1).says(review);
        let first = store
            .docket(&["replay", "--check", "--json"])
            .exits(1)
            .rows()
            .remove(0);
        assert_eq!(
            (&first["decision"], &first["review"]),
            (&decision.into(), &review.into())
        );
    }
}

#[test]
fn a_trial_compares_reviewers_and_changes_no_figure() {
    let repo = eventful();
    let figures = || {
        [
            &["ledger"][..],
            &["findings"],
            &["stats"],
            &["why", "HEAD~"],
            &["audit", "HEAD"],
        ]
        .map(|query| repo.rows(query))
    };
    let before = figures();
    let trial = repo.json(&[
        "replay",
        "HEAD~2..HEAD",
        "--reviewer",
        "echo 'J1-J6: PASS'; echo 'J7: FAIL - stray'",
    ]);
    assert_eq!(
        [
            &trial["skipped"],
            &trial["gained"],
            &trial["lost"],
            &trial["agreement"]["count"],
            &trial["agreement"]["n"]
        ],
        [1, 1, 1, 5, 7]
    );
    let j4 = &trial["questions"][3];
    assert_eq!(
        [
            &j4["lost"],
            &j4["overturned_raised"]["count"],
            &j4["overturned_raised"]["n"]
        ],
        [1, 0, 1]
    );
    assert_eq!(figures(), before);
    assert_eq!(
        column(&repo.rows(&["ledger", "--purpose", "trial"]), "outcome"),
        ["flagged"]
    );
}
