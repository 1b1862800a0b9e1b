use serde_json::{Value, json};

use crate::support::{Repo, column, items};

/// Written for Docket, in the shape that `gh pr view --json` prints.
const PULL_REQUEST: &str = include_str!("../data/pull-request.json");

#[test]
fn old_responses_are_known_from_the_message_only() {
    let repo = Repo::plain();
    repo.commit("a.txt", "a\n", "Add a\n\nReview-Response: J3 disputed - from before\nReview-Response: J5 fixed - then\nReview-Response: hm");
    let repo = repo.init();
    repo.commit_flagged("b.txt", "b\n", "Add b", "J4", "accepted - through the gate");
    assert_eq!(
        repo.json(&["import", "history"]),
        json!({"commits": 1, "responses": 2, "known": 1, "malformed": 1})
    );
    assert_eq!(repo.json(&["import", "history"])["commits"], 0);
    repo.docket(&["why", "HEAD~"])
        .ok()
        .says("known from the message only")
        .says("from before");
    assert_eq!(repo.audited("HEAD"), "unknown! reviewed");
    let stats = repo.json(&["stats"]);
    assert_eq!(
        (&stats["message_only"], &stats["findings"]["disputed"]),
        (
            &json!({"disputed": 1, "accepted": 0, "fixed": 1}),
            &json!(0)
        )
    );
}

#[test]
fn a_pull_request_adds_to_the_story_and_not_to_coverage() {
    let repo = Repo::plain();
    let (first, head) = (
        repo.commit("a.txt", "a\n", "Add a"),
        repo.commit("b.txt", "b\n", "Add b"),
    );
    let printed = PULL_REQUEST
        .replace(&"1".repeat(40), &first)
        .replace(&"2".repeat(40), &head);
    let import = |json: &str| repo.docket_fed(&["import", "pr", "-", "--json"], json);
    assert_eq!(
        [
            &import(&printed).ok().json()["added"],
            &import(&format!("\u{feff}[{printed}]")).ok().json()["added"]
        ],
        [1, 0]
    );
    let story = repo
        .docket(&["why", &first])
        .ok()
        .says("worker-2 claimed the review")
        .says("worker-2 released")
        .never_says("stale");
    story
        .says(&format!("reviewer-account approved {}", &head[..12]))
        .says("+431 -49 lines, 6 files")
        .says("merged by github-actions (a bot)");
    let thread = |commit: &str| repo.why(commit)["pull_requests"][0]["thread"].clone();
    assert_eq!(
        column(items(&thread(&head)), "kind").join(" "),
        "comment comment comment claimed approved released comment"
    );
    assert_eq!(repo.audited("HEAD"), "unknown! unknown!");
    assert_eq!(repo.json(&["stats"])["reviews"], 0);

    let mut later: Value = serde_json::from_str(&printed).unwrap();
    (later["reviews"][0]["state"], later["mergedBy"]) = ("APPROVED".into(), Value::Null);
    import(&json!([later, {"number": 7}]).to_string())
        .exits(2)
        .says("pull request 7");
    assert_eq!(repo.rows(&["log"]).len(), 1);
    import(&later.to_string()).ok();
    assert_eq!(
        (
            items(&repo.why(&head)["pull_requests"]).len(),
            &thread(&head)[1]["stale"]
        ),
        (1, &json!(true))
    );
}
